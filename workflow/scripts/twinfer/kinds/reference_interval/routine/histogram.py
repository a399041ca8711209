"""Routine results as a few dozen counts, so that a fit's cost is free of their number."""

from dataclasses import dataclass

import numpy as np

MOST_BINS = 60
_END_SHARE = 0.002
_RARE_LIMIT_SHARE = 0.005


@dataclass(frozen=True)
class Histogram:
    edges: np.ndarray
    """Halfway between recorded values, so that rounding moves no result across one."""
    counts: np.ndarray
    """One more than the edges: the first and the last bin are open."""
    detection_limit: float
    """−∞ if there is none. Results up to it are all in the first bin."""

    @classmethod
    def of(cls, values: np.ndarray, censored: np.ndarray) -> "Histogram":
        """Where `censored`, a result is only known to be below its value."""
        limits, rare = np.sort(values[censored]), int(_RARE_LIMIT_SHARE * len(values))
        # One diluted sample's "<100" must not hide everyone else's result.
        floor = limits[max(len(limits) - 1 - rare, 0)] if len(limits) > rare else -np.inf
        known = values[~censored | (values <= floor)]
        if len(limits) <= rare:
            known = np.r_[known, limits[limits <= known.min()]]
        levels, sizes = np.unique(np.maximum(known, floor), return_counts=True)
        below = sizes.cumsum()
        cuts = _cuts(levels, below / below[-1], _heaps(levels, sizes))
        edges = (levels[cuts] + levels[cuts + 1]) / 2
        return cls(edges, np.diff(np.r_[0, below[cuts], below[-1]]), floor)

    def quantile(self, shares: np.ndarray) -> np.ndarray:
        return np.interp(shares, self.counts.cumsum()[:-1] / self.counts.sum(), self.edges)


def _heaps(levels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The levels as the coarser of two analysers, or people, would have recorded them."""
    low, high = levels[np.searchsorted(sizes.cumsum(), sizes.sum() * np.array([0.1, 0.9]))]
    if low < high:
        for step in 10 ** (np.floor(np.log10((high - low) / 4)) - np.arange(3)):
            on_step = np.abs(levels / step - np.round(levels / step)) < 1e-6
            if sizes[1:][on_step[1:]].sum() > 0.25 * sizes[1:].sum() > 0:
                if on_step.mean() < 0.5 and np.median(np.diff(levels)) < step / 4:
                    return np.floor(levels / step + 0.5 - 1e-6)
    return levels


def _cuts(levels: np.ndarray, shares: np.ndarray, heaps: np.ndarray) -> np.ndarray:
    """The levels that end a bin: narrow bins where results are dense, and some in each tail."""
    allowed = np.flatnonzero(np.diff(heaps))
    if len(allowed) < 2:
        return allowed
    inner = np.searchsorted(shares[allowed], [_END_SHARE, 1 - _END_SHARE])
    allowed = allowed[inner[0] : inner[1] + 1]
    if len(allowed) < 2:
        return allowed
    places, shares = levels[allowed], shares[allowed]
    low, middle, high = np.interp(np.linspace(*shares[[0, -1]], 5)[1:4], shares, places)
    along = np.arcsinh(2 * (places - middle) / (high - low))
    along = (along - along[0]) / np.ptp(along) + np.arcsin(2 * shares - 1) / np.pi * 2
    wanted = np.linspace(along[0], along[-1], MOST_BINS - 1)
    return allowed[np.unique(np.searchsorted(along, wanted))]
