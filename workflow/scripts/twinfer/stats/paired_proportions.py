"""Intervals for two proportions from the same pairs, which SciPy and statsmodels lack.

Each takes the pairs by the first outcome (rows) and the second (columns), with no event first, and
gives the second against the first. Fagerland, Lydersen and Laake (2014), Statistics in Medicine
33, 2850-2875, compare the methods.
"""

import math

import numpy as np
from scipy import special

from twinfer.stats import proportions


def risk_difference(cells: np.ndarray, confidence: float) -> proportions.Limits:
    """With Newcombe's limits, which combine Wilson's by the corrected correlation."""
    (neither, second), (first, both) = cells.astype(float)
    n, events = cells.sum(), np.array([first + both, second + both])
    excess, spread = both * neither - first * second, math.sqrt(np.prod(events * (n - events)))
    correlation = (max(excess - n / 2, 0) if excess > 0 else excess) / spread if spread else 0
    return proportions.risk_difference(events, n, confidence, correlation)


def risk_ratio(cells: np.ndarray, confidence: float) -> tuple[float, float, float]:
    """With Bonett and Price's limits, which are ratios of Wilson's among pairs with an event."""
    (_, second), (first, both) = cells.astype(float)
    n, events = first + second + both, np.array([first + both, second + both])
    together = math.sqrt((first + second + 2) / np.prod(events + 1))
    apart = np.sqrt((1 - (events + 1) / (n + 2)) / (events + 1)).sum()
    level = special.erf(together / apart * special.erfinv(confidence))
    lower, upper = proportions.wilson(events, n, level)
    with np.errstate(divide="ignore"):
        return events[1] / events[0], lower[1] / upper[0], upper[1] / lower[0]


def odds_ratio(cells: np.ndarray, confidence: float) -> tuple[float, float, float]:
    """The ratio of the discordant pairs, with the exact limits that go with McNemar's test."""
    second, first, tail = cells[0, 1], cells[1, 0], (1 - confidence) / 2
    lower = special.betaincinv(second, first + 1, tail) if second else 0.0
    upper = special.betaincinv(second + 1, first, 1 - tail) if first else 1.0
    estimate, lower, upper = np.exp(special.logit([second / (first + second), lower, upper]))
    return estimate, lower, upper


def mcnemar_p(cells: np.ndarray) -> float:
    """The exact test."""
    gained, lost = cells[0, 1], cells[1, 0]
    return min(2 * special.bdtr(min(gained, lost), gained + lost, 0.5), 1.0)
