"""Lines through points with error in both coordinates, which statsmodels lacks.

Each function gives intercepts and slopes along the last axis. `counts` has a row for each
resample, with how often it holds each pair.
"""

import math

import numpy as np

from twinfer.kinds.method_comparison.facts import MOST_RESAMPLED
from twinfer.stats.student import critical_value

_STRIDE = 128


def moments(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """The weighted means of x and y, their variances and their covariance."""
    dx, dy = x - x.mean(), y - y.mean()
    total, *sums = np.array([np.ones(len(x)), dx, dy, dx * dx, dy * dy, dx * dy]) @ weights.T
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

    So they are sorted once. One matrix product weighs the lower half for all resamples, and each
    median is then a short walk up or down from the sample's own.
    """
    n, along = len(x), _turned(x, y)[0]
    angles, *ends = _angles(x, y)
    ranked, half = np.argsort(angles), len(angles) // 2
    pairs, columns = np.array(ends)[:, ranked], np.ascontiguousarray(counts.T, np.float32)
    lower = np.zeros((n, n), np.float32)
    lower[*pairs[:, :half]] = 1
    below = np.einsum("ij,ij->j", lower @ columns, columns)
    order = np.argsort(along)
    tied = np.add.reduceat(counts[:, order], np.unique(along[order], return_index=True)[1], axis=1)
    total = (n * n - np.square(tied).sum(axis=1)) // 2
    beyond = np.array([(total + 1) // 2, total // 2 + 1]) - below
    up = _walk(pairs[:, half:], columns, beyond)
    down = _walk(pairs[:, :half][:, ::-1], columns, 1 - beyond)
    middle = angles[ranked[np.where(beyond > 0, half + up, half - 1 - down)]].mean(axis=0)
    slopes = _slopes(np.where(total > 0, middle, 0), 12)
    residuals = np.repeat((y - slopes[:, None] * x).ravel(), counts.ravel())
    central = np.sort(residuals.reshape(-1, n))[:, [(n - 1) // 2, n // 2]]
    return np.c_[central.mean(axis=1), slopes]


def _walk(pairs: np.ndarray, columns: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """How many pairs come before the one at which a resample's weight reaches what is `wanted`."""
    steps, left = np.zeros(wanted.shape, int), wanted.astype(np.float32)
    for start in range(0, pairs.shape[1], _STRIDE):
        if left.max() <= 0:
            break
        first, second = (columns[ends] for ends in pairs[:, start : start + _STRIDE])
        weights = np.einsum("ij,ij->j", first, second)
        steps += _STRIDE * (left > weights)
        rank, own = np.nonzero((left > 0) & (left <= weights))
        within = (first[:, own] * second[:, own]).cumsum(axis=0)
        steps[rank, own] += (within < left[rank, own]).sum(axis=0)
        left -= weights
    return steps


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
    from scipy import optimize, stats  # They are slow to import, and seldom needed.

    n = len(along)
    ties = (np.unique(each, return_counts=True)[1] for each in (along, along + 1j * across))
    pairs = math.sqrt(math.prod((n * n - float(sizes @ sizes)) / 2 for sizes in ties))
    seen = {-np.pi / 2: pairs, np.pi / 2: -pairs}

    def beyond(angle: float, excess: int) -> float:
        if angle not in seen:
            seen[angle] = pairs * stats.kendalltau(along, across - math.tan(angle) * along)[0]
        return np.nan_to_num(seen[angle]) - excess

    # The slopes of a few pairs show where to look, and on which side of any tie.
    order = np.random.default_rng(0).permutation(n)
    runs, rises = np.diff(along[order]), np.diff(across[order])
    few = np.arctan(rises[runs != 0] / runs[runs != 0])
    shares = 0.5 + np.array([-1, 1]) * min(3 / math.sqrt(len(few) + 1), 0.5)
    for angle in np.quantile(few, shares) + np.array([-4e-9, 4e-9]):
        beyond(angle, 0)
    found = []
    for excess in excesses:
        low = max(angle for angle in seen if seen[angle] > excess)
        high = min(angle for angle in seen if seen[angle] <= excess)
        found.append(optimize.brentq(beyond, low, high, (excess,), xtol=1e-8))
    return np.array(found)
