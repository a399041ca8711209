"""Excel and OpenDocument workbooks."""

import datetime
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError, quoted, suggestion
from twinfer.formatting import count
from twinfer.tables.durations import clock_text
from twinfer.tables.grid import Grid, skip_or_keep
from twinfer.tables.header import TOP_ROWS
from twinfer.tables.layout import check_width, lay_out
from twinfer.tables.match import find_column
from twinfer.tables.numbers import number_like, to_float, to_floats
from twinfer.tables.sheet_marks import SheetMarks, sheet_marks
from twinfer.tables.table import Doubt, RawTable, Source
from twinfer.tables.typed import declarations

MOST_CELLS = 25_000_000
_EXCEL_DAY_0 = datetime.datetime(1899, 12, 31)
_MOST_UNPACKED = 2 * 10**9


def read_workbook(path: Path, settings: DatasetSettings) -> RawTable:
    sheet, name, seen = _open(path, settings)
    marks = seen or SheetMarks()
    rows = _rows(sheet, name)
    merged = _fill_merged_cells(sheet, rows)
    uncalculated = [(y, x) for y, x in marks.uncalculated if y < len(rows) and x < len(rows[0])]
    for row, at in uncalculated:
        rows[row][at] = 0.0
    columns = [_with_long_times(cells) for cells in zip(*rows, strict=True)]
    texts = [pa.chunked_array([list(map(_text, cells))], pa.string()) for cells in columns]
    grid = Grid(Source(name, np.arange(1, len(rows) + 1)), texts)
    if marks.hidden and settings.hidden_rows == "skip":
        shown = ~np.isin(grid.source.lines - 1, marks.hidden)
        grid = Grid(Source(name, grid.source.lines[shown]), [text.filter(shown) for text in texts])
    raw, positions = lay_out(grid, settings)
    names = dict(zip(positions, raw.columns, strict=True))
    stored = {
        column: texts[at].filter([type(cell) is float for cell in columns[at]]).combine_chunks()
        for at, column in names.items()
    }
    reading = [f'Read from sheet "{sheet.name}" of the workbook.', *raw.reading]
    if merged:
        reading.append("A cell merged over several rows gives its value to each of them.")
    if seen is None:
        reading.append("Hidden rows and percentages cannot be told from others in this file.")
    reading += _hidden_rows(raw.source, marks.hidden, rows, settings)
    unusable = raw.unusable | _uncalculated(raw.source, uncalculated, names)
    unusable |= _struck_through(raw.source, marks.struck, names, rows, settings)
    raw = replace(raw, reading=reading, stored=stored, unusable=unusable, public=[sheet.name])
    return _with_percentages(raw, marks.percent, names, columns, settings)


def _open(path: Path, settings: DatasetSettings) -> tuple[CalamineSheet, str, SheetMarks | None]:
    try:
        _check_unpacked_size(path, settings)
        # From a stream, the content decides the format and not the file's name.
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            sheet = _choose_sheet(workbook, settings)
            sheets = workbook.sheet_names
        height = (sheet.end or (0, 0))[0] + 1
        marks = sheet_marks(path, sheet.name, sheets.index(sheet.name), height)
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        if _has_password(path):
            raise UserError(
                f"{settings.path} has a password. Save a copy without.", "path"
            ) from None
        raise UserError(
            f"{settings.path} cannot be read as a workbook ({error}). Unpack it if it is an "
            "archive, or save it again as .xlsx, without any stray cell far from the table.",
            "path",
        ) from None
    return sheet, f'{settings.path}, sheet "{sheet.name}"' if sheets[1:] else settings.path, marks


def _has_password(path: Path) -> bool:
    """calamine says so only when it has the file's name."""
    try:
        CalamineWorkbook.from_path(path).close()
    except CalamineError as error:
        return isinstance(error, PasswordError)
    return False


def _hidden_rows(
    source: Source, hidden: list[int], rows: list[list], settings: DatasetSettings
) -> list[str]:
    """A filter may have been left on by chance, or rows hidden so as to exclude them."""
    if settings.hidden_rows == "skip":
        filled = sum(row < len(rows) and any(cell != "" for cell in rows[row]) for row in hidden)
        return [f"{count(filled, 'hidden row was', 'hidden rows were')} left out."] * bool(filled)
    found = np.flatnonzero(np.isin(source.lines - 1, hidden))
    if len(found) and not settings.hidden_rows:
        raise Doubt(
            f"{source.place(found[0])} is hidden or filtered out in the sheet"
            f"{f', with {len(found) - 1:,} more' * (len(found) > 1)}. Add `hidden_rows: keep` to "
            "analyse such rows, or `hidden_rows: skip` to leave them out.",
            "hidden_rows",
            "keep",
        )
    return [f"{count(len(found), 'hidden row was', 'hidden rows were')} kept."] * bool(len(found))


def _uncalculated(
    source: Source, cells: list[tuple[int, int]], names: dict[int, str]
) -> dict[str, str]:
    data = set((source.lines - 1).tolist()) if cells else set()
    first = {at: row for row, at in sorted(cells, reverse=True) if row in data and at in names}
    return {
        names[at]: f"{source.place(int(np.searchsorted(source.lines, row + 1)), names[at])} holds "
        "a formula that was never calculated, as when a program writes a workbook. Open the file "
        "in a spreadsheet, recalculate it and save it, or compute the column with `derive`."
        for at, row in first.items()
    }


def _struck_through(
    source: Source,
    cells: list[tuple[int, int]],
    names: dict[int, str],
    rows: list[list],
    settings: DatasetSettings,
) -> dict[str, str]:
    """A line through a row's first cell stands for the row, and any other for its own value."""
    data = set(source.lines.tolist()) - set(settings.keep or []) if cells else set()
    struck = defaultdict(list)
    for row, at in sorted(cells):
        if row + 1 in data and at in names and rows[row][at] != "":
            struck[at].append(row + 1)
    reasons = {}
    for at, lines in sorted(struck.items()):
        found = np.searchsorted(source.lines, lines).tolist()
        reasons[names[at]] = (
            f"{source.place(found[0], names[at])} has a line through it{source.also(found)}. "
            f"{skip_or_keep(lines, settings)} To leave out one value alone, clear its cell."
        )
        if at == min(names) and len(lines) < len(data):
            raise Doubt(reasons[names[at]], "skip", lines)
    return reasons


def _with_percentages(
    raw: RawTable,
    percent: list[tuple[int, int]],
    names: dict[int, str],
    columns: list[Sequence],
    settings: DatasetSettings,
) -> RawTable:
    """35% is stored as 0.35, which is wrong beside a plain 40 or under the unit `%`."""
    rows_by_column = defaultdict(set)
    for row, at in percent:
        if at in names:
            rows_by_column[at].add(row)
    declared = declarations(list(raw.columns), settings) if percent else {}
    for at, rows in rows_by_column.items():
        name, lines = names[at], (raw.source.lines - 1).tolist()
        shown = np.array([row in rows and type(columns[at][row]) is float for row in lines])
        texts = raw.columns[name].combine_chunks()
        codes = [0, *map(to_float, declared[name].missing or [])]
        others = pc.utf8_rtrim(texts.filter(~shown), " %")
        mixed = (number_like(others) & ~np.isin(to_floats(others), codes)).any()
        if not (shown.any() and (mixed or declared[name].unit == "%")):
            continue
        hundredfold = [f"{100 * number:.13g}" for number in to_floats(texts.filter(shown))]
        cells = pa.array([f"{text}%" for text in hundredfold] if mixed else hundredfold)
        stored = pa.concat_arrays([raw.stored[name], pa.array(hundredfold)])
        raw = replace(
            raw,
            columns=raw.columns
            | {name: pa.chunked_array([pc.replace_with_mask(texts, shown, cells)])},
            stored=raw.stored | {name: stored},
            reading=[*raw.reading, f'Percentages in "{name}" were read as the sheet shows them.'],
        )
    return raw


def _with_long_times(cells: Sequence) -> Sequence:
    """Among times of day, Excel's 26 hours come as two o'clock on its first day, in 1900."""
    if datetime.time not in set(map(type, cells)):
        return cells
    return [
        datetime.datetime.fromisoformat(str(cell)) - _EXCEL_DAY_0
        if isinstance(cell, datetime.date) and cell.year == 1900
        else cell
        for cell in cells
    ]


def _check_unpacked_size(path: Path, settings: DatasetSettings) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED:
                raise UserError(f"{settings.path} unpacks to over 2 GB. Save it as CSV.", "path")


def _choose_sheet(workbook: CalamineWorkbook, settings: DatasetSettings) -> CalamineSheet:
    def load(name: str) -> CalamineSheet:
        excel = not settings.path.lower().endswith(".ods")
        return workbook.get_sheet_by_name(name, load_merged_cells=excel)

    if settings.sheet:
        if name := find_column(settings.sheet, workbook.sheet_names):
            return load(name)
        hint = suggestion(settings.sheet, workbook.sheet_names)
        raise UserError(f'{settings.path} has no sheet "{settings.sheet}". {hint}', "sheet")
    sheets = [
        load(each.name)
        for each in workbook.sheets_metadata
        if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
    ]
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        raise UserError(f"{settings.path} is empty. Save the table again.", "path")
    fitting = [sheet for sheet in sheets if _holds_table(sheet)] or sheets
    if len(fitting) > 1:
        raise Doubt(
            f"{settings.path} has several sheets that hold a table: "
            f"{quoted(sheet.name for sheet in fitting)}. "
            f'Choose one, as in `sheet: "{fitting[0].name}"`.',
            "sheet",
            fitting[0].name,
        )
    return fitting[0]


def _holds_table(sheet: CalamineSheet) -> bool:
    """Data has a column with several numbers or a repeated value, and notes seldom do."""
    for column in zip(*sheet.to_python(nrows=TOP_ROWS), strict=True):
        texts = [text for text in map(_text, column) if text]
        if len(set(texts)) < len(texts) or number_like(pa.array(texts, pa.string())).sum() > 1:
            return True
    return False


def _rows(sheet: CalamineSheet, name: str) -> list[list]:
    height, width = (last + 1 for last in sheet.end or (0, 0))
    check_width(name, width)
    if height * width > MOST_CELLS:
        raise UserError(
            f"{name} spans {height:,} rows and {width:,} columns, and the most is {MOST_CELLS:,} "
            "cells. Clear any stray cell far from the table, or save it as CSV.",
            "path",
        )
    return sheet.to_python(skip_empty_area=False, preserve_errors=True) or [[""]]


def _fill_merged_cells(sheet: CalamineSheet, rows: list[list]) -> bool:
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return False
    tall = [
        (top, bottom, left)
        for (top, left), (bottom, right) in ranges
        if top < min(bottom, len(rows)) and left == right < len(rows[0])
    ]
    for top, bottom, column in tall:
        for row in rows[top + 1 : bottom + 1]:
            row[column] = rows[top][column]
    return bool(tall)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta):
        return clock_text(cell)
    return str(cell)
