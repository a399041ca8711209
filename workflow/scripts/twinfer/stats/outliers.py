"""Finding values too far out to come from a normal distribution."""

import math

import numpy as np
from scipy.special import stdtrit

_MOST = 50


def find_outliers(values: np.ndarray, step: float = 0) -> np.ndarray:
    """Their places, by Rosner's generalised ESD test at 1%, for up to 5% of the values.

    Values rounded to `step` may nearly all tie, and one a step away is then no outlier.
    """
    order = np.argsort(values)
    rest, removed, found = values[order], [], 0
    for _ in range(min(max(len(values) // 20, 1), _MOST)):
        n, distances = len(rest), abs(rest[[0, -1]] - rest.mean())
        t, sd = stdtrit(n - 2, 1 - 0.01 / (2 * n)), max(rest.std(ddof=1), step / 2)
        end, kept = (-1, slice(-1)) if distances.argmax() else (0, slice(1, None))
        removed.append(order[end])
        rest, order = rest[kept], order[kept]
        if distances.max() > sd * (n - 1) * t / math.sqrt(n * (n - 2 + t * t)):
            found = len(removed)
    return np.sort(np.array(removed)[:found])
