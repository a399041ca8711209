"""Choosing terms in every resample of a batch, as R's `step`, `drop1` and `car::Anova` would."""

import numpy as np

from twinfer.kinds.stability.fits import Fits, Needed
from twinfer.kinds.stability.settings import Settings

# More than the error in a loss, even under separation.
_SLACK = 1e-2


def select(fits: Fits, settings: Settings) -> np.ndarray:
    """The terms kept, as a mask of shape (terms, resamples). The fits are left as they are."""
    if settings.selection != "significance":
        return _backward(fits, settings)

    def passes(rise: np.ndarray, df: np.ndarray) -> np.ndarray:
        return (df > 0) & (rise > fits.critical_rise(settings.alpha, np.maximum(df, 1)))

    terms = np.eye(len(fits.model.contains), dtype=bool)
    significant = passes(*type_2(fits, terms, lambda a, b, df: passes(a, df) != passes(b, df)))
    return significant | fits.model.needed(significant)


def type_2(
    fits: Fits, groups: np.ndarray, needed: Needed | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The rise in loss, and its degrees of freedom, as each group of terms leaves the full model.

    `groups` holds masks over the terms. A group's interactions are left out on both sides.
    """
    model = fits.model
    full = fits.loss, fits.sweeps.rank
    rises, dfs = [], []
    for group in groups:
        higher = model.contains[:, group].any(axis=1) & ~group
        loss, rank = fits.without(model.columns_of(higher), None) if higher.any() else full
        leaving = model.columns_of(higher | group)
        reduced_loss, reduced_rank = fits.without(leaving, None if higher.any() else needed)
        rises.append(reduced_loss - loss)
        dfs.append(rank - reduced_rank)
    return np.array(rises), np.array(dfs)


def _backward(fits: Fits, settings: Settings) -> np.ndarray:
    model = fits.model
    selected = np.ones((len(model.contains), len(fits.n)), dtype=bool)
    live = np.arange(len(fits.n))
    least_losses = np.zeros(selected.shape)
    while True:
        held = selected[:, live]
        urges = _urges_to_drop(fits, held & ~model.needed(held), least_losses, settings)
        going = np.flatnonzero(urges.max(axis=0) > 0)
        if not len(going):
            return selected
        live, least_losses = live[going], least_losses[:, going]
        selected[urges.argmax(axis=0)[going], live] = False
        fits = fits.take(going)
        fits.hold(model.column_mask(selected[:, live]))


def _urges_to_drop(
    fits: Fits, droppable: np.ndarray, least_losses: np.ndarray, settings: Settings
) -> np.ndarray:
    """For each term, a number that is positive if the model is better without it.

    Only the largest is exact. The loss without a term cannot fall as others leave, so
    `least_losses`, which this updates, spares most refits.
    """
    misfit, rank = fits.misfit(fits.loss), fits.sweeps.rank
    penalty = np.log(fits.n) if settings.selection == "backward_bic" else 2

    def urge(rise: np.ndarray, df: np.ndarray) -> np.ndarray:
        if settings.selection == "backward_p":
            return fits.p_values(rise, np.maximum(df, 1)) - settings.alpha
        return penalty * df - (fits.misfit(fits.loss + rise) - misfit)

    def urge_to_drop(term: int) -> np.ndarray:
        columns, may = np.flatnonzero(fits.model.owner == term), droppable[term]

        def may_lead(least: np.ndarray, _: np.ndarray, df: np.ndarray) -> np.ndarray:
            rise = np.maximum(least - _SLACK, least_losses[term] - fits.loss)
            return may & (urge(rise, df) >= urges.max(axis=0))

        loss, reduced_rank = fits.without(columns, may_lead)
        loss = np.maximum(loss, least_losses[term])
        least_losses[term] = loss - _SLACK
        df = rank - reduced_rank
        # As in R, terms that add nothing go first, and the last of them first.
        return np.where(df > 0, urge(loss - fits.loss, df), 1e9 + term) * may

    urges = np.zeros(droppable.shape)
    for term in np.flatnonzero(droppable.any(axis=1)):
        urges[term] = urge_to_drop(int(term))
    return urges
