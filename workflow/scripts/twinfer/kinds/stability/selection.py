"""Choosing terms in every resample of a batch, as R's `step`, `drop1` and `car::Anova` would."""

from functools import partial

import numpy as np

from twinfer.kinds.stability.binomial import BinomialFits
from twinfer.kinds.stability.gaussian import GaussianFits
from twinfer.kinds.stability.settings import Settings

Fits = GaussianFits | BinomialFits


def select(fits: Fits, settings: Settings) -> np.ndarray:
    """The terms kept, as a mask of shape (terms, resamples). The fits are left as they are."""
    if settings.selection != "significance":
        return _backward(fits, settings)
    model = fits.model

    def passes(rise: np.ndarray, df: np.ndarray) -> np.ndarray:
        return (df > 0) & (rise > fits.critical_rise(settings.alpha, np.maximum(df, 1)))

    def undecided(least: np.ndarray, most: np.ndarray, df: np.ndarray) -> np.ndarray:
        return passes(least, df) != passes(most, df)

    def rise(term: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(fits, GaussianFits) or model.contains[:, term].any():
            return type_2(fits, term)
        least, most, df = fits.bounds(columns := model.columns_of(term), undecided)
        return _made_exact(fits, columns, least, undecided(least, most, df)), df

    rises, dfs = zip(*map(rise, model.each_term), strict=True)
    significant = passes(np.array(rises), np.array(dfs))
    return significant | model.needed(significant)


def type_2(fits: Fits, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rise in loss, and its degrees of freedom, as a mask of terms leaves the full model.

    Their interactions are left out on both sides.
    """
    model = fits.model
    higher = model.contains[:, group].any(axis=1) & ~group
    full = fits.loss, fits.sweeps.rank
    loss, rank = fits.without(model.columns_of(higher)) if higher.any() else full
    reduced_loss, reduced_rank = fits.without(model.columns_of(higher | group))
    return reduced_loss - loss, rank - reduced_rank


def _made_exact(fits: Fits, columns: np.ndarray, rise: np.ndarray, where: np.ndarray) -> np.ndarray:
    if len(at := np.flatnonzero(where)):
        rise[at] = fits.take(at).without(columns)[0] - fits.loss[at]
    return rise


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
        fits.hold(model.column_mask(selected[:, live]), only_loss=True)


def _urges_to_drop(
    fits: Fits, droppable: np.ndarray, least_losses: np.ndarray, settings: Settings
) -> np.ndarray:
    """For each term, a number that is positive if the model is better without it.

    They are upper bounds, made exact only where that could change which term leaves. The loss
    without a term cannot fall as others leave, so `least_losses`, which this updates, is one bound.
    """
    misfit = fits.misfit(fits.loss)
    penalty = np.log(fits.n) if settings.selection == "backward_bic" else 2
    urges, surely = np.zeros(droppable.shape), np.zeros(len(fits.n))

    def urge(term: int, rise: np.ndarray, df: np.ndarray) -> np.ndarray:
        if settings.selection == "backward_p":
            found = fits.p_values(rise, np.maximum(df, 1)) - settings.alpha
        else:
            found = penalty * df - (fits.misfit(fits.loss + rise) - misfit)
        # As in R, terms that add nothing go first, and the last of them first.
        return np.where(droppable[term], np.where(df > 0, found, 1e9 + term), 0)

    def may_lead(term: int, least: np.ndarray, _: np.ndarray, df: np.ndarray) -> np.ndarray:
        return urge(term, np.maximum(least, least_losses[term] - fits.loss), df) > surely

    inexact = {}
    for term in np.flatnonzero(droppable.any(axis=1)).tolist():
        columns = np.flatnonzero(fits.model.owner == term)
        if isinstance(fits, GaussianFits):
            loss, rank = fits.without(columns)
            least, df = loss - fits.loss, fits.sweeps.rank - rank
        else:
            least, most, df = fits.bounds(columns, partial(may_lead, term))
            least_losses[term] = np.maximum(least_losses[term], fits.loss + least)
            least = least_losses[term] - fits.loss
            surely = np.maximum(surely, urge(term, most, df))
            inexact[term] = columns, least, df
        urges[term] = urge(term, least, df)
    contenders = (urges > 0) & (urges >= surely)
    contenders &= (contenders.sum(axis=0) > 1) | (surely == 0)
    for term, (columns, least, df) in inexact.items():
        urges[term] = urge(term, _made_exact(fits, columns, least, contenders[term]), df)
    return urges
