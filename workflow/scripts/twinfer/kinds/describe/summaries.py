"""Summaries of one column, and standardised differences between groups."""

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
    sd = scale * scaled.std(ddof=1) if n > 1 else np.nan
    return Summary(n, median + scale * scaled.mean(), sd, median, q1, q3, ordered[0], ordered[-1])


def mean_differences(means: np.ndarray, sds: np.ndarray) -> np.ndarray:
    """Later minus earlier mean over √((s₁² + s₂²) / 2), for each pair of groups.

    Pairs are in the order of `np.triu_indices`. Groups that differ with no spread give NaN.
    """
    first, second = np.triu_indices(len(means), 1)
    difference = means[second] - means[first]
    spread = np.hypot(sds[first], sds[second]) / np.sqrt(2)
    no_spread = np.where((difference == 0) & (spread == 0), 0.0, np.nan)
    return np.divide(difference, spread, out=no_spread, where=spread > 0)


def share_differences(counts: np.ndarray) -> np.ndarray:
    """The Mahalanobis distance between groups' shares, from counts by group and level.

    With two levels it has the sign of the later group's excess of the second level. Groups with no
    level in common give NaN.

    References
    ----------
    Yang and Dalton (2012), SAS Global Forum, paper 335-2012.
    """
    first, second = np.triu_indices(len(counts), 1)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    difference, middle = shares[second] - shares[first], (shares[first] + shares[second]) / 2
    # The mean covariance is the multinomial one at `middle` less dd'/4, so inverts in closed form.
    distance = (difference**2 / np.where(middle > 0, middle, 1)).sum(axis=1)
    overlap = ((counts[first] > 0) & (counts[second] > 0)).any(axis=1)
    distance = np.where(overlap, distance, np.nan)
    sign = np.sign(difference[:, 1]) if counts.shape[1] == 2 else 1
    return sign * np.sqrt(distance / (1 - distance / 4))
