"""The mean, SD and quartiles of a column, from one sort and in any unit."""

from typing import NamedTuple

import numpy as np


class Summary(NamedTuple):
    n: int
    mean: float = np.nan
    sd: float = np.nan
    median: float = np.nan
    q1: float = np.nan
    q3: float = np.nan
    min: float = np.nan
    max: float = np.nan
    skewness: float = np.nan


def summarise(values: np.ndarray) -> Summary:
    """Summarise the values that are not NaN. Quartiles are R's type 7."""
    ordered = np.sort(values)
    n = int(np.searchsorted(ordered, np.nan))
    if not n:
        return Summary(0)
    ordered = ordered[:n]
    ranks = (n - 1) * np.array([0.5, 0.25, 0.75])
    below, above = ordered[np.floor(ranks).astype(int)], ordered[np.ceil(ranks).astype(int)]
    median, q1, q3 = below + (ranks % 1) * (above - below)
    # Centring leaves a constant's SD exactly 0, and scaling keeps the squares in range.
    scale = max(ordered[-1] - median, median - ordered[0]) or 1.0
    scaled = (ordered - median) / scale
    shift = scaled.mean()
    scaled -= shift
    squares = scaled * scaled
    spread = squares.sum()
    sd = scale * np.sqrt(spread / (n - 1)) if n > 1 else np.nan
    skewness = np.sqrt(n) * (squares @ scaled) / spread**1.5 if spread else np.nan
    return Summary(n, median + scale * shift, sd, median, q1, q3, ordered[0], ordered[-1], skewness)
