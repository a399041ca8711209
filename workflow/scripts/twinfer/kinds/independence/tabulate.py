"""From a feature's column to its table of counts, or to the reason that it has none."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer.formatting import count
from twinfer.kinds.independence.binning import cut
from twinfer.kinds.independence.contingency import Association, associate, correlation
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
    """The counts in each stratum, for a 2 × 2 table that the strata let be tested."""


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
    codes, levels, cuts = (values, array.categories.tolist(), []) if factor else cut(values, bins)
    if reason := _unfit_levels(len(levels), rows):
        return reason
    counts = _crossed(codes, len(levels), rows.outcome, len(rows.outcomes))
    seen = counts.sum(axis=0) > 0
    if seen.sum() < 2:
        return "present for only one level of the outcome"
    if n <= max(len(counts), seen.sum()):
        return "no two rows share a level"
    association = associate(table := counts[:, seen])
    sparse = association.expected.min() < SPARSE_BELOW
    if sparse and not wanted and table.size > MAX_UNASKED_SPARSE_CELLS:
        return f"{count(len(counts))} levels, too many for the rows available"
    outcomes = [level for level, kept in zip(rows.outcomes, seen, strict=True) if kept]
    r = _phi(counts, association) if factor else correlation(values, rows.outcome, counts.sum(0))
    within = _within_strata(codes, rows, counts, seen)
    return Feature(str(column.name), levels, outcomes, table, association, cuts, r, *within)


def _unfit_levels(levels: int, rows: Rows) -> str:
    if levels < 2:
        return "the same value in every row"
    most = min(MAX_LEVELS, MAX_CELLS // len(rows.outcomes))
    most = min(most, max(2, MAX_STRATA_BY_LEVELS // max(rows.strata, 1)))
    return f"{count(levels)} levels, where the limit is {count(most)}" if levels > most else ""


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


def _phi(counts: np.ndarray, association: Association) -> float:
    """What `correlation` would give for a factor, which has one only if it has two levels."""
    size = math.sqrt(association.pearson / counts.sum()) if len(counts) == 2 else math.nan
    return math.copysign(size, association.residuals[1, 1]) if counts.shape == (2, 2) else size


def _within_strata(
    codes: np.ndarray, rows: Rows, counts: np.ndarray, seen: np.ndarray
) -> tuple[Conditional | None, np.ndarray | None]:
    if rows.stratum is None:
        return None, None
    levels = _crossed(rows.stratum, rows.strata, codes, len(counts))
    outcomes = _crossed(rows.stratum, rows.strata, rows.outcome, len(seen))[:, seen]
    conditional = general_association(counts[:, seen], levels, outcomes)
    if counts.shape != (2, 2) or not conditional.df:
        return conditional, None
    cells = _crossed(rows.stratum, rows.strata, 2 * codes + rows.outcome, 4)
    return conditional, cells.reshape(-1, 2, 2)
