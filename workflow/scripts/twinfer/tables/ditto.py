"""Names that are typed once, at the top of their rows, and left blank below."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from twinfer.tables.cells import among, is_text, per_row, present, trimmed, values_of
from twinfer.tables.numbers import floats_by_row
from twinfer.tables.table import Column, Problem, Source


def filled_down(cells: pa.Array) -> pa.Array:
    """Give each empty cell the value above it. A spelling of missing, such as NA, is a value."""
    values = values_of(cells)
    empty = among(trimmed(values), [""]) if is_text(values) else False
    blank = per_row(cells, empty | ~present(values), True)
    return cells.take(np.maximum.accumulate(np.where(blank, 0, np.arange(len(cells)))))


def ditto_problem(source: Source, column: Column) -> Problem | None:
    """Each value, from the first row on, stands over blanks and differs from the one before.

    Numbers must also rise, as subjects' numbers do, since a measurement may be taken only at times.
    """
    cells = column.cells
    if 2 * cells.null_count < len(cells):
        return None
    rows = np.flatnonzero(present(cells))
    if len(rows) < 2 or rows[0] or (np.diff(rows, append=len(cells)) == 1).any():
        return None
    typed = cells.take(rows)
    if column.type == "number":
        steps = np.diff(floats_by_row(typed))
        if not ((steps > 0) & (steps % 1 == 0)).all():
            return None
    elif any(one == other for one, other in pairwise(typed.to_pylist())):
        return None
    return Problem(
        f'{source.place(1, column.name)} is empty under "{cells[0].as_py()}", as are the cells '
        "under each later value. Under the dataset's `columns`, give the column `blanks: as_above` "
        "if an empty cell repeats the value above it, or `blanks: missing`."
    )
