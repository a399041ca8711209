"""Pools of neighbouring values, which let a large sample be resampled at a small one's cost."""

from collections.abc import Iterable

import numpy as np
import scipy  # It loads a submodule on first use, and drawing needs none.

_POOLS = 200
_SINGLE_EXTREMES = 25
_WIDEST_GAPS = 25


def pool_starts(ordered: np.ndarray, fine_near: Iterable[float] = ()) -> np.ndarray:
    """Where each pool starts among sorted values, of which the lowest may be −∞.

    Pools are equally wide in normal scores, so about 0.02% of the variance lies within them.
    Extremes stand alone, and no pool spans one of the widest gaps, such as that between 0 and 1 in
    a rare event. Pools are narrower around each share in `fine_near`, so that this quantile moves
    between resamples in steps of a fifth of its standard error.
    """
    n = len(ordered)
    rises = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    gaps = ordered[rises] - ordered[rises - 1]
    wide = rises[gaps > np.sort(np.r_[0, gaps])[-_WIDEST_GAPS:][0]]
    reach = -scipy.special.ndtri(1 / n)
    shares = [scipy.special.ndtr(np.linspace(-reach, reach, _POOLS))]
    shares += [p + np.sqrt(p * (1 - p) / n) * np.linspace(-4, 4, 41) for p in fine_near]
    extremes = np.arange(_SINGLE_EXTREMES)
    starts = np.r_[extremes, n - 1 - extremes, wide, n * np.concatenate(shares)]
    return np.unique(starts.round().clip(0, n - 1).astype(np.intp))


def pool(values: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each pool, along the last axis, and its size."""
    sizes = np.diff(starts, append=values.shape[-1])
    return np.add.reduceat(values, starts, axis=-1) / sizes, sizes
