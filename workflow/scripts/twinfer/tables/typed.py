"""The one way from cells to typed columns, for every format and for the columns made later."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa

from twinfer.config.dataset import ColumnSettings, DatasetSettings
from twinfer.errors import UserError, quoted, suggestion
from twinfer.formatting import count
from twinfer.tables.cells import present, values_of, with_values
from twinfer.tables.columns import type_columns
from twinfer.tables.dates import as_dates
from twinfer.tables.durations import as_duration, time_unit
from twinfer.tables.faults import cell_problem
from twinfer.tables.limits import with_rule
from twinfer.tables.match import find_column
from twinfer.tables.numbers import floats_by_row
from twinfer.tables.problems import faulty_rows, placed, together
from twinfer.tables.table import Column, RawTable, Source, TypedTable

MOST_COUNT = 10**12
_SHARED = {"missing", "decimal", "below_limit", "above_limit"}


def declarations(names: list[str], settings: DatasetSettings) -> dict[str, ColumnSettings]:
    """Each column's settings, with those of the whole dataset worked in.

    Other entries may be for another file's columns, or for those that a later step makes.
    """
    shared = ColumnSettings(**settings.model_dump(include=_SHARED))
    declared = dict.fromkeys(names, shared)
    for key, own in settings.columns.items():
        if name := find_column(key, declared):
            if declared[name] is not shared:
                raise UserError(f'Column "{name}" is declared twice. Keep one.', f"columns.{key}")
            update: dict = {x: getattr(own, x) or getattr(shared, x) for x in _SHARED}
            update["missing"] = [*(own.missing or []), *(shared.missing or [])]
            declared[name] = own.model_copy(
                update=update | ({"type": "number"} if own.has_limits else {})
            )
    return declared


def refuse_strays(table: TypedTable, settings: DatasetSettings) -> None:
    """Every entry of `columns` must have found its column, if only one that is gone by now."""
    names = list(dict.fromkeys([*table.gone, *table.names, *filter(None, [table.count])]))
    for key in settings.columns:
        _found(key, names, table.source.path, f"columns.{key}")
    declarations(names, settings)


def _found(name: str, names: list[str], path: str, key: str) -> str:
    if (found := find_column(name, names)) is None:
        raise UserError(f'{path} has no column "{name}". {suggestion(name, names)}', key)
    return found


def typed(raw: RawTable, settings: DatasetSettings) -> TypedTable:
    source, names = raw.source, list(raw.columns)
    declared = declarations(names, settings)
    uncounted = not settings.count or (settings.count == "none" and not find_column("none", names))
    counted = None if uncounted else _found(str(settings.count), names, settings.path, "count")
    drafts = type_columns(raw, declared)
    reading = raw.reading + sentences({name: each.said() for name, each in drafts.items()})
    counts = counts_in(source, drafts.pop(counted).column) if counted else None
    columns, units = {}, {}
    for name, draft in drafts.items():
        column, own = draft.column, declared[name]
        if name in raw.unusable:
            pass
        elif own.dated:
            column = as_dates(source, column, own)
        elif isinstance(own.levels, dict):
            column = _named(source, column, own.levels)
        elif duration := as_duration(source, column, own):
            column, units[name] = duration, time_unit(own)
            reading.append(f'Times in "{name}" were read as numbers, in {units[name]}.')
        elif ruled := with_rule(column, own):
            column = _judged_again(source, column, ruled, own)
            if ruled.substituted:
                cells = count(len(column.substituted), "cell")
                reading.append(f'The rule for limits changed {cells} of "{name}".')
        marked = own.identifier is not None
        columns[name] = replace(column, identifier=own.identifier) if marked else column
    return TypedTable(
        source, list(columns), columns, counted, counts, reading, raw.labels, units, settings.id,
        public=raw.public,
    )  # fmt: skip


def sentences(remarks: dict[str, list[str]]) -> list[str]:
    """From each column's remarks, in which `{}` stands for all the columns that share one."""
    columns = defaultdict(list)
    for name, own in remarks.items():
        for remark in own:
            columns[remark].append(name)
    return [quoted(own, most=6).join(remark.rsplit("{}", 1)) for remark, own in columns.items()]


def counts_in(source: Source, column: Column) -> np.ndarray:
    if column.problem:
        raise UserError(column.problem.message, "count")
    counts = floats_by_row(column.cells)
    valid = (counts >= 0) & (counts <= MOST_COUNT) & (counts == np.floor(counts))
    if not valid.all():
        row = int(valid.argmin())
        cell = column.cells[row].as_py()
        found = "the cell is empty" if cell is None else f'"{cell}" is not a count'
        raise UserError(
            f"{source.place(row, column.name)}: {found}. Every row needs a whole number from 0 to "
            f"{MOST_COUNT:,}. Correct the cell, or choose another column.",
            "count",
        )
    return counts.astype(np.int64)


def _named(source: Source, column: Column, names: dict[str, str]) -> Column:
    values = [names.get(text, text) for text in values_of(column.cells).to_pylist()]
    return replace(
        column,
        cells=with_values(column.cells, pa.array(values, pa.string())),
        levels=list(dict.fromkeys(names.values())),
        problem=placed(column.problem, faulty_rows(source, column)),
    )


def _judged_again(source: Source, before: Column, ruled: Column, own: ColumnSettings) -> Column:
    """A doubt about the column as a whole, such as its decimal mark, outlasts the rule."""
    if before.problem and before.problem.cause == "other" and faulty_rows(source, before).all():
        return before
    return replace(ruled, problem=cell_problem(source, ruled, own.real))


def retyped(source: Source, column: Column, own: ColumnSettings, *, anew: bool = False) -> Column:
    """A column that a step has made or moved, under settings that it has not met before.

    With `anew`, its cells decide whether it holds numbers, as they would in a file.
    """
    name, update = column.name, {"decimal": ".", "blanks": own.blanks or "missing"}
    kept_type = not (anew or own.type or own.levels or own.dated or own.has_limits)
    if column.type == "factor":
        # Words that are now declared missing, or a unit in each cell, may hide numbers.
        kept_type &= not (column.levels or own.missing or column.problem)
    if kept_type and (column.declared or column.type == "factor"):
        update["type"] = column.type
    orders = {name: column.levels} if column.levels and not own.has_limits else {}
    settings = DatasetSettings(path=source.path, columns={name: own.model_copy(update=update)})
    fresh = typed(RawTable(source, {name: column.cells}, orders=orders), settings).columns[name]
    # Only the file's own values can be codes for no answer, and those have been judged.
    found = None if fresh.problem and fresh.problem.cause == "code" else fresh.problem
    found = placed(found, faulty_rows(source, fresh))
    if (old := column.problem) and (old.cause == "other" or (old.cause == "code" and not own.real)):
        declared_missing = present(column.cells) & ~present(fresh.cells)
        if lasting := placed(old, faulty_rows(source, column) & ~declared_missing):
            found = together([lasting, found])
    return replace(
        fresh,
        declared=fresh.declared or (column.declared and fresh.type == column.type),
        problem=found,
        limits=column.limits | fresh.limits,
        identifier=column.identifier if own.identifier is None else own.identifier,
        notes=[*column.notes, *fresh.notes],
        substituted=sorted({*column.substituted, *fresh.substituted}),
    )
