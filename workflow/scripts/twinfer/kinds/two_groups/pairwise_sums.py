"""Order statistics of all sums of one value of `a` and one of `b`, without forming the sums."""

from typing import NamedTuple

import numpy as np
from scipy import optimize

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
        self._cuts: dict[float, _Cut] = {}
        for bound in (low - margin, high + margin):
            self._cut(bound)

    def at(self, rank: int) -> float:
        """Close in on the sum of this rank, from 1, until few enough are left to sort."""

        # SciPy keeps a function until garbage is next collected, so this must not hold the cuts.
        def excess(bound: float, own: PairwiseSums) -> float:
            found = own._cut(bound).sums
            return 0.0 if own._few_between(*own._around(rank)) else found - rank + 0.5

        low, high = self._around(rank)
        optimize.brentq(excess, low.bound, high.bound, (self,), xtol=1e-300, maxiter=5000)
        low, high = self._around(rank)
        widths = high.ends - low.ends
        of_a = np.arange(len(widths)).repeat(widths)
        of_b = np.arange(len(of_a)) + (high.ends - widths.cumsum())[of_a]
        extra = self._extra[slice(*self._extra.searchsorted([low.bound, high.bound], "right"))]
        values = np.r_[self._a[of_a] + self._b[of_b], extra]
        times = np.r_[self.a_counts[of_a] * self.b_counts[of_b], np.ones(len(extra), int)]
        order = values.argsort()
        return float(values[order[times[order].cumsum().searchsorted(rank - low.sums)]])

    def _cut(self, bound: float) -> _Cut:
        if bound not in self._cuts:
            ends = self._b.searchsorted(bound - self._a, "right")
            sums = self.a_counts @ self._b_up_to[ends] + self._extra.searchsorted(bound, "right")
            self._cuts[bound] = _Cut(bound, int(sums), ends.astype(np.int32))
        return self._cuts[bound]

    def _around(self, rank: int) -> tuple[_Cut, _Cut]:
        """The nearest cuts so far on either side."""
        cuts = self._cuts.values()
        return max(c for c in cuts if c.sums < rank), min(c for c in cuts if c.sums >= rank)

    def _few_between(self, low: _Cut, high: _Cut) -> bool:
        # Among rounded values, one sum can come from every value of the shorter list.
        return (high.ends - low.ends).sum() <= min(len(self._a), len(self._b)) + _EASILY_SORTED
