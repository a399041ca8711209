"""Noticing totals, means and footnotes among the data, which would pass for observations."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError, quoted
from twinfer.names import fold
from twinfer.tables.arithmetic import dose_evidence, evidence, summaries
from twinfer.tables.grid import skip_or_keep
from twinfer.tables.landmarks import CALLED, IF_PLAIN, MOST_SUMMARY_ROWS, Sheet, numbers_in, tails
from twinfer.tables.numbers import to_float
from twinfer.tables.table import Column, Doubt, RawTable, Source, TypedTable

_LONG = 10_000
_MOST_LISTED = 1000
_EXAMPLE = re.compile(r"(?i)(?:example|e\.g|beispiel|exemple|ejemplo|(?:記入)?例|예시?)[.:]?")


def refuse_totals(raw: RawTable, table: TypedTable, settings: DatasetSettings) -> None:
    source, keep = raw.source, settings.keep or []
    rows = _examined(raw, table)
    sheet = Sheet.of(table, rows, keep)
    below = _summary_rows(sheet, rows)
    if all(column.type == "number" for column in sheet.columns[1:]):
        _refuse_staggered(sheet, source.take(rows))
    found = sorted({*below, *_foot(raw, table, below)})
    found = found or _summary_rows(Sheet.of(table, rows[::-1], keep), rows[::-1])[::-1].tolist()
    found = found or [0] * _opens_with_stranger(raw, table)
    labels = sum(column.type == "factor" and column.cells[0].is_valid for column in sheet.columns)
    doses = (
        not found and labels < 2 and dose_evidence(sheet.numbers.values(), 2 + labels) > IF_PLAIN
    )
    if found := [row for row in found or [0] * doses if source.lines[row] not in keep][
        :_MOST_LISTED
    ]:
        lines, cells = source.lines[found].tolist(), _cells(raw, found[0])
        what = "a note" if len(cells) == 1 < len(raw.columns) else "a row of totals or a summary"
        what = "a row of doses or times" if doses else what
        what = "an example" if any(map(_EXAMPLE.fullmatch, cells.values())) else what
        raise Doubt(
            f"{source.place(found[0])} looks like {what} "
            f"({quoted((cell[:60] for cell in cells.values()), most=5)}){source.also(found)}. "
            + skip_or_keep(lines, settings),
            "skip",
            lines,
        )


def _summary_rows(sheet: Sheet, rows: np.ndarray) -> np.ndarray:
    for places in sheet.places():
        if sheet.upward:
            first = [each for each in places.alternatives if each and each[0].stop == len(rows)]
            places = replace(places, alternatives=first[: not sheet.found.any()])
        if places.marked or not sheet.found.any():
            sheet.found[summaries(sheet, places)] = True
    return rows[sheet.found]


def _examined(raw: RawTable, table: TypedTable) -> np.ndarray:
    """Of a long table only the ends, unless one dwarfs the rest or is called a summary."""
    n, edge = len(table.source.lines), MOST_SUMMARY_ROWS
    if n > _LONG and not any(re.fullmatch(CALLED, cell) for cell in _cells(raw, 0).values()):
        ends = np.r_[: _LONG // 2, n - 10 * edge : n]
        sizes = [np.nan_to_num(np.abs(each)) for each in numbers_in(table, ends).values()]
        if not any(each.max() > 20 * each[edge:-edge].max() > 0 for each in sizes):
            return ends
    return np.arange(n)


def _refuse_staggered(sheet: Sheet, source: Source) -> None:
    """Under columns of unequal length, one's mean may share its row with another's data."""
    for name, numbers in sheet.numbers.items():
        end = int(np.flatnonzero(np.isfinite(numbers)).max(initial=0)) + 1
        if not np.isnan(numbers[end - 2 :]).any():
            continue
        own = {"numbers": {name: numbers}, "groups": [], "found": sheet.found & False}
        rows = summaries(replace(sheet, kept=sheet.kept[:end], **own), tails([end]))
        for other in [each for each in sheet.numbers.values() if rows and each is not numbers]:
            scores = evidence([other], np.arange(rows[0]), rows[0])
            if scores is not None and (scores.max() < 2 or not sheet.found[rows[0]]):
                raise UserError(
                    f"{source.place(rows[0], name)} looks like a summary of the cells above it, "
                    "but stands beside data. Clear the summaries under the columns, or add "
                    f"`keep: {source.lines[rows].tolist()}` if they are data.",
                    "keep",
                )


def _cells(raw: RawTable, row: int) -> dict[str, str]:
    cells = {name: (column[row].as_py() or "").strip() for name, column in raw.columns.items()}
    return {name: cell for name, cell in cells.items() if cell}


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
        p_value = word and partial and len(cells) == 2 and 0 < to_float([*cells.values()][1]) < 1
        odd = sum(map(bool, [misplaced, apart, p_value])) > 1
        called = note or odd or re.fullmatch(CALLED, fold(text))
        if called and not _is_level(raw, column, name, text):
            start = row
        elif not (partial or misplaced or row in summaries):
            break
    return range(start, end)


def _opens_with_stranger(raw: RawTable, table: TypedTable) -> bool:
    """A template's example, or a total among numbers or among groups that all recur."""
    for name, text in _cells(raw, 0).items():
        example, column = _EXAMPLE.fullmatch(text), table.columns.get(name)
        if (example or re.fullmatch(CALLED, text)) and not _is_level(raw, column, name, text):
            _, *others = pc.value_counts(raw.columns[name]).field("counts").to_pylist()
            if example or min(others, default=0) > 2 or (column and column.type == "number"):
                return True
    return False


def _is_level(raw: RawTable, column: Column | None, name: str, text: str) -> bool:
    if column and fold(text) in map(fold, column.levels or []):
        return True
    return pc.sum(pc.equal(pc.utf8_trim_whitespace(raw.columns[name]), text)).as_py() > 1
