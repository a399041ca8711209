"""Intervals for a limit that assume no shape for the distribution, or only one for its tail."""

import numpy as np
from scipy import optimize, special

from twinfer.kinds.reference_interval.settings import TAIL_VALUES, Settings
from twinfer.stats.normality import unrounded
from twinfer.stats.order_statistics import at_position, bounding_ranks, fewest_for_interval


def rank_bounds(ordered: np.ndarray, share: float, settings: Settings) -> np.ndarray:
    return at_position(ordered, bounding_ranks(len(ordered), share, settings.confidence))


def tail_bounds(ordered: np.ndarray, share: float, settings: Settings) -> np.ndarray:
    """The rank interval, whose outer bound in a small sample comes from an exponential tail.

    Positive values are taken as logarithms, which allows for a tail as heavy as a power's.

    References
    ----------
    Breiman, Stone and Kooperberg (1990), Journal of Statistical Computation and Simulation 37,
    127-149.
    """
    bounds, measured = rank_bounds(ordered, share, settings), ordered[np.isfinite(ordered)]
    high, needed = share > 0.5, fewest_for_interval(settings.tail, settings.confidence)
    if len(ordered) >= needed or np.isinf(bounds[int(high)]):
        return bounds
    if len(measured) <= TAIL_VALUES:
        return np.full(2, np.nan)
    positive, spread = measured[0] > 0, unrounded(measured)
    inwards = (np.log(spread) if positive else spread)[:: -1 if high else 1]
    start = inwards[TAIL_VALUES]
    outer = start + _reach(len(ordered), settings) * (inwards[:TAIL_VALUES].mean() - start)
    outer = np.exp(outer) if positive else max(outer, 0 if measured[0] == 0 else -np.inf)
    return np.array([min(bounds[0], outer), max(bounds[1], outer)])


def _reach(n: int, settings: Settings) -> float:
    """In mean excesses. The share beyond the tail's start is beta, and the mean excess gamma."""
    excess = special.gammaincinv(TAIL_VALUES, (np.arange(400) + 0.5) / 400) / TAIL_VALUES

    def shortfall(reach: float) -> float:
        beyond = np.minimum(settings.tail * np.exp(reach * excess), 1)
        covered = special.betainc(TAIL_VALUES + 1, n - TAIL_VALUES, beyond).mean()
        return covered - (1 + settings.confidence) / 2

    return optimize.brentq(shortfall, -100, 100)
