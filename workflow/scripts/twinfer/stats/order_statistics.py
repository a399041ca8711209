"""Order statistics: a quantile's interval, and those of resamples without a sort for each."""

import math
from collections.abc import Callable

import numpy as np
import scipy  # It loads a submodule on first use, and histograms need none.
from numpy.typing import ArrayLike


def interpolate(at_rank: Callable[[np.ndarray], np.ndarray], position: ArrayLike) -> np.ndarray:
    """The value at a fractional rank, counted from 1. Values may be infinite."""
    # 0.025 × 40 is rank 1, though not in floating point.
    position = np.round(np.asarray(position, dtype=float), 8)
    below = np.floor(position)
    low, share = at_rank(below.astype(np.intp)), position - below
    high = at_rank(np.ceil(position).astype(np.intp)) if share.any() else low
    with np.errstate(invalid="ignore"):
        return np.where(low == high, low, (1 - share) * low + share * high)


def at_position(ordered: np.ndarray, position: ArrayLike) -> np.ndarray:
    """Values at fractional ranks along the last axis, or the extremes for ranks beyond them."""
    return interpolate(lambda rank: ordered.take(rank - 1, axis=-1, mode="clip"), position)


def fewest_for_interval(p: float, confidence: float) -> int:
    """In fewer values, even the most extreme is too often on the near side of the quantile."""
    return math.floor(math.log((1 - confidence) / 2) / math.log(max(p, 1 - p))) + 1


def bounding_ranks(n: float, p: float, confidence: float, *, whole: bool = True) -> np.ndarray:
    """The ranks that bound a quantile of any distribution. 0 and n + 1 stand for no bound.

    Whole ranks cover at least as stated. Fractional ones cover as stated, if no values tie
    (Hutson 1999).
    """
    shares, tail = np.array([p, 1 - p]), (1 - confidence) / 2
    from_end = np.where((1 - shares) ** n > tail, 0, 1 + scipy.special.bdtrik(tail, n, shares))
    low, high = np.floor(from_end + 1e-9) if whole else from_end
    return np.array([low, n + 1 - high])


class Ranked:
    """A batch of resamples, given as counts of sorted values."""

    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        self._values, width = values, len(values)
        narrow = counts.size * float(counts.max()) < 2**31
        # Before each value of each resample, how many have been counted in the whole batch.
        self._running: np.ndarray = np.empty(counts.size + 1, np.int32 if narrow else np.int64)
        self._running[0], self._running[1:] = 0, counts.ravel()
        np.add.accumulate(self._running, out=self._running, dtype=self._running.dtype)
        self._before = self._running[:-1:width].copy()
        self.n = (self._running[width::width] - self._before).astype(np.intp)

    def at(self, position: ArrayLike) -> np.ndarray:
        """Values at fractional ranks, whose last axis runs over the resamples."""
        found = interpolate(self._at_rank, np.minimum(np.maximum(position, 1), self.n))
        return np.where(self.n > 0, found, np.nan)

    def quantile(self, p: ArrayLike) -> np.ndarray:
        """R's default quantile, type 7."""
        return self.at(1 + (self.n - 1) * np.asarray(p))

    def median_distance(self, centre: np.ndarray) -> np.ndarray:
        """The values nearest a centre are neighbours, so bisect for how many of them hold half."""
        width = len(self._values)
        # Resamples share a few centres, and each of those has one order of nearness.
        centres, which = np.unique(centre, return_inverse=True)
        distances = np.abs(self._values - centres[:, None])
        nearest = distances.argsort(axis=1, kind="stable")
        above = self._values.searchsorted(centres)[:, None]
        lowest = above - (nearest < above).cumsum(axis=1)
        row, own = which * width, np.arange(len(centre)) * width
        ranks = np.array([(self.n + 1) // 2, self.n // 2 + 1])
        too_few, undecided = np.zeros_like(ranks), width
        while undecided > 1:
            step = undecided // 2
            tried = too_few + step
            start = lowest.take(row - 1 + tried) + own
            held = self._running.take(start + tried) - self._running.take(start)
            too_few += step * (held < ranks)
            undecided -= step
        return distances.take(row + nearest.take(row + too_few)).mean(axis=0)

    def _at_rank(self, rank: np.ndarray) -> np.ndarray:
        sought = (self._before + rank).astype(self._running.dtype)
        return self._values[self._running[1:].searchsorted(sought) % len(self._values)]


def resampled_at(
    ordered: np.ndarray, positions: np.ndarray, resamples: int, rng: np.random.Generator
) -> np.ndarray:
    """Values at fractional ranks of ordinary resamples, of shape (positions, resamples).

    A resample's k-th value is the sample's at the k-th of n uniform draws, and the gaps between
    uniform order statistics are gamma variables. So this is exact, and its cost is free of n.
    """
    n = len(ordered)
    positions = positions.clip(1, n)
    ranks = np.unique([np.floor(positions), np.ceil(positions)])
    gaps = np.diff(ranks, prepend=0, append=n + 1)
    running = rng.standard_gamma(gaps[:, None], (len(gaps), resamples)).cumsum(axis=0)
    values = ordered.take((n * running[:-1] / running[-1]).astype(np.intp), mode="clip")
    return interpolate(lambda rank: values[np.searchsorted(ranks, rank[:, 0])], positions[:, None])


def recording_step(ordered: np.ndarray) -> float:
    """The smallest gap between different values, which for rounded ones is the rounding step."""
    finite = ordered[np.isfinite(ordered)]
    gaps = np.diff(finite)
    gaps = gaps[gaps > 1e-12 * np.abs(finite[1:])]
    return float(gaps.min()) if len(gaps) else 0.0
