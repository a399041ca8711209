"""The rows that meet a `where`, and those for which a missing value leaves it open."""

import numpy as np

from twinfer.config.analysis import Use
from twinfer.config.where import Range, Where
from twinfer.errors import UserError, quoted
from twinfer.formatting import exact
from twinfer.formula.expression import parse_expression
from twinfer.tables.cells import present
from twinfer.tables.numbers import floats_by_row, to_float
from twinfer.tables.operands import column_named, computed
from twinfer.tables.problems import problem_in
from twinfer.tables.table import Column, Source, TypedTable
from twinfer.tables.variables import Variable, factor_of


def rows_meeting(table: TypedTable, where: Where) -> tuple[np.ndarray, np.ndarray]:
    """The rows that meet a condition, and those for which a missing value leaves it open."""
    conditions, kept = conditions_of(table, where)
    excluded = np.any([each.excluded for each in conditions.values()], axis=0)
    return kept, ~(kept | excluded)


def conditions_of(table: TypedTable, where: Where) -> tuple[dict[str, Variable], np.ndarray]:
    """Each condition, and the rows that meet them all."""
    if isinstance(where, str):
        return _expression(table, where)
    columns = {name: column_named(table, name, f"where.{name}") for name in where}
    conditions, wanted = {}, np.ones(len(table.source.lines), bool)
    # Sound columns go first, as they may leave out the bad cells of the rest.
    for name in sorted(where, key=lambda name: bool(columns[name].problem)):
        key, problem = f"where.{name}", problem_in(table.source, columns[name], wanted)
        if problem and problem.cause != "code":
            raise UserError(problem.message, key)
        conditions[name] = met = _condition(table.source, columns[name], where[name], key)
        wanted &= ~(met.gaps | met.excluded)
    return {name: conditions[name] for name in where}, wanted


def _expression(table: TypedTable, text: str) -> tuple[dict[str, Variable], np.ndarray]:
    """A row for which it is missing is put down to the columns that the row lacks."""
    result = computed(table, parse_expression(text), "where", filtering=True)
    if result.problem:
        raise UserError(result.problem.message, "where")
    try:
        truths = result.value.truths()
    except UserError as error:
        raise UserError(str(error), "where") from None
    unknown, excluded = np.isnan(truths), truths == 0
    gaps = {name: unknown & ~present(column.cells) for name, column in result.columns.items()}
    gaps[next(iter(gaps))] |= unknown & ~np.logical_or.reduce(list(gaps.values()))
    return {name: Variable(truths, gaps[name], excluded=excluded) for name in gaps}, truths == 1


def _condition(source: Source, column: Column, wanted: Range | list[str], key: str) -> Variable:
    if isinstance(wanted, Range):
        return _in_range(source, column, wanted, key)
    variable = factor_of(source, column, Use(key, column.name, "factor", (*dict.fromkeys(wanted),)))
    if column.type == "factor":
        return variable
    numbers = floats_by_row(column.cells)
    doubtful = np.isin(numbers, [to_float(each) for each in wanted]) & (variable.values < 0)
    if doubtful.any():
        row = int(doubtful.argmax())
        raise UserError(
            f'{source.place(row, column.name)}: "{column.cells[row].as_py()}" equals '
            f"{exact(numbers[row])} but is written differently from {quoted(wanted)}. Under the "
            "dataset's `columns`, give it `type: number` to keep both, or `type: factor` if "
            "they are different codes.",
            key,
        )
    return variable


def _in_range(source: Source, column: Column, bounds: Range, key: str) -> Variable:
    numbers = floats_by_row(column.cells)
    if column.type == "factor" and np.isnan(numbers).sum() > column.cells.null_count:
        raise UserError(
            f'`min` and `max` need numbers, but column "{column.name}" of {source.path} is a '
            "factor. List the values to keep instead.",
            key,
        )
    low = -np.inf if bounds.min is None else bounds.min
    high = np.inf if bounds.max is None else bounds.max
    return Variable(numbers, np.isnan(numbers), excluded=(numbers < low) | (numbers > high))
