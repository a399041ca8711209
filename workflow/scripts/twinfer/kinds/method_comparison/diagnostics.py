"""How the points scatter about the line, which decides what leads."""

import math

import numpy as np
from scipy import special

from twinfer.kinds.method_comparison.facts import ALPHA, Scatter
from twinfer.kinds.method_comparison.settings import Settings
from twinfer.stats import normality
from twinfer.stats.outliers import find_outliers
from twinfer.stats.trend import sampled_rows, trend

_NORMAL_AT_1_PERCENT = 1.035


def on_scales(differences: np.ndarray, x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    """As they are and, if every result is above 0, in percent of the pair's mean."""
    positive = min(x.min(), y.min()) > 0
    percent = {"percent": 200 * differences / (x + y)} if positive else {}
    return {"difference": differences} | percent


def scatter(x: np.ndarray, y: np.ndarray, line: np.ndarray, settings: Settings) -> Scatter:
    """From the residuals of the Passing–Bablok `line`, which outliers hardly move."""
    residuals = y - line[0] - line[1] * x
    residuals[abs(residuals) < 1e-9 * np.ptp(y)] = 0
    scaled = on_scales(residuals, x, y)
    if "percent" in scaled:
        scaled["percent"] = _relative(residuals, x + y)
    trends = {scale: trend(x + y, abs(values)) for scale, values in scaled.items()}
    # Over a range as narrow as sodium's, chance would choose between the scales.
    narrow = np.ptp(x + y) < (x + y).min() / 2
    scale = "difference" if narrow else min(trends, key=lambda scale: abs(trends[scale][0]))
    outliers = find_outliers(_evened(residuals, abs(x + y))).tolist()
    suited = "deming" if scale == "difference" else "weighted_deming"
    method = "passing_bablok" if outliers or trends[scale][1] < ALPHA else suited
    differences = on_scales(y - x, x, y)[scale]
    differences = differences.round(9 - math.ceil(math.log10(abs(differences).max() or 1)))
    ordered = np.sort(differences)
    distance = np.ptp(ordered) and normality.anderson_darling(normality.unrounded(ordered))
    return Scatter(
        settings.method or method,
        scale,
        {scale: p for scale, (_, p) in trends.items()},
        outliers,
        cusum(np.sign(residuals), x + line[1] * y),
        trend(x + y, differences)[1],
        bool(distance <= _NORMAL_AT_1_PERCENT),
        (x.min(), x.max()),
    )


def _relative(residuals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """With the intercept refitted, since its error would swamp the lowest samples' residuals."""
    intercept = np.quantile(residuals, 0.5, weights=1 / sizes, method="inverted_cdf")
    return (residuals - intercept) / sizes


def _evened(residuals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Over an SD that is constant up to a knee and proportional above it, as most assays' is."""
    some = sampled_rows(len(sizes))

    def uneven(knee: float) -> float:
        own = _relative(residuals[some], np.hypot(sizes[some], knee))
        return abs(trend(sizes[some], abs(own))[0])

    given = sizes[sizes > 0]
    knee = min(np.geomspace(given.min() / 4, given.max() * 4, 12), key=uneven)
    return _relative(residuals, np.hypot(sizes, knee))


def cusum(signs: np.ndarray, along: np.ndarray) -> float | None:
    """Passing and Bablok's test of whether points keep to one side of the line along a stretch.

    They scale the sums by √(n/2 + 1), which at 1% rejects up to 6% of straight lines over a wide
    range. 0.8 √n, with Siegmund's allowance for the sums' steps, holds the level in simulations.
    """
    above, below = (signs > 0).sum(), (signs < 0).sum()
    if min(above, below) < 4:
        return None
    scores = (signs > 0) * math.sqrt(below / above) - (signs < 0) * math.sqrt(above / below)
    sums = np.cumsum(np.bincount(np.unique(along, return_inverse=True)[1], scores))
    # A line that ties hold in place follows the other points less, so their sums stray further.
    scale = math.sqrt(min(0.64 * len(signs), above + below))
    return float(special.kolmogorov((abs(sums).max() + 0.58) / scale))
