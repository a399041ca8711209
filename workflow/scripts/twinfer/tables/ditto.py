"""Names that are typed once, at the top of their rows, with blanks or ditto marks below."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa

from twinfer.config.dataset import ColumnSettings
from twinfer.tables.cells import (
    among,
    compact,
    decoded,
    is_text,
    per_row,
    present,
    text_bytes,
    trimmed,
    values_of,
)
from twinfer.tables.numbers import floats_by_row
from twinfer.tables.table import Column, Problem, Source

_MARKS = ['"', '-"-', "”", "“", "″", "〃", "ditto", "Ditto", "同上"]
_TRACE = re.compile("|".join(_MARKS).encode())


def filled_down(cells: pa.Array, own: ColumnSettings) -> tuple[pa.Array, list[str]]:
    """Give ditto marks the value above them, and empty cells too if asked. NA is a value."""
    values, blanks = values_of(cells), own.blanks == "as_above"
    # Cells that mostly differ are slow to search, and hold few marks if any.
    if not (blanks or (pa.types.is_dictionary(cells.type) and _may_hold_marks(values))):
        return cells, []
    marks = [each for each in _MARKS if each not in [*own.codes, *(own.missing or ())]]
    found = among(trimmed(values), marks + [""] * blanks) if is_text(values) else np.False_
    if not (blanks or found.any()):
        return cells, []
    repeats = per_row(cells, found | (~present(values) & blanks), blanks)
    above = np.maximum.accumulate(np.where(repeats, 0, np.arange(len(cells))))
    what = "Empty cells" if blanks else "Ditto marks"
    return compact(decoded(cells.take(above))), [what + " in {} took the value above them."]


def _may_hold_marks(values: pa.Array) -> bool:
    return is_text(values) and bool(_TRACE.search(text_bytes(values).data))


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
