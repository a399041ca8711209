"""Horn, Pesce and Copeland's (1998) biweight limits, for a batch of resamples at once."""

import numpy as np
from scipy import special

from twinfer.kinds.reference_interval.tally import Tally
from twinfer.resampling.totals import totals
from twinfer.stats.order_statistics import Ranked

_NARROW, _WIDE = 3.7, 205.6
_MAD_PER_SD = 0.6745
_MOST_STEPS = 200
# Within its reach, nothing that the biweight sums is a polynomial of a degree above 10.
_NODES = np.polynomial.chebyshev.chebpts1(11)
_TO_NODES = np.linalg.inv(np.vander(_NODES, increasing=True)).T


class Biweight:
    """Limits from counts of a tally's values.

    `rough` stops iterating sooner. That errs by under a hundredth of a standard error, which is
    enough for resamples.
    """

    def __init__(self, tally: Tally, shares: np.ndarray, *, rough: bool) -> None:
        self._shares = shares
        self._tolerance = 0.3 / np.sqrt(tally.n) if rough else 1e-10
        self._origin = tally.median
        distances = np.abs(tally.values - self._origin)
        self._unit = np.median(distances[distances > 0])
        self._values = np.clip((tally.values - self._origin) / self._unit, -1e9, 1e9)
        own = Ranked(self._values, tally.counts)
        self._own_distance = own.median_distance(own.quantile(0.5))[0]

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        """Of shape (shares, resamples). NaN if over half of the sample itself is one value."""
        ranked, sums = Ranked(self._values, counts), _Sums(self._values, counts)
        n, median = ranked.n, ranked.quantile(0.5)
        distance = ranked.median_distance(median)
        # Over half of a resample of rounded values may tie. Its scale is then small, but not 0.
        sd = np.where(distance == 0, self._own_distance / 2 or np.nan, distance) / _MAD_PER_SD
        narrow, wide = (np.sqrt(n) * sums.error(median, c * sd) for c in (_NARROW, _WIDE))
        centre = self._location(sums, median, sd)
        spread = np.hypot(wide, sums.error(centre, _NARROW * narrow))
        sizes, which = np.unique(n, return_inverse=True)
        t = special.stdtrit(sizes - 1, self._shares[:, None])[:, which]
        return self._origin + self._unit * (centre + t * spread)

    def _location(self, sums: "_Sums", start: np.ndarray, sd: np.ndarray) -> np.ndarray:
        centre = start.copy()
        moving: slice | np.ndarray = slice(None)
        for _ in range(_MOST_STEPS):
            step = _NARROW * sums.step(centre[moving], _NARROW * sd[moving], moving)
            centre[moving] += step * sd[moving]
            moving = np.arange(len(start))[moving][np.abs(step) > self._tolerance]
            if not len(moving):
                break
        return centre


class _Sums:
    """The biweight's sums over a batch of resamples.

    Most values are within every resample's reach. There a few nodes, with the weights of a
    quadrature rule, stand in for all of them exactly.
    """

    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        self._values, self._counts = values, counts
        self._low, self._high = -np.inf, np.inf

    def error(self, centre: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """The biweight standard error of a centre."""
        u, inside = self._scaled(centre, reach)
        linear = _dot(self._weights, inside)
        inside *= inside
        slope = 5 * _dot(self._weights, inside) - 4 * linear
        u *= inside
        u *= u
        return reach * np.sqrt(_dot(self._weights, u) / (slope * np.maximum(1, slope - 1)))

    def step(self, centre: np.ndarray, reach: np.ndarray, among: slice | np.ndarray) -> np.ndarray:
        """Newton's step, held to three times that of the reweighted mean, whose root it finds."""
        u, inside = self._scaled(centre, reach)
        weights = self._weights[:, among]
        linear = _dot(weights, inside)
        inside *= inside
        total = _dot(weights, inside)
        u *= inside
        return _dot(weights, u) / np.maximum(5 * total - 4 * linear, total / 3)

    def _scaled(self, centre: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's deviation as a share u of the reach, and 1 − u², or 0 beyond the reach."""
        low, high = np.fmax.reduce(centre - reach), np.fmin.reduce(centre + reach)
        if not (low <= self._low and self._high <= high):
            # Later centres and reaches differ a little, and should find the nodes still inside.
            self._condense(0.95 * low + 0.05 * high, 0.05 * low + 0.95 * high)
        u = self._points - centre
        u *= 1 / reach
        inside = u * u
        np.subtract(1, inside, out=inside)
        return u, inside.clip(0, 1, out=inside)

    def _condense(self, low: float, high: float) -> None:
        """Put nodes in place of the values from `low` to `high`, if that saves work."""
        first, end = self._values.searchsorted([low, high])
        points, self._weights = self._values, self._counts.T
        self._low, self._high = np.inf, -np.inf
        if min(end - first, len(self._counts)) > len(_NODES) and points[first] < points[end - 1]:
            self._low, self._high = points[first], points[end - 1]
            middle, half = (self._low + self._high) / 2, (self._high - self._low) / 2
            powers = np.vander((points[first:end] - middle) / half, len(_NODES), increasing=True)
            at_nodes = totals(_TO_NODES @ powers.T, self._counts[:, first:end])
            self._weights = np.vstack([self._weights[:first], at_nodes, self._weights[end:]])
            points = np.concatenate([points[:first], middle + half * _NODES, points[end:]])
        self._points, self._weights = points[:, None], np.ascontiguousarray(self._weights, float)


def _dot(weights: np.ndarray, terms: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", weights, terms)
