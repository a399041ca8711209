"""Routine results as a few dozen counts, so that a fit's cost is free of their number."""

from dataclasses import dataclass

import numpy as np

from twinfer.kinds.reference_interval.routine.criteria import MOST_BINS, MOST_WEIGHT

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
        floor = limits[-1 - rare] if len(limits) > rare else -np.inf
        if len(limits) and not np.isfinite(floor) and limits[0] <= values.min():
            floor = limits[0]
        known = values[~censored | (values <= floor)]
        levels, sizes = np.unique(np.maximum(known, floor), return_counts=True)
        below = sizes.cumsum()
        cuts = _cuts(levels, below / below[-1], _heaps(levels, sizes))
        edges = (levels[cuts] + levels[cuts + 1]) / 2
        return cls(edges, np.diff(np.r_[0, below[cuts], below[-1]]), floor)

    @property
    def weight(self) -> float:
        """How many results it counts for. No real population is exactly of any family."""
        return 1 / (1 / self.counts.sum() + 1 / MOST_WEIGHT)


def _heaps(levels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The levels as the coarser of two analysers, or people, would have recorded them."""
    low, high = levels[np.searchsorted(sizes.cumsum(), sizes.sum() * np.array([0.1, 0.9]))]
    for step in 10 ** (np.floor(np.log10((high - low) / 3)) - np.arange(3)) if low < high else ():
        on_step = np.abs(levels / step - np.round(levels / step)) < 1e-6
        inner = (levels > low) & (levels < high)
        # A tenth of finely recorded results end in 0, and a few more by chance.
        heaped = sizes[inner & on_step].sum() > 0.15 * sizes[inner].sum() + np.sqrt(sizes.sum())
        if heaped and on_step[inner].mean() < 0.5:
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
    low, middle, high = np.interp(np.linspace(shares[0], shares[-1], 5)[1:4], shares, places)
    along = np.arcsinh(2 * (places - middle) / (high - low))
    along = (along - along[0]) / np.ptp(along) + np.arcsin(2 * shares - 1) / np.pi * 2
    wanted = np.linspace(along[0], along[-1], MOST_BINS - 1)
    return allowed[np.unique(np.searchsorted(along, wanted))]
