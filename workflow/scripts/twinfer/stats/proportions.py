"""Score intervals for proportions, and for their difference and ratio, over whole arrays."""

from statistics import NormalDist

import numpy as np

Limits = tuple[np.ndarray, np.ndarray, np.ndarray]


def wilson(events: np.ndarray, n: np.ndarray, confidence: float) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's lower and upper limits for events / n."""
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (events + z**2 / 2) / (n + z**2)
    reach = z * np.sqrt(events / n * (n - events) + z**2 / 4) / (n + z**2)
    return np.where(events > 0, centre - reach, 0.0), np.where(events < n, centre + reach, 1.0)


def risk_difference(events: np.ndarray, n: np.ndarray, confidence: float) -> Limits:
    """The second risk minus the first, with limits. Both arrays have a row for each group.

    References
    ----------
    Newcombe (1998), Statistics in Medicine 17, 873-890, method 10.
    """
    risks = events / n
    lower, upper = wilson(events, n, confidence)
    below, above = risks - lower, upper - risks
    estimate = risks[1] - risks[0]
    return (
        estimate,
        estimate - np.hypot(below[1], above[0]),
        estimate + np.hypot(above[1], below[0]),
    )


def risk_ratio(events: np.ndarray, n: np.ndarray, confidence: float) -> Limits:
    """The second risk over the first, with limits. It is infinite if the first has no events.

    References
    ----------
    Koopman (1984), Biometrics 40, 513-517.
    """
    risks = events / n
    estimate = np.divide(risks[1], risks[0], out=np.full(len(n[0]), np.inf), where=events[0] > 0)
    targets = NormalDist().inv_cdf((1 + confidence) / 2) * np.array([[1], [-1]])
    # The score falls as the ratio rises, so each pass narrows both limits to one of eight parts.
    logs, step = np.full((2, len(estimate)), -32.0), 8.0
    while step > 1e-13:
        trials = np.exp(logs + step * np.arange(1, 8)[:, None, None])
        logs += step * (_ratio_score(events, n, trials) > targets).sum(axis=0)
        step /= 8
    lower, upper = np.exp(logs)
    return estimate, np.where(events[1] > 0, lower, 0.0), np.where(events[0] > 0, upper, np.inf)


def _ratio_score(events: np.ndarray, n: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    middle = ratio * (n[1] + events[0]) + events[1] + n[0]
    total = events.sum(axis=0)
    root = np.sqrt(np.maximum(middle**2 - 4 * ratio * n.sum(axis=0) * total, 0))
    first = 2 * total / (middle + root)  # the first risk's most likely value, given the ratio
    second = ratio * first
    variance = second * (1 - second) / n[1] + ratio**2 * first * (1 - first) / n[0]
    return (events[1] / n[1] - ratio * events[0] / n[0]) / np.sqrt(variance.clip(1e-300))
