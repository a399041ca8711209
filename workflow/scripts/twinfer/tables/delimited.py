"""Text files: from bytes to a grid of fields."""

import codecs
import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError
from twinfer.tables.cells import flags
from twinfer.tables.encoding import in_utf8
from twinfer.tables.grid import Grid
from twinfer.tables.layout import check_width, lay_out
from twinfer.tables.table import RawTable, Source

# In order of preference, for files that several would split.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas"}
_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
# Stands for the separator of a single column.
_NO_SEPARATOR = "\x1f"
_MOST_BREAKS = 50


def read_text(path: Path, settings: DatasetSettings) -> RawTable:
    data, encoding = in_utf8(path.read_bytes(), settings)
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if re.match(rb"\s*(<\?xml|<!doctype|<html|<table|\[?\s*\{\s*\")", data, re.IGNORECASE):
        raise UserError(
            f"{settings.path} holds HTML, XML or JSON. Save it as CSV or as a workbook.", "path"
        )
    separator = _given_separator(settings)
    if hint := re.match(rb'"?sep=(.)"?(?=\n)', data):
        data, separator = data[hint.end() :], separator or hint[1].decode()
    data = _without_open_quotes(data, settings)
    lines = _first_lines(data)
    separator = separator or _likeliest_separator(lines, settings)
    if _has_row_names(data, lines, separator):
        data = f'""{separator}'.encode() + data
    grid = _grid(_tidied(data, separator), separator, settings.path)
    del data
    raw, _ = lay_out(grid, settings)
    names = _SEPARATORS | {" ": "spaces"}
    fields = f"fields separated by {names.get(separator, repr(separator))}"
    shape = "a single column" if separator == _NO_SEPARATOR else fields
    opening = f"Read as {encoding} text with {shape}."
    return replace(raw, reading=[opening, *raw.reading])


def _given_separator(settings: DatasetSettings) -> str | None:
    separator = _WORDS.get(settings.separator or "", settings.separator)
    if separator and (len(separator.encode()) > 1 or separator in '"\n\r\0'):
        raise UserError(
            f'"{separator}" cannot separate fields. Give one character, `tab` or `space`.',
            "separator",
        )
    return separator


def _without_open_quotes(data: bytes, settings: DatasetSettings) -> bytes:
    """In a line that the config leaves out, a quote that is never closed swallows nothing."""
    left_out = {*(settings.skip or []), *range(1, settings.header or 0)}
    if not left_out or b'"' not in data:
        return data
    lines = data.split(b"\n", min(max(left_out) + _MOST_BREAKS, len(data)))
    for at, line in enumerate(lines):
        if at + 1 in left_out and line.count(b'"') % 2 and b"\n" not in line:
            below = b"\n".join(lines[at + 1 : at + _MOST_BREAKS])
            above = b"\n".join(lines[:at])
            if not (above.count(b'"') % 2 or re.match(rb'(?:[^"]|"")*+"(?:[,;|\t\n]|$)', below)):
                lines[at] = line.replace(b'"', b"")
    return b"\n".join(lines)


def _has_row_names(data: bytes, lines: list[str], separator: str) -> bool:
    """R's `write.table` quotes the headings and the rows' names, and gives the names no heading."""
    quoted = f'(?:"[^"\n]*"{re.escape(separator)})'
    if not re.match(f'{quoted}*"[^"\n]*"\n{quoted}'.encode(), data):
        return False
    rows = lines[1:-1] or lines[1:]
    fields = lines[0].count(separator) + 1
    return all(row.count(separator) == fields and not row.endswith(separator) for row in rows)


def _first_lines(data: bytes) -> list[str]:
    """The first lines that hold anything, with each quoted text reduced to a letter."""
    head = re.sub(r'"[^"]*"', "x", data[:1_000_000].decode(errors="ignore"))
    return [line for line in head.split("\n", 200)[:200] if line.strip()]


def _likeliest_separator(lines: list[str], settings: DatasetSettings) -> str:
    """The one that splits most lines, given that a comma between digits may be a decimal mark."""
    if settings.names and len(settings.names) == 1 and not any(";" in line for line in lines):
        return _NO_SEPARATOR
    scores = {each: sum(each in line for line in lines) for each in _SEPARATORS}
    splitting = [each for each in _SEPARATORS if 2 * scores[each] > len(lines)]
    scores[","] = sum(bool(re.search(r",(?:(?!\d)|(?<!\d,))", line)) for line in lines)
    best = max(splitting, key=scores.__getitem__, default=None)
    if best and (scores[best] or settings.names or any(line.count(best) > 1 for line in lines)):
        return best
    first, *rest = [len(line.split()) for line in lines[:-1]] or [1]
    # A header lacks one field where the rows have names.
    aligned = {*rest} <= {first} != {1} or (len(rest) > 1 and {*rest} == {first + 1} and first > 1)
    if aligned and (not settings.path.lower().endswith(".csv") or lines[0].startswith("x x")):
        return " "
    # Titles and short lines may outnumber the full ones.
    best = max(_SEPARATORS, key=scores.__getitem__)
    return best if scores[best] > 1 else _NO_SEPARATOR


def _tidied(data: bytes, separator: str) -> bytes:
    if separator == " ":
        data = re.sub(rb"(?m)^ | $", b"", re.sub(rb"[ \t]+", b" ", data))
    elif b'"' in data and re.search((mark := re.escape(separator).encode()) + b' +"|="', data):
        # A quote would open no field after a space, nor in ="001", which keeps zeros in Excel.
        data = re.sub(b'(?m)(^|%b) *=?("(?:[^"]|"")*+")' % mark, rb"\1\2", data)
    return data if data.endswith(b"\n") else data + b"\n"


def _grid(data: bytes, separator: str, path: str) -> Grid:
    width = 1 + max((line.count(separator) for line in _first_lines(data)), default=0)
    while True:
        check_width(path, width)
        try:
            table, widest = _fields(data, separator, width)
        except pa.ArrowInvalid:
            raise UserError(
                f"{path} has a line of many megabytes, or a quote that is never closed. "
                "Correct it, or save the table again.",
                "path",
            ) from None
        if widest <= width:
            break
        width = widest
    lines = np.arange(1, table.num_rows + 1)
    if b'"' in data and (data.count(b"\n") > table.num_rows or _ends_in_quotes(table)):
        lines = _lines_with_breaks(data, table, separator, path)
    return Grid(Source(path, lines, "line"), table.columns, separator)


def _fields(data: bytes, separator: str, width: int) -> tuple[pa.Table, int]:
    """Every line that has at most `width` fields, and the most fields in any other."""
    widest = 0

    def note(row: pyarrow.csv.InvalidRow) -> str:
        nonlocal widest
        widest = max(widest, row.actual_columns)
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=list(map(str, range(width))), block_size=1 << 22),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
            pad_short_rows=True,
            invalid_row_handler=note,
        ),
        pyarrow.csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False),
    )
    return table, widest


def _ends_in_quotes(table: pa.Table) -> bool:
    return any(flags(pc.match_substring(column[-1:], "\n")).any() for column in table.columns)


def _lines_with_breaks(data: bytes, table: pa.Table, separator: str, path: str) -> np.ndarray:
    """Where each row starts, when quoted cells hold line breaks and no stray quote joins rows."""
    breaks = np.zeros(table.num_rows, np.int64)
    for column in table.columns:
        breaks += pc.count_substring(column, "\n").fill_null(0).to_numpy()
    starts = np.cumsum(breaks + 1) - breaks
    lines = data.decode().split("\n")
    for row in np.flatnonzero(breaks):
        spanned = lines[starts[row] - 1 : starts[row] + breaks[row]]
        try:
            (fields,) = csv.reader(spanned, delimiter=separator, strict=True)
            whole_rows = {line.count(separator) + 1 for line in spanned} == {len(fields)}
            stray = whole_rows and len(fields) > 1
        except (csv.Error, ValueError):
            stray = True
        if stray:
            raise UserError(
                f'{path}, line {starts[row]} opens a quote (") that runs on into the lines below. '
                f"Close it, or leave the line out with `skip: [{starts[row]}]`.",
                "path",
            )
    return starts
