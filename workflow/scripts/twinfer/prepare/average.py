"""One row for each set of replicates."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from twinfer.errors import UserError, quoted
from twinfer.formatting import count, listing
from twinfer.prepare.keys import combined, refuse_unsound, shared_codes
from twinfer.tables.cells import present
from twinfer.tables.identifiers import identifier
from twinfer.tables.match import find_column
from twinfer.tables.moves import column_at
from twinfer.tables.numbers import floats_by_row
from twinfer.tables.operands import column_named
from twinfer.tables.problems import faulty_rows, placed
from twinfer.tables.table import Column, Problem, TypedTable


def averaged(table: TypedTable, by: list[str]) -> TypedTable:
    """A column that is neither a quantity nor the same within each set is left out."""
    keys = [column_named(table, name, "average.by") for name in by]
    for key in keys:
        refuse_unsound(key, "average.by")
        if key.cells.null_count:
            place = table.source.place(int(present(key.cells).argmin()), key.name)
            raise UserError(
                f"{place} is empty, so the row belongs to no set of replicates. Fill the cell, or "
                f'leave such rows out with `where: "!is.na(`{key.name}`)"`.',
                "average.by",
            )
    sets = _Sets(table, combined([shared_codes([key]) for key in keys]), [x.name for x in keys])
    found = {name: sets.column(column) for name, column in table.columns.items()}
    columns = {name: column for name, column in found.items() if column}
    made = (
        f"Its {count(len(sets.of_row), 'row')} were averaged into {count(len(sets.first))}, one "
        f"for each {listing([quoted([key.name]) for key in keys])}, of {_span(sets.sizes)} each."
    )
    if lost := [quoted([name]) for name in found if name not in columns]:
        made += f" That left out {listing(lost, most=6)}, which differed within those."
    keeps_id = not table.id or find_column(table.id, columns) or not find_column(table.id, found)
    return replace(
        table,
        source=table.source.take(sets.first),
        names=list(columns),
        columns=columns,
        count=None,
        counts=None,
        id=table.id if keeps_id else "none",
        gone=[
            *table.gone,
            *(name for name in found if name not in columns),
            *filter(None, [table.count]),
        ],
        made=[*table.made, made],
    )


def _span(sizes: np.ndarray) -> str:
    return listing([count(n) for n in dict.fromkeys([sizes.min(), sizes.max()])], "to")


def _first_rows(sets: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    """Each set's first among these rows, or -1."""
    first = np.full(size, -1)
    first[sets[::-1]] = rows[::-1]
    return first


class _Sets:
    def __init__(self, table: TypedTable, keys: np.ndarray, by: list[str]) -> None:
        self.table, self.by = table, by
        first = _first_rows(keys, np.arange(len(keys)), keys.max() + 1)
        self.first = np.sort(first[first >= 0])
        # Sets are numbered in the order in which they are met.
        numbers = np.empty_like(first)
        numbers[keys[self.first]] = np.arange(len(self.first))
        self.of_row = numbers[keys]
        self.sizes = np.bincount(self.of_row, table.counts)

    def column(self, column: Column) -> Column | None:
        source, cells = self.table.source, column.cells
        if column.name in self.by:
            return column_at(source, column, self.first)
        quantity = column.type == "number" and not identifier(self.table, column, named=True)
        if quantity:
            values = floats_by_row(cells)
        else:
            values = np.where(present(cells), shared_codes([column]), np.nan)
        sets, weights, first, sizes = self.of_row, self.table.counts, self.first, self.sizes
        if (gaps := np.isnan(values)).any():
            first = _first_rows(sets[~gaps], np.flatnonzero(~gaps), len(first))
            sizes = np.bincount(sets, ~gaps if weights is None else weights * ~gaps)
        # From each set's first value, so that equal replicates give exactly that value.
        starts = values[first]
        steps = values - starts[sets]
        steps[gaps] = 0
        problem = column.problem and Problem(column.problem.message)
        problem = problem and placed(problem, np.bincount(sets, faulty_rows(source, column)) > 0)
        if not steps.any():
            kept = column_at(source, replace(column, problem=None), first)
            return replace(kept, problem=problem)
        if not quantity:
            return None
        with np.errstate(invalid="ignore"):
            means = (
                starts + np.bincount(sets, steps if weights is None else steps * weights) / sizes
            )
        by = listing([f"`{name}`" for name in self.by])
        note = f"{{}} was the mean of {_span(sizes[sizes > 0])} values for each {by}"
        substituted = np.unique(sets[column.substituted])
        return Column(
            column.name,
            pa.array(means, from_pandas=True),
            "number",
            column.declared,
            problem=problem,
            identifier=column.identifier,
            notes=[*column.notes, (column.name, note)],
            substituted=substituted.tolist(),
        )
