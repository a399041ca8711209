"""Deciding what each column of a table is."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import ColumnSettings, DatasetSettings
from twinfer.errors import UserError, quoted, suggestion
from twinfer.tables.cells import compact, each_column, encoded, is_text, values_of, with_values
from twinfer.tables.codes import code_problem, far_codes
from twinfer.tables.ditto import ditto_problem, filled_down
from twinfer.tables.faults import failed_cell, unlisted_cell
from twinfer.tables.gaps import limit_rows, without_gaps
from twinfer.tables.grades import dash_problem, signed_grades
from twinfer.tables.levels import match_levels, spelling_problem
from twinfer.tables.marks import Marks
from twinfer.tables.match import find_column
from twinfer.tables.numbers import as_text, floats_by_row, to_floats
from twinfer.tables.plain import Plain, plain_columns
from twinfer.tables.quantities import (
    DECIMAL_COMMA,
    MANY_VALUES,
    read_quantities,
    typed_by_hand,
    unit_of,
)
from twinfer.tables.table import Column, Problem, RawTable, Source, TypedTable

MOST_COUNT = 10**12


@dataclass
class _Work:
    """A column on its way to being typed."""

    name: str
    settings: ColumnSettings
    levels: list[str] | None
    cells: pa.Array
    missing: list[str]
    limits: dict[str, list[int]]
    marks: Marks
    remarks: list[str]


def column_settings(names: list[str], settings: DatasetSettings) -> dict[str, ColumnSettings]:
    """Each column's settings, with the dataset's `missing` and `decimal` worked in."""
    declared: dict[str, ColumnSettings] = {}
    for name, own in settings.columns.items():
        found = _named(name, names, settings.path, f"columns.{name}")
        if declared.setdefault(found, own) is not own:
            raise UserError(f'Column "{found}" is declared twice. Keep one.', f"columns.{name}")
    shared = ColumnSettings(missing=settings.missing, decimal=settings.decimal)
    for name, own in declared.items():
        missing = [*(own.missing or []), *(shared.missing or [])]
        update = {"missing": missing, "decimal": own.decimal or shared.decimal}
        declared[name] = own.model_copy(update=update)
    return {name: declared.get(name, shared) for name in names}


def _named(name: str, names: list[str], path: str, key: str) -> str:
    if (found := find_column(name, names)) is None:
        raise UserError(f'{path} has no column "{name}". {suggestion(name, names)}', key)
    return found


def type_table(raw: RawTable, settings: DatasetSettings) -> TypedTable:
    """Type every column. A column's problem is kept with it, for the analyses that use it."""
    names = list(raw.columns)
    by_name = column_settings(names, settings)
    count = settings.count and _named(settings.count, names, settings.path, "count")
    declared = {find_column(key, names) for key in settings.columns}
    others = [name for name in names if name not in declared and name not in raw.unusable]
    plain = plain_columns(raw, others, by_name[others[0]]) if others else Plain()

    def prepare(name: str) -> _Work:
        return _prepare(raw, name, by_name[name])

    rows = len(raw.source.lines)
    work = each_column(rows, prepare, [name for name in names if name not in plain.cells])
    marks = Marks.pooled([*(each.marks for each in work), plain.marks])
    if not settings.decimal and not marks.settle(plain.mark, raw.separator):
        work += map(prepare, plain.marked)
    typed = {x.name: x for x in each_column(rows, lambda each: _typed(raw, each, marks), work)}
    columns = {name: typed.get(name) or Column(name, plain.cells[name], "number") for name in names}
    remarks = {each.name: [*each.remarks, *map(_taken, each.missing)] for each in work}
    for name in plain.cells.keys() - typed.keys():
        comma = plain.mark == "," and name in plain.marked
        remarks[name] = [DECIMAL_COMMA] * comma + [*map(_taken, plain.missing[name])]
    counts = _counts(raw.source, columns.pop(count)) if count else None
    reading = [*raw.reading, *sentences({name: remarks[name] for name in names})]
    return TypedTable(raw.source, list(columns), columns, count, counts, reading, raw.labels)


def _prepare(raw: RawTable, name: str, own: ColumnSettings) -> _Work:
    levels = None if own.type == "number" else own.codes or raw.orders.get(name)
    cells, remarks = compact(raw.columns[name]), []
    if own.blanks == "as_above":
        cells, remarks = filled_down(cells), ["Empty cells in {} took the value above them."]
    typed = cells
    cells, missing = without_gaps(cells, own.missing or [], levels or [])
    values = values_of(cells)
    may_be_numbers = is_text(values) and not levels and own.type != "factor"
    marks = Marks.of(typed_by_hand(raw, name, values)) if may_be_numbers else Marks()
    return _Work(name, own, levels, cells, missing, limit_rows(typed, missing), marks, remarks)


def _typed(raw: RawTable, work: _Work, file: Marks) -> Column:
    name, cells, own = work.name, work.cells, work.settings
    if work.levels or own.type == "factor":
        column = _factor(raw.source, work)
    elif not is_text(values_of(cells)):
        column = Column(name, cells, "number", own.type == "number")
        codes = far_codes(cells, to_floats(values_of(cells)), own.real or [])
        column = replace(column, problem=code_problem(raw.source, column, codes))
    elif not (quantities := read_quantities(raw, name, cells, own, (work.marks, file))):
        column = _factor(raw.source, work)
    elif not own.type and (grades := signed_grades(cells, quantities.missing)):
        column = Column(name, encoded(cells), "factor", levels=grades)
    else:
        column = replace(quantities.column, limits=work.limits)
        if not (own.type or column.problem):
            doubt = dash_problem(raw.source, name, cells, quantities.missing)
            column = replace(column, problem=doubt)
        work.missing += quantities.missing
        work.remarks += quantities.remarks
    if name in raw.unusable:
        return replace(column, problem=Problem(raw.unusable[name]))
    problem = failed_cell(raw.source, column) or column.problem
    if not (problem or own.blanks or work.missing):
        problem = ditto_problem(raw.source, column)
    return replace(column, problem=problem)


def _factor(source: Source, work: _Work) -> Column:
    name, cells = work.name, encoded(work.cells)
    cells = with_values(cells, as_text(cells.dictionary))
    if not work.levels:
        problem = None if work.settings.type else _unit_problem(source, name, cells)
        return Column(
            name, cells, "factor", problem=problem or spelling_problem(source, name, cells)
        )
    declared = bool(work.settings.levels)
    if set(work.levels).issuperset(cells.dictionary.to_pylist()):
        return Column(name, cells, "factor", declared, work.levels)
    positions = match_levels(cells.dictionary, work.levels)
    spelt = pa.array(work.levels, pa.string()).take(pa.array(positions, mask=positions < 0))
    cells = with_values(cells, pc.coalesce(spelt, cells.dictionary))
    column = Column(name, cells, "factor", declared, work.levels)
    return replace(column, problem=unlisted_cell(source, column))


def _unit_problem(source: Source, name: str, cells: pa.DictionaryArray) -> Problem | None:
    values = cells.dictionary
    if len(values) <= MANY_VALUES or not (unit := unit_of(values)):
        return None
    place, text = source.first(name, cells, np.ones(len(values), bool))
    return Problem(
        f'{place}: cells such as "{text}" hold a number with the unit "{unit}". Under the '
        "dataset's `columns`, give the column `type: number` to drop the unit, or `type: factor`.",
        "levels",
    )


def _counts(source: Source, column: Column) -> np.ndarray:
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


def _taken(text: str) -> str:
    return f'"{text}" was taken as missing in {{}}.'


def sentences(remarks: dict[str, list[str]]) -> list[str]:
    """Each column's remarks, in which `{}` stands for all the columns that share one."""
    columns_by_remark = defaultdict(list)
    for name, own in remarks.items():
        for remark in own:
            columns_by_remark[remark].append(name)
    return [
        quoted(names, most=6).join(remark.rsplit("{}", 1))
        for remark, names in columns_by_remark.items()
    ]
