"""The odds ratio of a 2 × 2 table, conditional on its margins, as R's `fisher.test` gives it.

SciPy's agrees, but sums over every possible table, and takes seconds at 100,000 rows.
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
    # A table with these margins is this one, shifted along the diagonal. Far shifts weigh nothing.
    reach = 30 + 13 // error
    shifts = np.arange(-min(a, d, reach), min(b, c, reach) + 1)
    before = shifts[:-1]
    steps = np.log((b - before) * (c - before) / ((a + before + 1) * (d + before + 1)))
    log_weights = np.concatenate([[0.0], steps.cumsum()])
    start = math.log((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5)))
    margin, tail = critical_value(confidence) * error, (1 - confidence) / 2
    lower = _lower_limit(shifts, log_weights, start - margin, tail)
    upper = -_lower_limit(-shifts[::-1], log_weights[::-1], -start - margin, tail)
    if math.isinf(lower) or math.isinf(upper):
        estimate = lower if math.isinf(lower) else upper
    else:
        estimate = _most_likely(shifts, log_weights, start)
    return math.exp(estimate), math.exp(lower), math.exp(upper)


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
