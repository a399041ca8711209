"""Counting values too far out to come from a normal distribution."""

import math

import numpy as np
from scipy.special import stdtrit

_MOST = 50


def count_outliers(values: np.ndarray, step: float = 0) -> int:
    """Rosner's generalised ESD test at 1%, for up to 5% of the values. For one, it is Grubbs's.

    Values rounded to `step` may nearly all tie, and one a step away is then no outlier.
    """
    found = 0
    for removed in range(min(max(len(values) // 20, 1), _MOST)):
        n, distances = len(values), abs(values - values.mean())
        t = stdtrit(n - 2, 1 - 0.01 / (2 * n))
        sd = max(values.std(ddof=1), step / 2)
        if distances.max() > sd * (n - 1) * t / math.sqrt(n * (n - 2 + t * t)):
            found = removed + 1
        values = np.delete(values, distances.argmax())
    return found
