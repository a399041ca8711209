"""From a feature's column to its table of counts, or to the reason that it has none."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer.formatting import count
from twinfer.kinds.independence.binning import Bins, cut
from twinfer.kinds.independence.contingency import (
    Association,
    associate,
    correlation,
    table_correlation,
)
from twinfer.kinds.independence.settings import SPARSE_BELOW, Settings
from twinfer.kinds.independence.stratified import Conditional, general_association

MAX_LEVELS = 1000
MAX_CELLS = 3000
# Simulating Fisher's test on a larger sparse table takes many seconds, so it must be asked for.
MAX_UNASKED_SPARSE_CELLS = 1000
MAX_STRATA_BY_LEVELS = 20_000_000


@dataclass(frozen=True)
class Rows:
    """Each row's outcome and stratum, as codes."""

    outcomes: list[str]
    outcome: np.ndarray
    stratum: np.ndarray | None
    strata: int

    @classmethod
    def of(cls, frame: pd.DataFrame, settings: Settings) -> "Rows":
        outcome = frame[settings.outcome].array
        stratum, strata = None, 0
        if settings.adjust_for:
            stratum = frame.groupby(settings.adjust_for, observed=True).ngroup().to_numpy()
            strata = int(stratum.max()) + 1
        return cls(outcome.categories.tolist(), outcome.codes, stratum, strata)

    def at(self, present: np.ndarray) -> "Rows":
        stratum = None if self.stratum is None else self.stratum[present]
        return Rows(self.outcomes, self.outcome[present], stratum, self.strata)


@dataclass(frozen=True)
class Feature:
    """Counts by level and outcome, over the rows that have the feature. No margin is empty."""

    name: str
    levels: list[str]
    outcomes: list[str]
    counts: np.ndarray
    association: Association
    cuts: list[str]
    correlation: float
    conditional: Conditional | None
    by_stratum: np.ndarray | None
    """The counts in each stratum, for a feature and an outcome that both have two levels."""


def tabulate(column: pd.Series, rows: Rows, bins: int, wanted: bool) -> Feature | str:
    """The feature's table, or why it is set aside."""
    array = column.array
    factor = isinstance(array, pd.Categorical)
    values = array.codes if factor else array.to_numpy()
    present = values >= 0 if factor else ~np.isnan(values)
    if not (n := np.count_nonzero(present)):
        return "no values"
    # Counting skips a factor's gaps by itself, which is far quicker than removing their rows.
    if n < len(values) and (rows.strata or not factor):
        values, rows = values[present], rows.at(present)
    binned = Bins(values, array.categories.tolist(), []) if factor else cut(values, bins)
    if reason := _unfit_levels(len(binned.labels), rows):
        return reason
    counts = _crossed(binned.codes, len(binned.labels), rows.outcome, len(rows.outcomes))
    seen = counts.sum(axis=0) > 0
    if seen.sum() < 2:
        return "present for only one level of the outcome"
    if n <= max(len(counts), seen.sum()):
        return "no two rows share a level"
    if not wanted and _large_and_sparse(counts[:, seen]):
        return f"{count(len(counts))} levels, too many for the rows available"
    conditional, by_stratum = _within_strata(binned.codes, rows, counts, seen)
    return Feature(
        name=str(column.name),
        levels=binned.labels,
        outcomes=[level for level, kept in zip(rows.outcomes, seen, strict=True) if kept],
        counts=counts[:, seen],
        association=associate(counts[:, seen]),
        cuts=binned.cuts,
        correlation=_correlation(values, binned, rows, counts),
        conditional=conditional,
        by_stratum=by_stratum,
    )


def _unfit_levels(levels: int, rows: Rows) -> str:
    if levels < 2:
        return "the same value in every row"
    most = min(MAX_LEVELS, MAX_CELLS // len(rows.outcomes))
    most = min(most, max(2, MAX_STRATA_BY_LEVELS // max(rows.strata, 1)))
    return f"{count(levels)} levels, where the limit is {count(most)}" if levels > most else ""


def _large_and_sparse(counts: np.ndarray) -> bool:
    if counts.size <= MAX_UNASKED_SPARSE_CELLS:
        return False
    return counts.sum(axis=1).min() * counts.sum(axis=0).min() < SPARSE_BELOW * counts.sum()


def _crossed(first: np.ndarray, height: int, second: np.ndarray, width: int) -> np.ndarray:
    """Count the rows by two codes, leaving out those whose first is negative."""
    size = height * width
    if size <= 24:
        # A pass over bytes for each cell is quicker than `bincount`, which widens them first.
        cells = first.astype(np.int8, copy=False) * np.int8(width)
        cells += second.astype(np.int8, copy=False)
        counts = [np.count_nonzero(cells == cell) for cell in range(size)]
        return np.reshape(counts, (height, width))
    cells = (first.astype(np.intp) + 1) * width + second
    return np.bincount(cells, minlength=size + width)[width:].reshape(height, width)


def _correlation(values: np.ndarray, binned: Bins, rows: Rows, counts: np.ndarray) -> float:
    """On the numbers themselves, not their bins. A factor has one only if it has two levels."""
    if binned.cuts:
        return correlation(values, rows.outcome, counts.sum(axis=0))
    if binned.values is None:
        return table_correlation(np.arange(2.0), counts) if len(counts) == 2 else math.nan
    return table_correlation(binned.values, counts)


def _within_strata(
    codes: np.ndarray, rows: Rows, counts: np.ndarray, seen: np.ndarray
) -> tuple[Conditional | None, np.ndarray | None]:
    if rows.stratum is None:
        return None, None
    levels = _crossed(rows.stratum, rows.strata, codes, len(counts))
    outcomes = _crossed(rows.stratum, rows.strata, rows.outcome, len(seen))[:, seen]
    conditional = general_association(counts[:, seen], levels, outcomes)
    if counts.shape != (2, 2):
        return conditional, None
    cells = _crossed(rows.stratum, rows.strata, 2 * codes + rows.outcome, 4)
    return conditional, cells.reshape(-1, 2, 2)
