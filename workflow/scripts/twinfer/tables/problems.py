"""Following a column's problem to the rows that it concerns, as rows are moved or left out."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from twinfer.tables.cells import among, blanked, compact, decoded, per_row, present, values_of
from twinfer.tables.codes import far_codes
from twinfer.tables.faults import cell_problem
from twinfer.tables.numbers import to_floats
from twinfer.tables.table import Column, Problem, Source

_GRAVITY = ("other", "levels", "detection_limit", "code")


def problem_in(source: Source, column: Column, kept: np.ndarray) -> Problem | None:
    """A bad cell matters only in a row that is kept. A doubt about the whole column always does."""
    if not column.problem or kept.all():
        return column.problem
    if column.problem.rows is not None:
        return column.problem if kept[column.problem.rows].any() else None
    codes = far_codes(column.cells) if column.problem.cause == "code" else []
    if cell_problem(source, column, codes=codes) != column.problem:
        return column.problem
    cells = compact(blanked(decoded(column.cells), ~kept))
    return cell_problem(source, replace(column, cells=cells), codes=codes)


def faulty_rows(source: Source, column: Column) -> np.ndarray:
    """Every row, if the problem is with the column as a whole."""
    cells, problem = column.cells, column.problem
    if not problem or problem.rows is not None:
        return marked(problem.rows or [] if problem else [], len(cells))
    values = values_of(cells)
    whole = problem_in(source, column, np.zeros(len(cells), bool))
    if whole or (column.type == "factor" and not column.levels):
        return np.ones(len(cells), bool)
    if column.levels:
        return per_row(cells, present(values) & ~among(values, column.levels), False)
    numbers = to_floats(values)
    codes = far_codes(cells) if problem.cause == "code" else []
    return per_row(cells, (present(values) & np.isnan(numbers)) | np.isin(numbers, codes), False)


def marked(rows: list[int], size: int) -> np.ndarray:
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask


def placed(problem: Problem | None, rows: np.ndarray) -> Problem | None:
    """The problem as one of just these rows."""
    return replace(problem, rows=np.flatnonzero(rows).tolist()) if problem and rows.any() else None


def together(problems: Iterable[Problem | None]) -> Problem | None:
    """The gravest of several placed problems, as one of all their rows."""
    found = sorted(filter(None, problems), key=lambda each: _GRAVITY.index(each.cause))
    rows = sorted({row for each in found for row in each.rows or ()})
    return replace(found[0], rows=rows) if found else None
