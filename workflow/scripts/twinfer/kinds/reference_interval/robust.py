"""Horn, Pesce and Copeland's (1998) biweight limits, for a batch of resamples at once.

statsmodels' biweight takes one sample at a time and no counts, and is scaled differently.
"""

import numpy as np
from scipy import special

from twinfer.kinds.reference_interval.tally import Tally
from twinfer.resampling.engine import default_batch
from twinfer.stats.order_statistics import Ranked

_NARROW, _WIDE = 3.7, 205.6
_MAD_PER_SD = 0.6745
_MOST_STEPS = 200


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
        ranked = Ranked(self._values, counts)
        n, median = ranked.n, ranked.quantile(0.5)
        distance = ranked.median_distance(median)
        # Over half of a resample of rounded values may tie. Its scale is then small, but not 0.
        sd = np.where(distance == 0, self._own_distance / 2 or np.nan, distance) / _MAD_PER_SD
        parts = np.array_split(
            np.arange(len(n)), -(-len(n) // default_batch(2 * len(self._values)))
        )
        centre, spread = np.hstack([self._fit(counts[p], n[p], median[p], sd[p]) for p in parts])
        sizes, which = np.unique(n, return_inverse=True)
        t = special.stdtrit(sizes - 1, self._shares[:, None])[:, which]
        return self._origin + self._unit * (centre + t * spread)

    def _fit(
        self, counts: np.ndarray, n: np.ndarray, median: np.ndarray, sd: np.ndarray
    ) -> np.ndarray:
        counts, centre = counts.astype(float), median.copy()
        narrow, wide = (np.sqrt(n) * self._error(counts, median, c * sd) for c in (_NARROW, _WIDE))
        moving = np.arange(len(n))
        for _ in range(_MOST_STEPS):
            pull, total, slope = self._sums(counts[moving], centre[moving], _NARROW * sd[moving])
            # Newton's step, held to three times that of the reweighted mean, whose root it finds.
            step = _NARROW * np.vecdot(counts[moving], pull) / np.maximum(slope, total / 3)
            centre[moving] += step * sd[moving]
            if not len(moving := moving[np.abs(step) > self._tolerance]):
                break
        return np.array([centre, np.hypot(wide, self._error(counts, centre, _NARROW * narrow))])

    def _error(self, counts: np.ndarray, centre: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """The biweight standard error of a centre."""
        pull, _, slope = self._sums(counts, centre, reach)
        return reach * np.sqrt(np.vecdot(counts, pull * pull) / (slope * np.maximum(1, slope - 1)))

    def _sums(
        self, counts: np.ndarray, centre: np.ndarray, reach: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each value's pull on the centre, and the sums of weights and of the pulls' slopes."""
        u = (self._values - centre[:, None]) * (1 / reach)[:, None]
        inside = np.maximum(1 - u * u, 0)
        weights = inside * inside
        total = np.vecdot(counts, weights)
        return u * weights, total, 5 * total - 4 * np.vecdot(counts, inside)
