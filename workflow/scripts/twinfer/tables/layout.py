"""Finding the header and the data rows in a grid of text, from a text file or a sheet."""

import json
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError, quoted
from twinfer.formatting import count, listing
from twinfer.tables.blocks import refuse_several_tables
from twinfer.tables.cells import flags, stripped, trimmed
from twinfer.tables.grid import Grid, Rearranged, blank, skip_or_keep
from twinfer.tables.header import TOP_ROWS, Top
from twinfer.tables.numbers import number_like
from twinfer.tables.stacked import refuse_second_header, refuse_stacked_header, told_apart
from twinfer.tables.table import Doubt, RawTable, Source

MOST_COLUMNS = 20_000


def check_width(path: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise UserError(
            f"{path} has {columns:,} columns, and the most is {MOST_COLUMNS:,}. "
            "Save the columns that you need as another file.",
            "path",
        )


def lay_out(grid: Grid, settings: DatasetSettings) -> tuple[RawTable, list[int]]:
    """The named columns under the header, and where in the grid each of them is."""
    source = grid.source
    grid, outside, left = grid.within(settings.range) if settings.range else (grid, False, 0)
    empty = grid.empty_rows() | outside
    skipped = _listed(source, settings.skip or [], "skip")
    # A line to keep may be in a longer file of the same pattern.
    kept = np.isin(source.lines, settings.keep or [])
    rows = np.flatnonzero(~empty & ~skipped)
    if not len(rows):
        raise UserError(f"{source.path} is empty. Save the table again.", "path")
    header = _header_row(grid, rows, empty, settings)
    body = rows if header is None else rows[rows > header]
    if not len(body):
        raise UserError(f"{source.path} has no data under its header. Save it again.", "path")
    data = grid.take(body)
    if header is not None and not settings.range:
        refuse_several_tables(grid, rows, empty, header, settings)
    if header is not None and not (settings.header or settings.names):
        refuse_stacked_header(grid, header, data, settings)
    if grid.separator and settings.short_rows == "refuse":
        _refuse_short_rows(grid, body, header, settings)

    headings = [""] * len(data.columns) if header is None else told_apart(grid, header)
    names, notes = _names(data, headings, int(source.lines[header or 0]), settings)
    if header is not None:
        _refuse_unsplit(data, names)
        refuse_second_header(data, names, settings)
        _refuse_repeated_header(data, grid.cells(header), kept[body], settings)
        if headings != grid.cells(header) and not settings.names:
            notes.append("Repeated headings begin with the name of the group above them.")
    reading = [f"The table is in {settings.range.upper()}."] if settings.range else []
    reading += _reading(source, header, rows, skipped, empty[body[0] : body[-1]]) + notes
    first = {name: position for position, name in reversed(names.items())}
    positions = sorted(first.values())
    cells = {names[position]: data.columns[position] for position in positions}
    unusable = _repeated_names(source, header, names)
    raw = RawTable(data.source, cells, reading, grid.separator, unusable=unusable)
    return raw, [left + position for position in positions]


def _listed(source: Source, lines: list[int], key: str) -> np.ndarray:
    if absent := [line for line in lines if line > source.lines[-1]]:
        raise UserError(
            f"{source.path} ends at {source.line(-1)}, before {absent[0]}. Correct the number.", key
        )
    return np.isin(source.lines, lines)


def _header_row(
    grid: Grid, rows: np.ndarray, empty: np.ndarray, settings: DatasetSettings
) -> int | None:
    source = grid.source
    if settings.header:
        found = np.flatnonzero(_listed(source, [settings.header], "header") & ~empty)
        if not len(found):
            where = f"{source.path}, {source.row_word} {settings.header}"
            raise UserError(f"{where} is empty. Give the one that holds the names.", "header")
        return int(found[0])
    top = Top.of(grid.left(), settings, rows)
    if settings.names:
        if top.names_numbers(0) and source.lines[rows[0]] not in (settings.keep or []):
            line = source.lines[rows[0]]
            raise UserError(
                f"{source.place(rows[0])} looks like a header ({grid.show(rows[0])}), but `names` "
                f"is for a file without one. Add `header: {line}` to replace it, or "
                f"`keep: [{line}]` if it is data.",
                "names",
            )
        return None
    position = top.header(after_gap=empty[np.maximum(rows[:TOP_ROWS] - 1, 0)])
    if top.is_data(position):
        raise UserError(
            f"{source.place(rows[position])} holds data ({grid.show(rows[position])}), not the "
            "columns' names. Give them as `names: [...]`, or say which "
            f"{source.row_word} holds them, as in `header: {source.lines[rows[position]]}`.",
            "names",
        )
    return int(rows[position])


def _refuse_short_rows(
    grid: Grid, body: np.ndarray, header: int | None, settings: DatasetSettings
) -> None:
    names = settings.names or grid.cells(header or 0)
    width = min(max(position for position, name in enumerate(names, 1) if name), len(grid.columns))
    short = body[flags(grid.columns[width - 1].is_null())[body]]
    if len(short):
        row = int(short[0])
        fields = sum(column[row].is_valid for column in grid.columns)
        later = f" {count(len(short) - 1, 'later line is', 'later lines are')} short too."
        raise UserError(
            f"{grid.source.place(row)} has {count(fields, 'field')} ({grid.show(row)}) for "
            f"{width} columns.{later if len(short) > 1 else ''} Correct it, leave it out with "
            f"`skip: [{grid.source.lines[row]}]`, or set `short_rows: pad` if the absent fields "
            "are the last ones.",
            "short_rows",
        )


def _names(
    data: Grid, headings: list[str], line: int, settings: DatasetSettings
) -> tuple[dict[int, str], list[str]]:
    """The name at each position that has a heading or any value."""
    cleaned = trimmed(pa.array([" ".join(text.split()) for text in headings])).to_pylist()
    names = {position: name for position, name in enumerate(cleaned) if name}
    unnamed = [at for at, name in enumerate(cleaned) if not (name or blank(data.columns[at]).all())]
    if settings.names:
        used = sorted([*names, *unnamed])
        spanned = [*range(min(len(settings.names), len(cleaned)))]
        used = spanned if len(used) != len(settings.names) and used[-1] in spanned else used
        if len(used) != len(settings.names):
            raise UserError(
                f"{data.source.path} has {count(len(used), 'column')}, but `names` lists "
                f"{len(settings.names)}. Give one name for each, or set `separator`.",
                "names",
            )
        return dict(zip(used, settings.names, strict=True)), []
    if data.separator and (beyond := [position for position in unnamed if position > max(names)]):
        if beyond == unnamed == [len(names)]:
            _refuse_row_names(data, [*names.values()], line)
        row = int(blank(data.columns[beyond[0]]).argmin())
        raise UserError(
            f'{data.source.place(row)} has "{data.cells(row)[beyond[0]]}" in field '
            f"{beyond[0] + 1}, but the header ends at field {max(names) + 1}. A value that holds "
            "the separator needs quotes. Correct the line, or check `separator`, or name every "
            "column with `names` and `header`.",
            "separator",
        )
    invented = {position: f"column {position + 1}" for position in unnamed}
    note = f"Columns with no heading are named by position: {quoted(invented.values())}."
    return dict(sorted((names | invented).items())), [note] if invented else []


def _refuse_unsplit(data: Grid, names: dict[int, str]) -> None:
    """As where a spreadsheet opened a text file with another separator, and saved it."""
    if len(names) > 1:
        return
    [(position, heading)] = names.items()
    cells = data.columns[position][:TOP_ROWS].combine_chunks()
    if number_like(cells).any():
        return
    for mark in ",;":
        if {*pc.count_substring(cells, mark).to_pylist()} == {heading.count(mark)} != {0}:
            raise UserError(
                f'{data.source.path} has each whole line in one cell, under "{heading[:60]}". Use '
                "the file as it was before a spreadsheet saved it, split the column with Text to "
                "Columns, or check `separator`.",
                "path",
            )


def _refuse_row_names(data: Grid, headings: list[str], line: int) -> None:
    """As R writes them without quotes. After a comma, the extra field may be a decimal instead."""
    first, last = data.columns[0], data.columns[len(headings)]
    if data.separator != "," and not blank(last).any() and len(first.unique()) == len(first):
        names = ["row", *headings]
        raise Rearranged(
            f"{data.source.place(0)} and all later lines have one field more than the header. If "
            f"they begin with row names, as R writes them, add `header: {line}` and "
            f"`names: {json.dumps(names, ensure_ascii=False)}`. Otherwise name the last column.",
            {"header": line, "names": names},
        )


def _repeated_names(source: Source, header: int | None, names: dict[int, str]) -> dict[str, str]:
    where = source.path if header is None else source.place(header)
    setting = "" if header is None else f" and `header: {source.lines[header]}`"
    return {
        name: f'{where}: the name "{name}" is repeated, in columns '
        f"{listing([str(at + 1) for at, each in names.items() if each == name])}. Rename one in "
        f"the file, or give the dataset `names` for all its columns{setting}."
        for name, times in Counter(names.values()).items()
        if times > 1
    }


def _refuse_repeated_header(
    data: Grid, headings: list[str], kept: np.ndarray, settings: DatasetSettings
) -> None:
    """As where two files were joined. A lone column may well be named after one of its levels."""
    source = data.source
    same = ~kept & (len(headings) > 1)
    for column, heading in zip(data.columns, headings, strict=True):
        if heading and same.any():
            cells = stripped(column if same.all() else column.filter(same))
            same[same] = flags(pc.equal(cells, heading))
    if same.any():
        lines, place = source.lines[same][:50].tolist(), source.place(int(same.argmax()))
        raise Doubt(f"{place} repeats the header. {skip_or_keep(lines, settings)}", "skip", lines)


def _reading(
    source: Source, header: int | None, rows: np.ndarray, skipped: np.ndarray, gaps: np.ndarray
) -> list[str]:
    sentences = []
    if header is None:
        sentences.append("The config names the columns.")
    elif len(above := rows[rows < header]):
        sentences.append(
            f"The header is {source.line(header)}; {count(len(above), source.row_word)} of text "
            f"above it {'was' if len(above) == 1 else 'were'} skipped."
        )
    if skipped.any():
        left_out = [source.line(row) for row in map(int, np.flatnonzero(skipped))]
        sentences.append(f"The config leaves out {listing(left_out)}.")
    if gaps.any():
        sentences.append(f"{count(gaps.sum(), 'empty row was', 'empty rows were')} skipped.")
    return sentences
