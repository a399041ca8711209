"""Noticing totals, means and footnotes among the data, which would pass for observations."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError, quoted
from twinfer.formatting import listing
from twinfer.names import fold
from twinfer.tables.arithmetic import evidence, summaries
from twinfer.tables.grid import skip_or_keep
from twinfer.tables.landmarks import CALLED, MOST_SUMMARY_ROWS, Sheet, numbers_in, tails
from twinfer.tables.numbers import to_float
from twinfer.tables.table import Column, Doubt, RawTable, Source, TypedTable

_LONG = 10_000
_MOST_LISTED = 1000
_MOST_AT_HEAD = 6


def refuse_totals(raw: RawTable, table: TypedTable, settings: DatasetSettings) -> None:
    source, keep = raw.source, settings.keep or []
    rows = _examined(table)
    sheet = Sheet.of(table, rows, keep)
    _refuse_staggered(sheet, replace(source, lines=source.lines[rows]))
    for places in sheet.places():
        if places.marked or not sheet.found.any():
            sheet.found[summaries(sheet, places)] = True
    found = sorted(
        {*_head(raw, table, sheet), *rows[sheet.found], *_foot(raw, table, rows[sheet.found])}
    )
    if found := [row for row in found if source.lines[row] not in keep][:_MOST_LISTED]:
        lines, cells = source.lines[found].tolist(), _cells(raw, found[0])
        what = "a note" if len(cells) == 1 < len(raw.columns) else "a row of totals or a summary"
        others = f"{source.row_word}{'s' * (len(lines) > 2)} {listing([*map(str, lines[1:])])}"
        too = f", as {'do' if len(lines) > 2 else 'does'} {others}" if lines[1:] else ""
        raise Doubt(
            f"{source.place(found[0])} looks like {what} "
            f"({quoted((cell[:60] for cell in cells.values()), most=5)}){too}. "
            + skip_or_keep(lines, settings),
            "skip",
            lines,
        )


def _examined(table: TypedTable) -> np.ndarray:
    """Of a long table only the ends, unless its last rows dwarf the others as a total would."""
    n = len(table.source.lines)
    if n > _LONG:
        ends = np.r_[: _LONG // 2, n - 10 * MOST_SUMMARY_ROWS : n]
        sizes = [np.nan_to_num(np.abs(each)) for each in numbers_in(table, ends).values()]
        foot = -MOST_SUMMARY_ROWS
        if not any(each[foot:].max() > 20 * each[:foot].max() > 0 for each in sizes):
            return ends
    return np.arange(n)


def _refuse_staggered(sheet: Sheet, source: Source) -> None:
    """Under columns of unequal length, one's mean may share its row with another's data."""
    if any(column.type == "factor" for column in sheet.columns):
        return
    for name, numbers in sheet.numbers.items():
        end = int(np.flatnonzero(np.isfinite(numbers)).max(initial=0)) + 1
        alone = replace(sheet, numbers={name: numbers}, groups=[], kept=sheet.kept[:end])
        rows = summaries(alone, tails([end])) if end < len(numbers) else []
        for other in sheet.numbers.values() if rows else ():
            scores = evidence([other], np.arange(rows[0]), rows[0])
            if scores is not None and scores.max() < 2:
                raise UserError(
                    f"{source.place(rows[0], name)} looks like a summary of the cells above it, "
                    "but stands beside data. Clear the summaries under the columns, or add "
                    f"`keep: {source.lines[rows].tolist()}` if they are data.",
                    "keep",
                )


def _cells(raw: RawTable, row: int) -> dict[str, str]:
    cells = {name: (column[row].as_py() or "").strip() for name, column in raw.columns.items()}
    return {name: cell for name, cell in cells.items() if cell}


def _head(raw: RawTable, table: TypedTable, sheet: Sheet) -> range:
    """A first row that is called a total, and the statistics that follow it."""
    n = len(sheet.kept)
    name, text = next(iter(_cells(raw, 0).items() if n > 3 else ()), ("", ""))
    if not re.fullmatch(CALLED, fold(text)) or _is_level(raw, table.columns.get(name), name, text):
        return range(0)
    for end in range(min(_MOST_AT_HEAD, n - 3), 1, -1):
        scores = (evidence(sheet.numbers.values(), np.arange(end, n), row) for row in range(end))
        if all(each is not None and each.max() > 0 for each in scores):
            return range(end)
    return range(1)


def _foot(raw: RawTable, table: TypedTable, summaries: np.ndarray) -> range:
    """The last rows, from the first that is a note or is called a total, if none is plain data."""
    lines = raw.source.lines
    end = start = len(lines)
    width = len(_cells(raw, 0))
    for row in range(end - 1, max(end - MOST_SUMMARY_ROWS, 1), -1):
        cells = _cells(raw, row)
        name, text = next(iter(cells.items()), ("", ""))
        apart = lines[row] > lines[row - 1] + 1
        column, partial = table.columns.get(name), len(cells) < width
        note = len(cells) == 1 < width and len(text.split()) >= (2 if apart else 4)
        word = not re.search(r"\d", text)
        misplaced = word and column and column.type == "number" and column.problem
        p_value = word and len(cells) == 2 and 0 < to_float([*cells.values()][1]) < 1
        odd = (misplaced and (apart or (partial and p_value))) or (apart and partial and p_value)
        if (note or odd or re.fullmatch(CALLED, fold(text))) and not _is_level(
            raw, column, name, text
        ):
            start = row
        elif not (partial or misplaced or row in summaries):
            break
    return range(start, end)


def _is_level(raw: RawTable, column: Column | None, name: str, text: str) -> bool:
    if column and fold(text) in map(fold, column.levels or []):
        return True
    return pc.sum(pc.equal(pc.utf8_trim_whitespace(raw.columns[name]), text)).as_py() > 1
