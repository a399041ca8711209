"""The places in a table where a summary would stand: its foot, groups' ends and odd rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from twinfer.tables.cells import (
    compact,
    decoded,
    encoded,
    matching,
    per_row,
    present,
    stretches,
    to_codes,
    values_of,
)
from twinfer.tables.numbers import as_text, to_floats
from twinfer.tables.table import Column, TypedTable

# For what arithmetic cannot show, such as a total that was typed before rows were added.
CALLED = (
    r"(?i)(?:(?:grand |sub)?total[set]?|sum(?:m[ae])?|mean|average|avg|median|gesamt|mittelwert"
    r"|gjennomsnitt|moyenne|[合総小]?計|平均|[합총소]계|평균|p.?value|t.?test)\.?(?:\s*[:(±].*)?"
)
MOST_SUMMARY_ROWS = 12
# The evidence needed for rows that are so called, look odd, are set apart, or are none of those.
_IF_CALLED, _IF_ODD, _IF_APART, IF_PLAIN = 1.0, 2.8, 4.0, 7.5
_MOST_UNMARKED_ROWS = 6
_MOST_COLUMNS = 12
_MOST_LEVELS = 6


@dataclass(frozen=True)
class Places:
    """Places of one sort, each with the stretches of rows that might be its summary."""

    alternatives: list[list[range]]
    needed: float
    """The evidence that settles it: less where the rows already look unlike the others."""
    marked: bool = True


@dataclass(frozen=True)
class Sheet:
    """Some rows of a table's first and last columns, and what divides them into groups."""

    numbers: dict[str, np.ndarray]
    columns: list[Column]
    groups: list[np.ndarray]
    """Codes of the columns that have long runs of one value, or few values."""
    breaks: list[int]
    """The rows that follow an empty or skipped one."""
    kept: np.ndarray
    found: np.ndarray
    """The rows known to be summaries so far."""
    upward: bool
    """The rows are in reverse, so that summaries above the data stand at the foot."""

    @classmethod
    def of(cls, table: TypedTable, rows: np.ndarray, keep: list[int]) -> Self:
        lines, columns = table.source.lines, list(table.columns.values())
        columns = [
            replace(column, cells=compact(decoded(column.cells.take(rows))))
            for column in columns[:_MOST_COLUMNS] + columns[_MOST_COLUMNS:][-3:]
        ]
        in_runs, mixed = [], []
        for column in columns:
            codes = _group_codes(column.cells)
            if 0 < 3 * np.count_nonzero(np.diff(codes)) < len(rows):
                in_runs.append(codes)
            elif column.type == "factor" and codes[: len(rows) // 2].max(initial=0) < _MOST_LEVELS:
                mixed.append(codes)
        lower = np.maximum(rows[1:], rows[:-1])
        breaks = np.flatnonzero(lines[lower] > lines[lower - 1] + 1) + 1
        kept, groups = np.isin(lines[rows], keep), [*in_runs, *mixed][:3]
        numbers, upward = numbers_in(table, rows), bool(rows[0] > rows[-1])
        return cls(numbers, columns, groups, breaks.tolist(), kept, kept & False, upward)

    def repeats(self, row: int) -> bool:
        """Whether several numbers are all as in the row before, as two statistics hardly are."""
        return len(self.numbers) > 2 and all(x[row] == x[row - 1] for x in self.numbers.values())

    def places(self) -> Iterator[Places]:
        n = len(self.kept)
        if n < 3 or not self.numbers:
            return
        for odd in {mask.tobytes(): mask for each in self.columns for mask in _odd(each)}.values():
            yield _marked(stretches(odd), _IF_ODD)
        for column in self.columns:
            if column.type == "factor" and not column.levels:
                called = per_row(column.cells, matching(values_of(column.cells), CALLED), False)
                if _alone(column.cells)[called].all():
                    yield _marked(stretches(called), _IF_CALLED)
                    yield _marked([range(each.start, n) for each in stretches(called)], _IF_ODD)
        yield _marked([*map(range, self.breaks, [*self.breaks[1:], n])], _IF_APART)
        changes = [(np.flatnonzero(np.diff(codes)) + 1).tolist() for codes in self.groups]
        for ends in [self.breaks, *changes]:
            if 0 < 3 * len(ends) < n:
                yield tails([*ends, n])
        yield tails([n])

    def runs(self, row: int, after: int, *, by_level: bool) -> list[np.ndarray]:
        """The sets of rows that a summary here might be of, the likeliest first."""
        above = np.flatnonzero(~self.found[:row])
        if not len(above):
            return []
        last = above[-1]
        starts = [after, max([0, *(each for each in self.breaks if each <= last)])]
        starts += [
            np.flatnonzero(each[:last] != each[last]).max(initial=-1) + 1 for each in self.groups
        ]
        runs = [above[above >= start] for start in [*starts, 0]]
        for codes in self.groups if by_level else ():
            if len(levels := np.unique(codes[above])) <= _MOST_LEVELS:
                runs += [above[codes[above] == level] for level in levels]
        return [*{run.tobytes(): run for run in runs}.values()]


def numbers_in(table: TypedTable, rows: np.ndarray) -> dict[str, np.ndarray]:
    numbers = {} if table.counts is None else {str(table.count): table.counts[rows].astype(float)}
    quantities = [column for column in table.columns.values() if column.type == "number"]
    for column in quantities[: 2 * _MOST_COLUMNS]:
        numbers[column.name] = to_floats(decoded(column.cells.take(rows)))
    return numbers


def tails(ends: list[int]) -> Places:
    """The last rows before each end, which nothing marks."""
    starts = {end: range(max(end - _MOST_UNMARKED_ROWS, 3), end) for end in ends}
    return Places([[range(row, end) for row in starts[end]] for end in ends], IF_PLAIN, False)


def _marked(candidates: list[range], needed: float) -> Places:
    return Places([[rows] for rows in candidates if len(rows) <= MOST_SUMMARY_ROWS], needed)


def _group_codes(cells: pa.Array) -> np.ndarray:
    """Equal where the cells are, with a name that is typed once standing for the rows below."""
    codes = to_codes(encoded(cells))
    return codes[np.maximum.accumulate(np.where(codes < 0, 0, np.arange(len(codes))))]


def _alone(cells: pa.Array) -> np.ndarray:
    changes = np.diff(_group_codes(cells), prepend=-2, append=-2) != 0
    return changes[:-1] & changes[1:]


def _odd(column: Column) -> Iterator[np.ndarray]:
    """Masks of the rows whose cell is of another sort than the first two rows' cells."""
    cells, values = column.cells, values_of(column.cells)
    digits = per_row(cells, matching(as_text(values), r".*\d.*"), False)
    if column.type == "number":
        steps = np.diff(first := to_floats(decoded(cells[:5]))) == 1
        # Three measurements may rise by ones too, but hardly from 1.
        serial = steps[: 2 if first[0] <= 1 else 4].all()
        traits = [digits if serial else digits | ~present(cells)]
    else:
        codes, alone = to_codes(encoded(cells)) + 1, _alone(cells)
        traits = [present(cells), digits, np.bincount(codes)[codes] > 1, alone & ~alone[0]]
    yield from (trait != trait[0] for trait in traits if trait[0] == trait[1])
