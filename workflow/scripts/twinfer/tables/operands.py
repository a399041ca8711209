"""Expressions over a typed table's columns."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import ColumnSettings
from twinfer.errors import UserError, suggestion
from twinfer.formula.evaluate import evaluate
from twinfer.formula.syntax import Node
from twinfer.formula.values import Value
from twinfer.tables.cells import encoded, per_row
from twinfer.tables.dates import looks_like_dates, read_dates
from twinfer.tables.match import find_column
from twinfer.tables.numbers import as_text, floats_by_row
from twinfer.tables.problems import faulty_rows, placed, together
from twinfer.tables.table import Column, Problem, TypedTable

_HIDING_GAPS = ("is.na", "pmin", "pmax")


def column_named(table: TypedTable, name: str, key: str) -> Column:
    if found := name if name in table.columns else find_column(name, table.names):
        return table.columns[found]
    if table.count is not None and find_column(name, [table.count]):
        raise UserError(f'"{name}" is the dataset\'s `count`, so it cannot be analysed too.', key)
    hint = suggestion(name, table.names)
    raise UserError(f'{table.source.path} has no column "{name}". {hint}', key)


@dataclass(frozen=True)
class Computed:
    value: Value
    columns: dict[str, Column]
    """Those that were read, as the expression spells them."""
    problem: Problem | None
    """Of the rows whose value rests on a bad cell, or is not a finite number."""


def computed(table: TypedTable, tree: Node, key: str, *, filtering: bool = False) -> Computed:
    columns = {name: _mentioned(table, name, key) for name in tree.columns}
    values = {}
    for name, column in columns.items():
        values[name], columns[name] = _value(table, column)
    try:
        value = evaluate(tree, values.__getitem__)
    except UserError as error:
        # A stray word may be what made a factor of numbers.
        problem = next(filter(None, (column.problem for column in columns.values())), None)
        raise UserError(f"{error} {problem.message}" if problem else str(error), key) from None
    problems = []
    for name, column in columns.items():
        if column.problem:
            rows = _resting_on(tree, values, name, faulty_rows(table.source, column))
            if filtering and column.problem.cause == "code":
                # Leaving out 999 is one way to deal with it.
                rows &= value.floats != 0
            problems.append(placed(Problem(column.problem.message), rows))
    return Computed(value, columns, together([*problems, _undefined(table, tree, values, value)]))


def _mentioned(table: TypedTable, name: str, key: str) -> Column:
    for each in () if find_column(name, table.names) else table.names:
        if re.match(rf"{re.escape(name)}[^\w.]", each):
            raise UserError(
                f'There is no column "{name}". Write `{each}` in backticks, if it is that.', key
            )
    return column_named(table, name, key)


def _value(table: TypedTable, column: Column) -> tuple[Value, Column]:
    """Also the column, with any problem that reading it as dates has shown."""
    cells = column.cells
    if column.type == "number":
        return Value("number", floats_by_row(cells)), column
    cells, doubt = encoded(cells), ""
    if looks_like_dates(column):
        days, problem = read_dates(table.source, column, ColumnSettings())
        # A few bad cells stop only their own rows, but a doubt concerns the whole column.
        stray = problem and not column.problem and "is not a date" in problem.message
        if stray or not problem or (column.problem and column.problem.rows == problem.rows):
            dates = Value("date", per_row(column.cells, days, np.nan))
            return dates, replace(column, problem=column.problem or problem)
        doubt = problem.message
    texts = as_text(cells.dictionary)
    levels = column.levels or texts.to_pylist()
    positions = pc.index_in(texts, pa.array(levels, pa.string())).to_numpy(zero_copy_only=False)
    floats = per_row(cells, positions.astype(float), np.nan)
    return Value("text", floats, levels, bool(column.levels), doubt=doubt), column


def _resting_on(tree: Node, values: dict[str, Value], name: str, faulty: np.ndarray) -> np.ndarray:
    """A bad cell does no harm where the result is settled without it, as by `ifelse` or `&`."""
    hiding = (x for x in tree.walk() if x.text in _HIDING_GAPS or "%in%" in x.operators)
    if any(name in node.columns for node in hiding):
        return faulty
    blind = replace(values[name], floats=np.where(faulty, np.nan, values[name].floats))
    return faulty & np.isnan(evaluate(tree, (values | {name: blind}).__getitem__).floats)


def _undefined(
    table: TypedTable, tree: Node, values: dict[str, Value], result: Value
) -> Problem | None:
    rows = np.isinf(result.floats)
    if result.undefined is not None:
        rows |= result.undefined & np.isnan(result.floats)
    if not rows.any():
        return None
    row, lines = int(rows.argmax()), int(rows.sum())
    cells = [f'"{name}" is {x.floats[row]:g}' for name, x in values.items() if x.kind == "number"]
    message = (
        f"{table.source.place(row)}{f' (the first of {lines:,} such rows)' * (lines > 1)}: {tree} "
        f"has no finite value{', where ' * bool(cells)}{' and '.join(cells)}. Correct the cell, "
        "leave such rows out with `where`, or give them a value or NA with ifelse()."
    )
    return placed(Problem(message), rows)
