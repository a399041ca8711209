"""Intervals for proportions, and for their difference and ratios, over whole arrays.

statsmodels has Wilson's and Newcombe's, but takes a second to import.
"""

import numpy as np
from numpy.typing import ArrayLike

from twinfer.stats.odds_ratio import conditional_odds_ratio
from twinfer.stats.student import critical_value

Limits = tuple[np.ndarray, np.ndarray, np.ndarray]


def wilson(events: np.ndarray, n: np.ndarray, confidence: float) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's lower and upper limits for events / n, which reach 0 and 1 exactly."""
    z = critical_value(confidence)
    centre, reach = events + z * z / 2, z * np.sqrt(events * (1 - events / n) + z * z / 4)
    lower, upper = (centre - reach) / (n + z * z), (centre + reach) / (n + z * z)
    return np.where(events > 0, lower, 0.0), np.where(events < n, upper, 1.0)


def risk_difference(
    events: np.ndarray, n: np.ndarray, confidence: float, correlation: ArrayLike = 0
) -> Limits:
    """The second risk minus the first, with Newcombe's limits. Both arrays have a row per group."""
    risks, (lower, upper) = events / n, wilson(events, n, confidence)
    below, above, estimate = risks - lower, upper - risks, risks[1] - risks[0]
    down, up = (
        np.sqrt(a * a - 2 * a * b * correlation + b * b)
        for a, b in ((below[1], above[0]), (above[1], below[0]))
    )
    return estimate, estimate - down, estimate + up


def risk_ratio(events: np.ndarray, n: np.ndarray, confidence: float) -> Limits:
    """The second risk over the first, with limits. It is infinite if the first has no events.

    statsmodels' limits are wrong where every row of a group has the event.

    References
    ----------
    Koopman (1984), Biometrics 40, 513-517.
    """
    risks = events / n
    estimate = np.divide(risks[1], risks[0], out=np.full(len(n[0]), np.inf), where=events[0] > 0)
    targets = critical_value(confidence) * np.array([[1], [-1]])
    # The score falls as the ratio rises, so each pass narrows both limits to one of eight parts.
    logs, step = np.full((2, len(estimate)), -32.0), 8.0
    while step > 1e-13:
        trials = np.exp(logs + step * np.arange(1, 8)[:, None, None])
        logs += step * (_ratio_score(events, n, trials) > targets).sum(axis=0)
        step /= 8
    lower, upper = np.exp(logs)
    return estimate, np.where(events[1] > 0, lower, 0.0), np.where(events[0] > 0, upper, np.inf)


def odds_ratio(events: np.ndarray, n: np.ndarray, confidence: float) -> Limits:
    """The second's odds over the first's, conditional on the margins, with exact limits."""
    tables = np.transpose([n - events, events])
    estimate, lower, upper = np.transpose([conditional_odds_ratio(t, confidence) for t in tables])
    return estimate, lower, upper


def _ratio_score(events: np.ndarray, n: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    middle = ratio * (n[1] + events[0]) + events[1] + n[0]
    total = events.sum(axis=0)
    root = np.sqrt(np.maximum(middle**2 - 4 * ratio * n.sum(axis=0) * total, 0))
    first = 2 * total / (middle + root)  # the first risk's most likely value, given the ratio
    second = ratio * first
    variance = second * (1 - second) / n[1] + ratio**2 * first * (1 - first) / n[0]
    return (events[1] / n[1] - ratio * events[0] / n[0]) / np.sqrt(variance.clip(1e-300))
