"""Typing a wide table's plain numbers as a block, since calls for each column are slow."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import ColumnSettings
from twinfer.tables.cells import among, blanked, compact, flags, holds, present, trimmed
from twinfer.tables.codes import may_hold_codes
from twinfer.tables.gaps import limit_rows, without_gaps
from twinfer.tables.numbers import number_like, to_floats
from twinfer.tables.quantities import DECIMAL_COMMA, Draft
from twinfer.tables.table import Column, RawTable

_FEWEST_COLUMNS = 50
_CELLS_AT_ONCE = 200_000


@dataclass
class Plain:
    """Columns of numbers and gaps that raise no question, if the file's decimal mark is `mark`."""

    mark: str = "."
    marks: frozenset[str] = frozenset()
    drafts: dict[str, Draft] = field(default_factory=dict)
    marked: list[str] = field(default_factory=list)
    """Those in which the mark occurs."""


def plain_columns(raw: RawTable, settings: dict[str, ColumnSettings]) -> Plain:
    """Among those of a text file that share the dataset's settings, having none of their own."""
    times = Counter(map(id, settings.values()))
    names = [
        name for name in settings if times[id(settings[name])] > 1 and name not in raw.unusable
    ]
    at_once = _CELLS_AT_ONCE // max(len(raw.source.lines), 1)
    if len(names) < _FEWEST_COLUMNS or at_once < 10 or not raw.separator:
        return Plain()
    own = settings[names[0]]
    first = _end_to_end([raw.columns[name][:3] for name in names])
    numeric = number_like(first)
    plain = Plain(own.decimal or ("," if holds(first.filter(numeric), ",") else "."))
    # Words would slow the whole block.
    names = list(compress(names, numeric.reshape(len(names), -1).sum(axis=1)))
    for start in range(0, len(names), at_once):
        _add_block(plain, raw, names[start : start + at_once], own)
    return plain


def _end_to_end(columns: list[pa.ChunkedArray]) -> pa.Array:
    return trimmed(pa.concat_arrays([chunk for column in columns for chunk in column.chunks]))


def _add_block(plain: Plain, raw: RawTable, names: list[str], own: ColumnSettings) -> None:
    typed, rows = _end_to_end([raw.columns[name] for name in names]), len(raw.source.lines)
    cells, spellings = without_gaps(typed, own.missing or [], [])
    if limit_rows(typed, spellings):
        return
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
    if not plain.marks and marked.any():
        decimals = pc.binary_length(cells).fill_null(0).to_numpy().reshape(-1, rows) - point - 1
        size = np.abs(numbers)
        if (marked & ((decimals != 3) | (size < 1) | (size >= 1000))).any():
            plain.marks = frozenset(plain.mark)
    met = {text: {*np.unique(np.flatnonzero(among(typed, [text])) // rows)} for text in spellings}
    for at in np.flatnonzero(sound).tolist():
        column = Column(names[at], compact(cells.slice(at * rows, rows)), "number")
        remarks = [DECIMAL_COMMA] if plain.mark == "," and marked[at].any() else []
        plain.drafts[names[at]] = Draft(column, own, [x for x in met if at in met[x]], remarks)
    plain.marked += compress(names, marked.any(axis=1).tolist())
