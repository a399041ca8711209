"""Terms that matter together, but among which the data cannot choose."""

import numpy as np

from twinfer.kinds.stability.facts import Rivals
from twinfer.kinds.stability.model import Model
from twinfer.kinds.stability.selection import Fits, type_2
from twinfer.kinds.stability.summaries import Columns

_CORRELATED = 0.5
_NEARLY_THE_SAME = 0.8
# A term that wins alone this often lies within a 95% range of outcomes.
_OFTEN_ALONE = 0.025
_EXCLUSIVE_PHI = -0.1


def find_rivals(fits: Fits, selected: np.ndarray, pairs: Columns, alpha: float) -> list[Rivals]:
    """Groups of correlated terms that trade places or hide each other, and are jointly significant.

    `fits` is the full model on the data. `selected` and `pairs` are the bootstrap's.
    """
    model = fits.model
    first, second = np.triu_indices(len(model.contains), 1)
    rarer = np.minimum(pairs["first_only"], pairs["second_only"])
    trading = (rarer >= _OFTEN_ALONE) & (pairs["phi"] <= _EXCLUSIVE_PHI)
    # Tested side by side, each of two near copies adds nothing to the other, so neither is kept.
    hiding = pairs["neither"] >= 0.5
    correlations = np.zeros(model.contains.shape)
    # Two terms that each add to the other can be told apart, however often resamples lose one.
    clear = np.array([_p_value(fits, term) < alpha for term in model.each_term])
    hiding &= ~(clear[first] | clear[second]) | (rarer + pairs["both"] >= _OFTEN_ALONE)
    for pair in np.flatnonzero((trading | hiding) & ~(clear[first] & clear[second])):
        correlation = _correlation(model, first[pair], second[pair])
        if correlation >= (_CORRELATED if trading[pair] else _NEARLY_THE_SAME):
            correlations[first[pair], second[pair]] = correlation
    rivals = []
    for group in _connected(correlations > 0):
        if (p_value := _p_value(fits, group)) < alpha:
            terms, share = list(model.term_names[group]), selected[group].any(axis=0).mean()
            rivals.append(Rivals(terms, correlations[group].max(), p_value, share))
    return rivals


def _p_value(fits: Fits, group: np.ndarray) -> float:
    rise, df = type_2(fits, group)
    return fits.p_values(rise, np.where(df > 0, df, np.nan)).item()


def _correlation(model: Model, first: int, second: int) -> float:
    """The largest canonical correlation, which for two numbers is the size of Pearson's."""
    return float(np.linalg.norm(model.gram[model.owner == first][:, model.owner == second], 2))


def _connected(links: np.ndarray) -> list[np.ndarray]:
    """A mask for each set of terms joined by links, directly or not."""
    reach = links | links.T
    while not np.array_equal(further := reach | reach @ reach, reach):
        reach = further
    return [group for at, group in enumerate(reach) if group.any() and group.argmax() == at]
