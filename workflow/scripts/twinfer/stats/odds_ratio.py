"""A 2 × 2 table's odds ratio and p, conditional on its margins, as R's `fisher.test` gives them.

SciPy's agree, but take half a second to import, and the odds ratio seconds at 100,000 rows.
"""

import math

import numpy as np

from twinfer.stats.student import critical_value


def conditional_odds_ratio(counts: np.ndarray, confidence: float) -> tuple[float, float, float]:
    """The conditional maximum-likelihood estimate and its exact limits.

    An empty cell puts the estimate and one limit at 0 or infinity.
    """
    (a, b), (c, d) = counts.astype(float).tolist()
    error = math.sqrt(sum(1 / (cell + 0.5) for cell in (a, b, c, d)))
    # Near the estimate, far shifts weigh nothing.
    shifts, log_weights = _tables(counts, reach=30 + 13 // error)
    start = math.log((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5)))
    margin, tail = critical_value(confidence) * error, (1 - confidence) / 2
    lower = _lower_limit(shifts, log_weights, start - margin, tail)
    upper = -_lower_limit(-shifts[::-1], log_weights[::-1], -start - margin, tail)
    if math.isinf(lower) or math.isinf(upper):
        estimate = lower if math.isinf(lower) else upper
    else:
        estimate = _most_likely(shifts, log_weights, start)
    return math.exp(estimate), math.exp(lower), math.exp(upper)


def fisher_p(counts: np.ndarray) -> float:
    """The chance of a table no more probable than this one."""
    shifts, log_weights = _tables(counts)
    # Equally probable tables count as ties despite rounding, as in R.
    as_rare = log_weights <= log_weights[shifts == 0] + 1e-7
    return min(float(_chances(shifts, log_weights, 0.0)[as_rare].sum()), 1.0)


def _tables(counts: np.ndarray, reach: float = math.inf) -> tuple[np.ndarray, np.ndarray]:
    """Those with the same margins, as shifts along the diagonal, and their log weights."""
    (a, b), (c, d) = counts.astype(float).tolist()
    shifts = np.arange(-min(a, d, reach), min(b, c, reach) + 1)
    before = shifts[:-1]
    steps = np.log((b - before) * (c - before) / ((a + before + 1) * (d + before + 1)))
    return shifts, np.concatenate([[0.0], steps.cumsum()])


def _chances(shifts: np.ndarray, log_weights: np.ndarray, log_odds: float) -> np.ndarray:
    logs = log_weights + log_odds * shifts
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def _most_likely(shifts: np.ndarray, log_weights: np.ndarray, log_odds: float) -> float:
    """Newton's method for the log odds ratio under which the mean shift is zero."""
    step = math.inf
    while abs(step) > 1e-7:
        chances = _chances(shifts, log_weights, log_odds)
        mean = chances @ shifts
        step = mean / (chances @ shifts**2 - mean**2)
        log_odds -= step
    return log_odds


def _lower_limit(
    shifts: np.ndarray, log_weights: np.ndarray, log_odds: float, tail: float
) -> float:
    """The log odds ratio under which a shift of zero or more has the chance `tail`.

    The log of that chance is concave, so Newton's method converges from any start.
    """
    observed = int(-shifts[0])
    if not observed:
        return -math.inf
    step = math.inf
    while abs(step) > 1e-7:
        chances = _chances(shifts, log_weights, log_odds)
        beyond = chances[observed:].sum()
        slope = chances[observed:] @ shifts[observed:] / beyond - chances @ shifts
        step = math.log(beyond / tail) / slope
        log_odds -= step
    return log_odds
