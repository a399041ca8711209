"""A few quantiles of many values."""

import math
from collections.abc import Iterable

import numpy as np


def quantiles(values: np.ndarray, shares: Iterable[float]) -> list[float]:
    """R's type 7, with one partition each. `np.quantile` is several times slower."""
    values, found = values.flatten(), []
    for share in shares:
        fraction, below = math.modf((len(values) - 1) * share)
        values.partition(at := int(below))
        step = values[at + 1 :].min() - values[at] if fraction else 0
        found.append(float(values[at] + fraction * step))
    return found
