"""Typing a wide table's plain numbers as a block, since calls for each column are slow."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import ColumnSettings
from twinfer.tables.cells import among, blanked, compact, flags, holds, present, trimmed
from twinfer.tables.codes import may_hold_codes
from twinfer.tables.gaps import without_gaps
from twinfer.tables.marks import Marks
from twinfer.tables.numbers import number_like, to_floats
from twinfer.tables.table import RawTable

_FEWEST_COLUMNS = 50
_CELLS_AT_ONCE = 200_000


@dataclass
class Plain:
    """Columns of numbers and gaps that raise no question, if the file's decimal mark is `mark`."""

    mark: str = "."
    marks: Marks = field(default_factory=Marks)
    cells: dict[str, pa.Array] = field(default_factory=dict)
    missing: dict[str, list[str]] = field(default_factory=dict)
    marked: set[str] = field(default_factory=set)
    """Those in which the mark occurs."""


def plain_columns(raw: RawTable, names: list[str], own: ColumnSettings) -> Plain:
    """Among those of a text file's columns that share these settings."""
    at_once = _CELLS_AT_ONCE // len(raw.source.lines) if raw.separator else 0
    if len(names) < _FEWEST_COLUMNS or at_once < 10:
        return Plain()
    first = _end_to_end([raw.columns[name][:3] for name in names])
    numeric = number_like(first)
    plain = Plain(own.decimal or ("," if holds(first.filter(numeric), ",") else "."))
    # Words would slow the whole block.
    names = np.array(names, object)[numeric.reshape(len(names), -1).any(axis=1)].tolist()
    for start in range(0, len(names), at_once):
        _add_block(plain, raw, names[start : start + at_once], own)
    return plain


def _end_to_end(columns: list[pa.ChunkedArray]) -> pa.Array:
    return trimmed(pa.concat_arrays([chunk for column in columns for chunk in column.chunks]))


def _add_block(plain: Plain, raw: RawTable, names: list[str], own: ColumnSettings) -> None:
    typed, rows = _end_to_end([raw.columns[name] for name in names]), len(raw.source.lines)
    cells, spellings = without_gaps(typed, own.missing or [], [])
    filled = present(cells).reshape(-1, rows)
    if plain.mark == ",":
        cells = blanked(cells, flags(pc.match_substring(cells, ".")))
        cells = pc.replace_substring(cells, ",", ".")
    numbers = to_floats(cells).reshape(-1, rows)
    padded = flags(pc.starts_with(cells, "0")) & (numbers.ravel() >= 1)
    odd = (filled & np.isnan(numbers)) | padded.reshape(-1, rows)
    sound = ~odd.any(axis=1) & (2 * filled.sum(axis=1) > rows) & ~may_hold_codes(numbers)

    point = pc.find_substring(cells, ".").fill_null(-1).to_numpy().reshape(-1, rows)
    marked = (point >= 0) & sound[:, None]
    if not plain.marks.decimal and marked.any():
        decimals = pc.binary_length(cells).fill_null(0).to_numpy().reshape(-1, rows) - point - 1
        size = np.abs(numbers)
        if (marked & ((decimals != 3) | (size < 1) | (size >= 1000))).any():
            plain.marks = Marks(frozenset(plain.mark))
    met = {text: {*np.unique(np.flatnonzero(among(typed, [text])) // rows)} for text in spellings}
    for at in np.flatnonzero(sound).tolist():
        plain.cells[names[at]] = compact(cells.slice(at * rows, rows))
        plain.missing[names[at]] = [text for text in met if at in met[text]]
    plain.marked.update(np.array(names, object)[marked.any(axis=1)])
