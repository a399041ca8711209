"""Who is at risk at each event, and Cox's partial likelihood with Efron's ties.

statsmodels' `PHReg` loops over the event times in Python, one point at a time. Here every sum over
a risk set is one running total, taken backwards through time, for many points at once.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from twinfer.regression.likelihood.function import Expansion, Part

_BLOCK_CELLS = 2**18


@dataclass(frozen=True)
class RiskSets:
    """A risk set for each event. The j-th of d tied events counts those d with weight 1 − j/d.

    Each stratum opens with a slot of its own, at which the total of the one before has returned
    to its rounding error. That is taken off, so that no stratum costs another its digits.
    """

    changes: sparse.csr_array
    """Rows by slots: 1 where a row joins the running total, and −1 where it leaves."""
    reads: sparse.csr_array
    """Events by slots."""
    events: np.ndarray
    """The row of each event."""
    ties: np.ndarray
    """The number of events at each time in each stratum."""

    @classmethod
    def of(
        cls, entry: np.ndarray, exit: np.ndarray, is_event: np.ndarray, strata: np.ndarray
    ) -> "RiskSets":
        """A row is at risk after `entry` and up to `exit`: ranks of times, or −1 from the start."""
        span = 2 * (int(exit.max()) + 2)
        ends = (strata.astype(np.int64) + 1) * span
        joins, leaves = ends - 2 * exit - 2 + is_event, ends - 2 * entry - 2
        events = np.flatnonzero(is_event)
        events = events[np.argsort(joins[events])]
        keys = joins[events]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        ties = np.diff(firsts, append=len(keys))
        openings = np.arange(strata.max() + 1, dtype=np.int64) * span
        slots = np.sort(np.concatenate([keys[firsts], keys[firsts[ties > 1]] - 1, openings]))
        gone = (np.arange(len(keys)) - np.repeat(firsts, ties)) / np.repeat(ties, ties)
        at, opening = np.searchsorted(slots, keys), np.searchsorted(slots, keys // span * span)
        joins, leaves = np.searchsorted(slots, joins), np.searchsorted(slots, leaves)
        seen = 1.0 * (joins < leaves)
        return cls(
            _matrix(len(slots), (joins, seen), (leaves, -seen * (leaves < len(slots)))),
            _matrix(len(slots), (opening, -1.0 * (opening > 0)), (at - 1, gone), (at, 1 - gone)),
            events,
            ties,
        )

    def merged(self, index: np.ndarray) -> "RiskSets":
        """With the rows that share an `index` as one."""
        members = _matrix(index.max() + 1, (index, np.ones(len(index))))
        return replace(self, changes=(members.T @ self.changes).tocsr(), events=index[self.events])

    def sums(self, values: np.ndarray) -> np.ndarray:
        """From values by row, to their sum over each event's risk set."""
        totals = self.changes.T @ values
        return self.reads @ np.cumsum(totals, axis=0, out=totals)

    def shares(self, values: np.ndarray) -> np.ndarray:
        """From values by event, to their sum over the risk sets that each row is in."""
        totals = self.reads.T @ values
        np.cumsum(totals[::-1], axis=0, out=totals[::-1])
        return self.changes @ totals


def _matrix(width: int, *entries: tuple[np.ndarray, np.ndarray]) -> sparse.csr_array:
    """Each entry gives every row a column and a value."""
    size, each = len(entries[0][0]), len(entries)
    columns, values = np.empty((size, each), np.int32), np.empty((size, each))
    for at, entry in enumerate(entries):
        columns[:, at], values[:, at] = entry
    starts = np.arange(0, size * each + 1, each, dtype=np.int32)
    matrix = sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=(size, width))
    matrix.eliminate_zeros()
    return matrix


def _products(rows: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """In pieces that fit in the processor's cache."""
    if weights is None:
        return rows.T @ rows
    step = max(_BLOCK_CELLS // 8 // rows.shape[1], 256)
    pieces = (slice(at, at + step) for at in range(0, len(rows), step))
    return np.sum([(rows[own].T * weights[own]) @ rows[own] for own in pieces], axis=0)


class Risks:
    """The rows' relative hazards at one point, and moments over each risk set under them."""

    def __init__(self, rows: np.ndarray, sets: RiskSets, point: np.ndarray) -> None:
        self.rows, self.sets = rows, sets
        self.logs = rows @ point
        self.logs -= self.logs.max()
        self.hazards = np.exp(self.logs)
        self.totals = sets.sums(self.hazards)
        # A total lost to underflow must not pass for a perfect fit.
        self.totals[self.totals <= 0] = np.nan

    def mean(self, values: np.ndarray) -> np.ndarray:
        """By event, of a matrix with a row for each row."""
        means = np.empty((len(self.totals), values.shape[1]), order="F")
        # Column by column is twice as quick as all at once. The intercept's needs no work.
        for column, mean in zip(values.T, means.T, strict=True):
            if column[0] == column[-1] and not np.ptp(column):
                mean[:] = column[0]
            else:
                np.divide(self.sets.sums(column * self.hazards), self.totals, out=mean)
        return means

    @cached_property
    def means(self) -> np.ndarray:
        return self.mean(self.rows)

    @cached_property
    def expected(self) -> np.ndarray:
        """Each row's expected events."""
        return self.hazards * self.sets.shares(1 / self.totals)

    def weighted(self, values: np.ndarray) -> np.ndarray:
        """The same, for each column of a matrix with a row for each event."""
        return self.hazards[:, None] * self.sets.shares(values / self.totals[:, None])

    def information(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The sum of the risk sets' covariances, with a weight for each if wanted."""
        expected = self.expected if weights is None else self.weighted(weights[:, None])[:, 0]
        return _products(self.rows, expected) - _products(self.means, weights)

    def schoenfeld(self, weights: np.ndarray) -> np.ndarray:
        """Sums of Schoenfeld's residuals, for each row of weights. Tied events must weigh alike."""
        return weights @ self.rows[self.sets.events] - weights @ self.means

    def scores(self) -> np.ndarray:
        """Each row's part in the gradient."""
        events, ties = self.sets.events, self.sets.ties
        shared = np.add.reduceat(self.means, np.cumsum(ties) - ties) / ties[:, None]
        scores = self.weighted(self.means) - self.expected[:, None] * self.rows
        scores[events] += self.rows[events] - np.repeat(shared, ties, axis=0)
        return scores


@dataclass(frozen=True)
class PartialLikelihood(Part):
    """`counts` are each row's events."""

    sets: RiskSets = field(kw_only=True)

    @cached_property
    def _observed(self) -> np.ndarray:
        return self.counts @ self.rows

    def values(self, points: np.ndarray) -> np.ndarray:
        values, step = points @ self._observed, max(_BLOCK_CELLS // max(self.sets.changes.shape), 1)
        for at in range(0, len(points), step):
            logs = self.rows @ points[at : at + step].T
            logs -= (top := logs.max(axis=0))
            totals = np.log(self.sets.sums(np.exp(logs, out=logs)))
            values[at : at + step] -= totals.sum(axis=0) + len(totals) * top
        return np.where(np.isfinite(values), values, np.nan)

    def _slope(self, risks: Risks) -> tuple[float, np.ndarray]:
        value = self.counts @ risks.logs - np.log(risks.totals).sum()
        return value, self._observed - risks.expected @ self.rows

    def slopes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = (self._slope(Risks(self.rows, self.sets, point)) for point in points)
        values, gradients = zip(*found, strict=True)
        return np.array(values), np.array(gradients)

    @cached_property
    def _at_zero(self) -> Expansion:
        return self._expand(np.zeros(self.rows.shape[1]))

    def expansion(self, point: np.ndarray) -> Expansion:
        return self._expand(point) if point.any() else self._at_zero

    def _expand(self, point: np.ndarray) -> Expansion:
        risks = Risks(self.rows, self.sets, point)
        return *self._slope(risks), risks.information()

    def penalty(self, point: np.ndarray, whiten: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Half the risk sets' third central moments, contracted with the covariance."""
        risks, rows = Risks(self.rows, self.sets, point), self.rows @ whiten
        squares, centres = np.square(rows).sum(axis=1), risks.means @ whiten
        by_row = squares * risks.expected - 2 * (rows * risks.weighted(centres)).sum(axis=1)
        by_event = 2 * np.square(centres).sum(axis=1) - risks.mean(squares[:, None])[:, 0]
        return (by_row @ self.rows + by_event @ risks.means) / 2, np.zeros((len(point),) * 2)

    def reach(self, step: np.ndarray) -> float:
        """Only differences between rows count."""
        return float(np.ptp(self.rows @ step))
