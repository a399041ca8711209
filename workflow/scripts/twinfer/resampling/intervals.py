"""Intervals from the resampled values of a statistic (Davison and Hinkley 1997, chapter 5).

SciPy's `bootstrap` takes no counts, and for BCa it recomputes the statistic without each row.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from twinfer.stats.order_statistics import at_position


@dataclass(frozen=True)
class Bounds:
    lower: float = math.nan
    upper: float = math.nan
    note: str = ""
    """Why a bound is missing, or how it departs from the method's definition."""

    @property
    def width(self) -> float:
        return self.upper - self.lower


def acceleration(influence: np.ndarray, sizes: np.ndarray | float = 1.0) -> float:
    """BCa's acceleration, from centred influence values that each stand for `sizes` units."""
    if not (largest := np.abs(influence).max()):
        return 0.0
    scaled = influence / largest
    squares = sizes * scaled * scaled
    return float(squares @ scaled / (6 * squares.sum() ** 1.5))


class Distribution:
    """The values of a statistic in the resamples where it exists."""

    def __init__(self, estimate: float, replicates: np.ndarray, confidence: float) -> None:
        self.estimate = estimate
        self.ordered = np.sort(replicates[~np.isnan(replicates)])
        self._tails = np.array([1 - confidence, 1 + confidence]) / 2

    @property
    def std_error(self) -> float:
        ends = self.ordered[[0, -1]]
        if not np.isfinite(ends).all():
            return math.nan
        return float((self.ordered - ends[0]).std(ddof=1))

    @property
    def bias(self) -> float:
        return float((self.ordered - self.estimate).mean())

    def normal(self) -> Bounds:
        return Bounds(*(self.estimate - self.bias + self.std_error * special.ndtri(self._tails)))

    def basic(self) -> Bounds:
        return Bounds(*(2 * self.estimate - self._quantiles(self._tails)[::-1]))

    def percentile(self) -> Bounds:
        return Bounds(*self._quantiles(self._tails))

    def bca(self, acceleration: float, step: float = 0.0) -> Bounds:
        """Efron's (1987) interval, which ties must leave neither empty nor of zero width.

        `step` is the unit to which the data were rounded.
        """
        with np.errstate(invalid="ignore", divide="ignore"):
            bias = special.ndtri(self._share_below())
            shifted = bias + special.ndtri(self._tails)
            stretch = 1 - acceleration * shifted
            levels = special.ndtr(bias + shifted / stretch)
        if math.isfinite(bias) and (stretch > 0).all():
            lower, upper = self._quantiles(levels)
            if _apart(lower, upper):
                beyond = min(levels[0], 1 - levels[1]) * (len(self.ordered) + 1) < 1
                note = "A bound is the most extreme resample." if beyond else ""
                return Bounds(lower, upper, note)
        lower, upper = self._quantiles(self._tails)
        if _apart(lower, upper) or not step:
            return Bounds(lower, upper, "BCa is degenerate here; this is the percentile interval.")
        note = "Resamples tie at one value; the bounds are half a rounding step either side of it."
        return Bounds(lower - step / 2, upper + step / 2, note)

    def _quantiles(self, levels: np.ndarray) -> np.ndarray:
        return at_position(self.ordered, levels * (len(self.ordered) + 1))

    def _share_below(self) -> float:
        """Ties count half: otherwise rounding alone would look like bias."""
        noise = 1e-14 * abs(self.estimate)
        below = np.searchsorted(self.ordered, self.estimate - noise, "left")
        up_to = np.searchsorted(self.ordered, self.estimate + noise, "right")
        return float((below + up_to) / 2 / len(self.ordered))


def _apart(lower: float, upper: float) -> bool:
    return not math.isclose(lower, upper, rel_tol=1e-14)
