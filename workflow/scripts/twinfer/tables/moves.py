"""Picking and pooling rows, with all that is known of each cell."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from twinfer.config.dataset import ColumnSettings
from twinfer.tables.cells import (
    CODED_TEXT,
    coded,
    compact,
    is_text,
    to_codes,
    values_of,
    with_values,
)
from twinfer.tables.numbers import as_text
from twinfer.tables.problems import faulty_rows, marked, placed, problem_in, together
from twinfer.tables.table import Column, Source, TypedTable
from twinfer.tables.typed import retyped


def taken(table: TypedTable, rows: np.ndarray) -> TypedTable:
    return replace(
        table,
        source=table.source.take(rows),
        columns={name: column_at(table.source, each, rows) for name, each in table.columns.items()},
        counts=None if table.counts is None else table.counts[rows],
    )


def column_at(source: Source, column: Column, rows: np.ndarray) -> Column:
    """Row -1 gives an empty cell."""
    size = len(column.cells)

    def moved(mask: np.ndarray) -> np.ndarray:
        return np.append(mask, False)[rows]

    def listed(places: list[int]) -> list[int]:
        return np.flatnonzero(moved(marked(places, size))).tolist() if places else []

    if problem := column.problem:
        kept = np.bincount(rows + 1, minlength=size + 1)[1:] > 0
        problem = placed(problem_in(source, column, kept), moved(faulty_rows(source, column)))
    return replace(
        column,
        cells=_cells_at(column.cells, rows),
        problem=problem,
        limits={text: at for text, places in column.limits.items() if (at := listed(places))},
        substituted=listed(column.substituted),
    )


def _cells_at(cells: pa.Array, rows: np.ndarray) -> pa.Array:
    if not pa.types.is_dictionary(cells.type):
        return cells.take(pa.array(rows, mask=rows < 0) if rows.min(initial=0) < 0 else rows)
    codes = to_codes(cells)
    return coded(np.append(codes, codes.dtype.type(-1)).take(rows), cells.dictionary)


def pooled(name: str, parts: Sequence[tuple[Source, Column]]) -> tuple[Source, Column]:
    """Columns one under another. Each was typed alone, so together they may prove otherwise."""
    source = Source.appended([each.of(column.name).headed(column.name) for each, column in parts])
    columns = [column for _, column in parts]
    starts = np.cumsum([0, *(len(column.cells) for column in columns)]).tolist()
    filled = [each for each in columns if each.cells.null_count < len(each.cells)] or columns
    orders = [each.levels for each in filled]
    limits: dict[str, list[int]] = {}
    problems, substituted = [], []
    for (origin, column), start in zip(parts, starts, strict=False):
        if column.problem:
            rows = np.flatnonzero(faulty_rows(origin, column)) + start
            problems.append(replace(column.problem, rows=rows.tolist()))
        for text, places in column.limits.items():
            limits.setdefault(text, []).extend(start + row for row in places)
        substituted += [start + row for row in column.substituted]
    notes = ((name if of == each.name else of, note) for each in columns for of, note in each.notes)
    column = Column(
        name,
        _concatenated([each.cells for each in columns]),
        filled[0].type,
        all(each.declared for each in filled),
        list(dict.fromkeys(x for order in orders for x in order or ())) if all(orders) else None,
        together(problems),
        limits,
        next((each.identifier for each in columns if each.identifier is not None), None),
        list(dict.fromkeys(notes)),
        substituted,
    )
    mixed = len({each.type for each in filled}) > 1
    if mixed or column.type == "factor" or column.problem:
        column = retyped(source, column, ColumnSettings(), anew=mixed)
    return source, column


def _concatenated(parts: list[pa.Array]) -> pa.Array:
    if not any(is_text(values_of(part)) for part in parts):
        whole = all(pa.types.is_integer(part.type) for part in parts)
        kind = pa.int64() if whole else pa.float64()
        return pa.concat_arrays([part.cast(kind, safe=False) for part in parts])
    texts = [with_values(part, as_text(values_of(part))) for part in parts]
    if all(pa.types.is_dictionary(part.type) for part in texts):
        return pa.concat_arrays([part.cast(CODED_TEXT) for part in texts])
    return compact(pa.concat_arrays([part.cast(pa.string()) for part in texts]))
