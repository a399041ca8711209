"""Order statistics of all sums of one value of `a` and one of `b`, without forming the sums."""

import math
from typing import NamedTuple

import numpy as np

_EASILY_SORTED = 2048


class _Cut(NamedTuple):
    """The sums up to a bound."""

    bound: float
    sums: int
    ends: np.ndarray
    """For each different value of `a`, how many different values of `b` they use."""


class PairwiseSums:
    def __init__(self, a: np.ndarray, b: np.ndarray, extra: np.ndarray | None = None) -> None:
        """`extra` holds further values, in rising order and within range, to rank with the sums."""
        self._a, self.a_counts = (part[::-1].copy() for part in np.unique(a, return_counts=True))
        self._b, self.b_counts = np.unique(b, return_counts=True)
        self._b_up_to = np.r_[0, self.b_counts.cumsum()]
        self._extra = np.empty(0) if extra is None else extra
        low, high = self._a[-1] + self._b[0], self._a[0] + self._b[-1]
        margin = (high - low) / 8 + 1e-14 * (np.abs(a).max() + np.abs(b).max()) or 1.0
        self._cuts = [self._cut(low - margin), self._cut(high + margin)]

    def at(self, rank: int) -> float:
        """Close in on the sum of this rank, from 1, until few enough are left to sort.

        SciPy's root finders take longer to import than a panel of outcomes takes to analyse.
        """
        low = max((cut for cut in self._cuts if cut.sums < rank), key=lambda cut: cut.bound)
        high = min((cut for cut in self._cuts if cut.sums >= rank), key=lambda cut: cut.bound)
        gaps = [math.inf] * 2
        while not self._few_between(low, high):
            gaps.append(high.sums - low.sums)
            # Interpolation keeps clear of the ends, so that both close in. If it stalls, halve.
            share = np.clip((rank - low.sums) / gaps[-1], 1e-3, 1 - 1e-3)
            share = 0.5 if gaps[-1] > gaps[-3] / 2 else share
            bound = low.bound + share * (high.bound - low.bound)
            if share == 0.5 and bound in (low.bound, high.bound):
                break
            self._cuts.append(cut := self._cut(bound))
            low, high = (cut, high) if cut.sums < rank else (low, cut)
        widths = high.ends - low.ends
        of_a = np.arange(len(widths)).repeat(widths)
        of_b = np.arange(len(of_a)) + (high.ends - widths.cumsum())[of_a]
        extra = self._extra[slice(*self._extra.searchsorted([low.bound, high.bound], "right"))]
        values = np.r_[self._a[of_a] + self._b[of_b], extra]
        times = np.r_[self.a_counts[of_a] * self.b_counts[of_b], np.ones(len(extra), int)]
        order = values.argsort()
        return float(values[order[times[order].cumsum().searchsorted(rank - low.sums)]])

    def _cut(self, bound: float) -> _Cut:
        ends = self._b.searchsorted(bound - self._a, "right")
        sums = self.a_counts @ self._b_up_to[ends] + self._extra.searchsorted(bound, "right")
        return _Cut(bound, int(sums), ends.astype(np.int32))

    def _few_between(self, low: _Cut, high: _Cut) -> bool:
        # Among rounded values, one sum can come from every value of the shorter list.
        return (high.ends - low.ends).sum() <= min(len(self._a), len(self._b)) + _EASILY_SORTED
