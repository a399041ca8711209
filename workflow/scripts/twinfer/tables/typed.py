"""The one way from cells to typed columns, for every format and for the columns made later."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from twinfer.config.dataset import ColumnSettings, DatasetSettings
from twinfer.formatting import count
from twinfer.names import fold
from twinfer.tables.cells import present, values_of, with_values
from twinfer.tables.columns import column_settings, type_table
from twinfer.tables.dates import as_dates
from twinfer.tables.durations import as_duration, time_unit
from twinfer.tables.limits import with_rule
from twinfer.tables.match import find_column
from twinfer.tables.numbers import to_float
from twinfer.tables.problems import faulty_rows, placed, together
from twinfer.tables.table import Column, RawTable, Source, TypedTable


def declarations(names: list[str], settings: DatasetSettings) -> dict[str, ColumnSettings]:
    """Each column's settings, with those of the whole dataset worked in.

    Other entries may be for another file's columns, or for those that a later step makes.
    """
    here = {key: own for key, own in settings.columns.items() if find_column(key, names)}
    settings = settings.model_copy(update={"columns": here})
    shared = settings.model_dump(include={"below_limit", "above_limit"}, exclude_none=True)
    declared = column_settings(names, settings)
    for name, own in declared.items() if shared else ():
        given = {key: getattr(own, key) or rule for key, rule in shared.items()}
        declared[name] = own.model_copy(update=given)
    return declared


def refuse_strays(table: TypedTable, settings: DatasetSettings) -> None:
    """Every entry of `columns` must have found its column, if only one that is gone by now."""
    names = dict.fromkeys([*table.gone, *table.names, *filter(None, [table.count])])
    column_settings(list(names), settings.model_copy(update={"path": table.source.path}))


def typed(raw: RawTable, settings: DatasetSettings) -> TypedTable:
    names = list(raw.columns)
    declared = declarations(names, settings)
    asked = {find_column(key, names): own for key, own in settings.columns.items()}
    plain = {name: _for_typing(own) for name, own in asked.items() if name}
    uncounted = settings.count == "none" and not find_column("none", names)
    update = {"columns": plain, "count": None if uncounted else settings.count}
    table = type_table(raw, settings.model_copy(update=update))
    columns, units, reading = {}, {}, list(table.reading)
    for name, column in table.columns.items():
        own = declared[name]
        if name in raw.unusable:
            pass
        elif own.dated:
            column = as_dates(raw.source, column, own)
        elif isinstance(own.levels, dict):
            column = _named(raw.source, column, own.levels)
        elif duration := as_duration(raw.source, column, own):
            column, units[name] = duration, time_unit(own)
            reading.append(f'Times in "{name}" were read as numbers, in {units[name]}.')
        elif ruled := with_rule(column, own):
            column = _judged_again(raw.source, column, ruled, own)
            cells = count(len(column.substituted), "cell")
            reading += [f'The rule for limits changed {cells} of "{name}".'] * bool(
                ruled.substituted
            )
        marked = own.identifier is not None
        columns[name] = replace(column, identifier=own.identifier) if marked else column
    return replace(
        table, columns=columns, reading=reading, units=units, public=raw.public, id=settings.id
    )


def _for_typing(own: ColumnSettings) -> ColumnSettings:
    if own.dated:
        return own.model_copy(update={"type": "factor"})
    if isinstance(own.levels, dict):
        # A cell may hold the name already, unless the name could be taken for another code.
        codes = set(map(fold, own.codes))
        names = [x for x in own.levels.values() if fold(x) not in codes and np.isnan(to_float(x))]
        return own.model_copy(update={"levels": [*own.codes, *dict.fromkeys(names)]})
    return own.model_copy(update={"type": "number"}) if own.has_limits else own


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
    alone = ColumnSettings(type="number", decimal=".", blanks="missing", real=own.real)
    settings = DatasetSettings(path=source.path, columns={ruled.name: alone})
    judged = type_table(RawTable(source, {ruled.name: ruled.cells}), settings).columns[ruled.name]
    return replace(ruled, cells=judged.cells, problem=judged.problem)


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
