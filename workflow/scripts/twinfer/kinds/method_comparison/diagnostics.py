"""How the points scatter about the line, which decides what leads."""

import math

import numpy as np
from scipy import special, stats

from twinfer.kinds.method_comparison.facts import ALPHA, Scatter
from twinfer.kinds.method_comparison.settings import Settings
from twinfer.stats import normality
from twinfer.stats.outliers import count_outliers

_MOST_RANKED = 20_000
_NORMAL_AT_1_PERCENT = 1.035


def on_scales(differences: np.ndarray, x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    """As they are and, if every result is above 0, in percent of the pair's mean."""
    positive = min(x.min(), y.min()) > 0
    return {"difference": differences} | (
        {"percent": 200 * differences / (x + y)} if positive else {}
    )


def scatter(x: np.ndarray, y: np.ndarray, line: np.ndarray, settings: Settings) -> Scatter:
    """From the residuals of the Passing–Bablok `line`, which outliers hardly move."""
    residuals = y - line[0] - line[1] * x
    residuals[abs(residuals) < 1e-9 * np.ptp(y)] = 0
    scaled = on_scales(residuals, x, y)
    trends = {scale: _trend(x + y, abs(values)) for scale, values in scaled.items()}
    scale = min(trends, key=lambda scale: abs(trends[scale][0]))
    outliers = count_outliers(scaled[scale])
    suited = "deming" if scale == "difference" else "weighted_deming"
    method = "passing_bablok" if outliers or trends[scale][1] < ALPHA else suited
    differences = on_scales(y - x, x, y)[scale]
    ordered = np.sort(differences.round(9 - math.ceil(math.log10(abs(differences).max() or 1))))
    distance = np.ptp(ordered) and normality.anderson_darling(normality.unrounded(ordered))
    return Scatter(
        settings.method or method,
        scale,
        {scale: p for scale, (_, p) in trends.items()},
        outliers,
        _cusum(np.sign(residuals), x + line[1] * y),
        _trend(x + y, ordered[stats.rankdata(differences, "ordinal") - 1])[1],
        bool(distance <= _NORMAL_AT_1_PERCENT),
        (x.min(), x.max()),
    )


def _trend(along: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    some = slice(None, None, 1 + len(along) // _MOST_RANKED)
    return tuple(stats.spearmanr(along[some], values[some])) if np.ptp(values[some]) else (0, 1)


def _cusum(signs: np.ndarray, along: np.ndarray) -> float | None:
    """Passing and Bablok's test of whether points keep to one side of the line along a stretch."""
    above, below = (signs > 0).sum(), (signs < 0).sum()
    if min(above, below) < 4:
        return None
    scores = (signs > 0) * math.sqrt(below / above) - (signs < 0) * math.sqrt(above / below)
    sums = np.cumsum(np.bincount(np.unique(along, return_inverse=True)[1], scores))
    return float(special.kolmogorov(abs(sums).max() / math.sqrt((above + below) / 2 + 1)))
