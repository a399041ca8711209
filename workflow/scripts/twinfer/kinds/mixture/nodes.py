"""A sample of any size as a few hundred weighted values, so that fitting costs the same."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twinfer.kinds.mixture.ties import Distinct

_MOST_EXACT = 300


@dataclass(frozen=True)
class Nodes:
    """Rising values, as (x − origin) / unit, each standing for `counts` rows over `widths`."""

    values: np.ndarray
    counts: np.ndarray
    widths: np.ndarray
    origin: float
    unit: float

    @cached_property
    def n(self) -> int:
        return round(self.counts.sum())

    def in_unit(self, standardised: np.ndarray) -> np.ndarray:
        """Back on the scale analysed."""
        return self.origin + self.unit * standardised

    def moment(self, order: int) -> float:
        """The third is the skewness, and the fourth the kurtosis."""
        offsets, shares = self.values - self.values @ self.counts / self.n, self.counts / self.n
        return float(offsets**order @ shares / (offsets**2 @ shares) ** (order / 2))

    @property
    def tail_factor(self) -> float:
        """How much long tails widen the SD's standard error."""
        return max(1.0, (self.moment(4) - 1) / 2) ** 0.5


def condense(distinct: Distinct) -> Nodes:
    """Leave out piles, standardise, and bin the values if there are many."""
    kept = ~distinct.piled
    values, counts, widths = distinct.values[kept], distinct.counts[kept], distinct.widths[kept]
    origin = float(values[np.searchsorted(np.cumsum(counts), counts.sum() / 2)])
    unit = float(np.average(np.abs(values - origin), weights=counts))
    parts = (values - origin) / unit, counts.astype(float), widths / unit
    values, counts, widths = parts if len(values) <= _MOST_EXACT else _quadrature(*parts)
    return Nodes(values, counts, widths, origin, unit)


def _bin_starts(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Bins that are narrow by rank, in both tails and by value, and that span no wide gap."""
    ranks = np.cumsum(counts)
    tail = np.geomspace(1, ranks[-1] / 48, 14)
    by_rank = np.concatenate([np.linspace(0, ranks[-1], 48), tail, ranks[-1] - tail])
    starts = [
        np.searchsorted(ranks, by_rank, side="right"),
        np.searchsorted(values, np.linspace(values[0], values[-1], 40)),
        np.argpartition(np.diff(values), -12)[-12:] + 1,
    ]
    return np.unique(np.minimum(np.concatenate(starts), len(values) - 1))


def _quadrature(
    values: np.ndarray, counts: np.ndarray, widths: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two nodes a bin, which keep its count and first three moments (a Gauss rule).

    So sums of a cubic over the rows are exact, and a log density is nearly cubic within a bin.
    """
    starts = _bin_starts(values, counts)
    sizes = np.diff(starts, append=len(values))
    totals = np.add.reduceat(counts, starts)

    def average(series: np.ndarray) -> np.ndarray:
        return np.add.reduceat(counts * series, starts) / totals

    means = average(values)
    offsets = values - np.repeat(means, sizes)
    variances = np.where(sizes > 1, average(offsets * offsets), 0)
    lean = average(offsets * offsets * offsets) / np.where(sizes > 1, 2 * variances, np.inf)
    reach = np.sqrt(variances + lean * lean)
    upper_share = 0.5 - lean / np.where(sizes > 1, 2 * reach, np.inf)
    # A node that stands for several values is itself a tie, which no component may collapse onto.
    spans = np.maximum(average(widths), 2 * reach * (sizes > 2))
    nodes = np.column_stack([means + lean - reach, means + lean + reach]).ravel()
    shares = np.column_stack([1 - upper_share, upper_share]).ravel()
    return nodes, shares * np.repeat(totals, 2), np.repeat(spans, 2)
