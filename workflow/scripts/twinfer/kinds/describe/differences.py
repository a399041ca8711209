"""Standardised differences between groups."""

import numpy as np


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
