"""Deciding what each column of a table is."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import ColumnSettings
from twinfer.names import fold
from twinfer.tables.cells import compact, each_column, encoded, is_text, values_of, with_values
from twinfer.tables.ditto import ditto_problem, filled_down
from twinfer.tables.faults import cell_problem, failed_cell
from twinfer.tables.gaps import limit_rows, without_gaps
from twinfer.tables.grades import graded
from twinfer.tables.levels import match_levels
from twinfer.tables.marks import marks_of, settle
from twinfer.tables.numbers import as_text, to_float
from twinfer.tables.plain import plain_columns
from twinfer.tables.quantities import MANY_VALUES, Draft, read_quantities, typed_by_hand, unit_of
from twinfer.tables.table import Column, Problem, RawTable, Source


def type_columns(raw: RawTable, settings: dict[str, ColumnSettings]) -> dict[str, Draft]:
    """A column's problem is kept with it, for the analyses that use it."""
    # The work on a coded column is on its few values, however many rows it has.
    coded = all(pa.types.is_dictionary(cells.type) for cells in raw.columns.values())
    rows = 0 if coded else len(raw.source.lines)
    plain = plain_columns(raw, settings)
    others = [name for name in settings if name not in plain.drafts]
    drafts = each_column(rows, lambda name: _prepared(raw, name, settings[name]), others)
    # One column may show how the numbers of another are written.
    marks = plain.marks.union(*(each.marks for each in drafts))
    if not settle(marks, plain.mark, raw.separator):
        drafts += [_prepared(raw, name, settings[name]) for name in plain.marked]
    each_column(rows, lambda draft: _finish(raw, draft, marks), drafts)
    done = plain.drafts | {draft.column.name: draft for draft in drafts}
    return {name: done[name] for name in settings}


def _prepared(raw: RawTable, name: str, own: ColumnSettings) -> Draft:
    levels = None if own.type == "number" else own.codes or raw.orders.get(name)
    if isinstance(own.levels, dict):
        # A cell may hold the name already, unless the name could be taken for another code.
        codes = set(map(fold, own.codes))
        names = [x for x in own.levels.values() if fold(x) not in codes and np.isnan(to_float(x))]
        levels = [*own.codes, *dict.fromkeys(names)]
    typed, remarks = filled_down(compact(raw.columns[name]), own)
    cells, missing = without_gaps(typed, own.missing or [], levels or [])
    if levels or own.type == "factor" or own.dated:
        return Draft(Column(name, cells, "factor", bool(own.levels), levels), own, missing, remarks)
    column = Column(name, cells, "number", own.type == "number", limits=limit_rows(typed, missing))
    marks = (
        marks_of(typed_by_hand(raw, name, values_of(cells))) if is_text(values_of(cells)) else ()
    )
    return Draft(column, own, missing, remarks, frozenset(marks))


def _finish(raw: RawTable, draft: Draft, file: frozenset[str]) -> None:
    source, column, own = raw.source, draft.column, draft.settings
    if column.type == "factor":
        column = _factor(source, column, own)
    elif not is_text(values_of(column.cells)):
        column = replace(column, problem=cell_problem(source, column, real=own.real))
    elif not (read := read_quantities(raw, draft, file)):
        column = _factor(source, Column(column.name, column.cells, "factor"), own)
    else:
        column = read.column if own.type else graded(source, column, read)
        if column.type == "number":
            draft.missing += read.missing
            draft.remarks += read.remarks
    if column.name in raw.unusable:
        problem: Problem | None = Problem(raw.unusable[column.name])
    elif not (problem := failed_cell(source, column) or column.problem):
        problem = None if own.blanks or draft.missing else ditto_problem(source, column)
    draft.column = replace(column, problem=problem)


def _factor(source: Source, column: Column, own: ColumnSettings) -> Column:
    cells = encoded(column.cells)
    values = as_text(cells.dictionary)
    if column.levels and not set(column.levels).issuperset(values.to_pylist()):
        positions = match_levels(values, column.levels)
        spelt = pa.array(column.levels, pa.string()).take(pa.array(positions, mask=positions < 0))
        values = pc.coalesce(spelt, values)
    column = replace(column, cells=with_values(cells, values))
    if (
        not (own.type or own.dated or column.levels)
        and len(values) > MANY_VALUES
        and (unit := unit_of(values))
    ):
        fault = (
            f'holds a number with the unit "{unit}", as other cells do. Under the dataset\'s '
            "`columns`, give the column `type: number` to drop the unit, or `type: factor`."
        )
        return replace(
            column, problem=source.bad_cell(column, np.ones(len(values), bool), fault, "levels")
        )
    return replace(column, problem=cell_problem(source, column))
