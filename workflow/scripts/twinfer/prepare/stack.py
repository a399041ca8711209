"""Columns that stand side by side, put under one another."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from twinfer.config.preparation import Stack
from twinfer.errors import UserError, quoted
from twinfer.formatting import count, listing
from twinfer.prepare.keys import combined, shared_codes
from twinfer.prepare.linked import go_together, name_occasions
from twinfer.tables.cells import coded, present
from twinfer.tables.identifiers import is_private
from twinfer.tables.match import find_column
from twinfer.tables.moves import column_at, pooled, taken
from twinfer.tables.numbers import floats_by_row
from twinfer.tables.operands import column_named
from twinfer.tables.people import id_column, numbering
from twinfer.tables.table import Column, TypedTable

MOST_ROWS = 50_000_000
MOST_CELLS = 500_000_000
_ROWS_JUDGED = 2000


def stacked(table: TypedTable, stack: Stack) -> TypedTable:
    """The three new columns come last."""
    parts = [column_named(table, name, "stack.columns") for name in stack.columns]
    names = [part.name for part in parts]
    rest = {name: column for name, column in table.columns.items() if name not in names}
    height, width = len(table.source.lines), len(parts)
    _check(table, stack, names, list(rest))
    rows, places = np.repeat(np.arange(height), width), np.tile(np.arange(width), height)
    if not rest:
        # Groups of different sizes end at different rows, and nothing is missing below the end.
        ends = np.array([np.flatnonzero(present(part.cells)).max(initial=0) for part in parts])
        rows, places = rows[rows <= ends[places]], places[rows <= ends[places]]
    origin, value = pooled(stack.value, [(table.source, part) for part in parts])
    if any(is_private(table, part) for part in parts):
        value = replace(value, identifier=True)
    picked = places * height + rows
    given = list(stack.columns.values()) if isinstance(stack.columns, dict) else names
    levels = list(dict.fromkeys(given))
    codes = np.array([levels.index(level) for level in given], np.int32)[places]
    row = numbering([*rest, stack.as_, stack.value])
    unsaid = table.id is None and table.counts is None and not id_column(table)
    if unsaid and (
        name_occasions([stack.as_, *names, *levels]) or _linked(parts, [*rest.values()])
    ):
        table = replace(table, id=row)
    long = taken(replace(table, columns=rest), rows)
    columns = long.columns | {
        row: Column(row, pa.array(rows + 1), "number"),
        stack.as_: Column(stack.as_, coded(codes, pa.array(levels)), "factor", True, levels),
        stack.value: column_at(origin, value, picked),
    }
    made = (
        f"Columns {listing([quoted([name]) for name in names], most=8)} were stacked as "
        f'"{stack.value}", by "{stack.as_}": {count(height, "row")} became {count(len(rows))}.'
    )
    elsewhere = {name: each for name, each in long.source.elsewhere.items() if name in rest}
    unit = {stack.value: table.units[names[0]]} if names[0] in table.units else {}
    return replace(
        long,
        source=replace(long.source, elsewhere=elsewhere | {stack.value: origin.take(picked)}),
        names=list(columns),
        columns=columns,
        labels={name: label for name, label in table.labels.items() if name in rest},
        units=table.units | unit,
        gone=[*table.gone, *names],
        made=[*table.made, made],
    )


def _linked(parts: list[Column], rest: list[Column]) -> bool:
    """Whether a row's values are more alike than its other columns, such as a dose, explain."""
    if len(parts) < 2 or any(part.type != "number" for part in parts):
        return False
    first, second = (floats_by_row(part.cells[:_ROWS_JUDGED]) for part in parts[:2])
    codes = [shared_codes([replace(own, cells=own.cells[:_ROWS_JUDGED])]) + 1 for own in rest]
    return go_together(first, second, combined(codes) if codes else 0)


def _check(table: TypedTable, stack: Stack, names: list[str], rest: list[str]) -> None:
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise UserError(f'"{twice}" is listed twice. List each column once.', "stack.columns")
    for key, name in {"as": stack.as_, "value": stack.value}.items():
        if found := find_column(name, rest):
            message = f'There is a column "{found}" already. Choose another name.'
            raise UserError(message, f"stack.{key}")
    if len({table.units[name] for name in names if name in table.units}) > 1:
        raise UserError("Their durations have different units. Give them one.", "stack.columns")
    rows = len(table.source.lines) * len(names)
    if rows > MOST_ROWS or rows * (len(rest) + 3) > MOST_CELLS:
        raise UserError(
            f"This would give {rows:,} rows of {len(rest) + 3:,} columns, and the most is "
            f"{MOST_ROWS:,} rows or {MOST_CELLS:,} cells. Stack fewer columns.",
            "stack.columns",
        )
