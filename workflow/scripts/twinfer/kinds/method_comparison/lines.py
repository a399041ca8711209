"""Lines through points with error in both coordinates, which statsmodels lacks.

Each function gives intercepts and slopes along the last axis. `counts` has a row for each
resample, with how often it holds each pair.
"""

import math

import numpy as np
from scipy import optimize, sparse, stats

from twinfer.kinds.method_comparison.facts import MOST_RESAMPLED
from twinfer.stats.student import critical_value


def moments(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """The weighted means of x and y, their variances and their covariance."""
    dx, dy = x - x.mean(), y - y.mean()
    total, *sums = (weights @ np.c_[np.ones(len(x)), dx, dy, dx * dx, dy * dy, dx * dy]).T
    mx, my, xx, yy, xy = np.array(sums) / total
    return x.mean() + mx, y.mean() + my, xx - mx * mx, yy - my * my, xy - mx * my


def deming(x: np.ndarray, y: np.ndarray, ratio: float, counts: np.ndarray) -> np.ndarray:
    mx, my, xx, yy, xy = moments(x, y, counts)
    slope = np.tan(np.arctan2(2 * math.sqrt(ratio) * xy, xx - ratio * yy) / 2) / math.sqrt(ratio)
    return np.stack([my - slope * mx, slope], axis=-1)


def linnet_weights(x: np.ndarray, y: np.ndarray, ratio: float, lines: np.ndarray) -> np.ndarray:
    """One over the square of each sample's estimated true concentration."""
    intercept, slope = lines.T
    pull = ratio * (slope - 1) / ((1 + ratio * slope**2) * (1 + ratio))
    parts = np.stack([1 + 0 * pull, pull, -pull * intercept, -pull * slope], axis=-1)
    true = parts @ np.array([(x + ratio * y) / (1 + ratio), y, np.ones(len(x)), x])
    return 1 / (true * true)


def weighted_deming(x: np.ndarray, y: np.ndarray, ratio: float, counts: np.ndarray) -> np.ndarray:
    """For a constant CV (Linnet 1990)."""
    lines = deming(x, y, ratio, counts / (x + y) ** 2)
    for _ in range(30):
        last, lines = lines, deming(x, y, ratio, counts * linnet_weights(x, y, ratio, lines))
        if np.allclose(last[..., 1], lines[..., 1], rtol=1e-8, atol=0):
            break
    return lines


def passing_bablok(x: np.ndarray, y: np.ndarray, confidence: float) -> np.ndarray:
    """The estimates, then the lower and the upper limits (Passing and Bablok 1983).

    Their shifted median of the slopes is the plain median once the plane is turned by 45°.
    """
    n = len(x)
    reach = round(critical_value(confidence) * math.sqrt(n * (n - 1) * (2 * n + 5) / 18))
    if n > MOST_RESAMPLED:
        angles = _angles_by_counting(*_turned(x, y), [0, reach, -reach])
    else:
        ordered = np.r_[-np.pi / 2, np.sort(_angles(x, y)[0]), np.pi / 2]
        places = (len(ordered) - 1 + np.array([0, -reach, reach])) / 2
        angles = np.interp(places, np.arange(len(ordered)), ordered)
    slopes = _slopes(angles, 7 if n > MOST_RESAMPLED else 12)
    intercepts = np.array([np.median(y - slope * x) for slope in slopes])
    intercepts[abs(intercepts) < 1e-10 * np.ptp(y)] = 0
    return np.c_[[intercepts[0], *np.sort(intercepts[1:])], slopes]


def resampled_passing_bablok(x: np.ndarray, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A resample has the sample's own slopes, each as often as the product of two counts.

    So they are sorted once. Sparse products weigh each run of them for all resamples together,
    and only the run that holds a resample's median is read through.
    """
    angles, first, second = _angles(x, y)
    order, n = np.argsort(angles), len(x)
    angles, first, second = angles[order], first[order], second[order]
    runs = [slice(start, start + 8 * n) for start in range(0, len(order), 8 * n)]
    columns = np.ascontiguousarray(counts.T, dtype=np.float32)
    weights = [np.zeros(len(counts))]
    for run in runs:
        pairs = first[run], second[run]
        linked = sparse.csr_array((np.ones(len(pairs[0]), np.float32), pairs), (n, n))
        weights.append(weights[-1] + np.einsum("ij,ij->j", linked @ columns, columns))
    lines = np.empty((len(counts), 2))
    for line, own, before in zip(lines, counts, np.transpose(weights), strict=True):
        middle = [0.0]
        for rank in {(before[-1] + 1) // 2, before[-1] // 2 + 1} if before[-1] else ():
            run = runs[at := np.searchsorted(before, rank) - 1]
            within = np.cumsum(own[first[run]] * own[second[run]])
            middle.append(angles[run][np.searchsorted(within, rank - before[at])])
        line[1] = _slopes(np.mean([middle[1:] or middle], axis=1), 12)[0]
        line[0] = np.median(np.repeat(y - line[1] * x, own))
    return lines


def _turned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In whole numbers, so that 0.1 + 0.2 ties with 0.3."""
    scale = 10.0 ** (12 - math.ceil(math.log10(max(abs(x).max(), abs(y).max()))))
    return np.round((y + x) * scale), np.round((y - x) * scale)


def _angles(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """From the line of identity, for the pairs of points that differ and whose slope is not −1."""
    along, across = _turned(x, y)
    first, second = np.nonzero(along[:, None] < along)
    return np.arctan2(across[second] - across[first], along[second] - along[first]), first, second


def _slopes(angles: np.ndarray, digits: int) -> np.ndarray:
    return np.round(np.tan(np.minimum(angles, np.pi / 4) + np.pi / 4), digits)


def _angles_by_counting(along: np.ndarray, across: np.ndarray, excesses: list[int]) -> np.ndarray:
    """Where the slopes above outnumber those below by so many, without listing them.

    That excess is the numerator of Kendall's tau, which takes n log n steps (Sen 1968).
    """
    n = len(along)
    ties = (np.unique(each, return_counts=True)[1] for each in (along, along + 1j * across))
    pairs = math.sqrt(math.prod((n * n - float(sizes @ sizes)) / 2 for sizes in ties))
    seen = {-np.pi / 2: pairs, np.pi / 2: -pairs}

    def beyond(angle: float, excess: int) -> float:
        if angle not in seen:
            seen[angle] = pairs * stats.kendalltau(along, across - math.tan(angle) * along)[0]
        return np.nan_to_num(seen[angle]) - excess

    found = []
    for excess in excesses:
        low = max(angle for angle in seen if seen[angle] > excess)
        high = min(angle for angle in seen if seen[angle] <= excess)
        found.append(optimize.brentq(beyond, low, high, (excess,), xtol=1e-8))
    return np.array(found)
