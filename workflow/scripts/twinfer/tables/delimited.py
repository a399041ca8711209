"""Text files: from bytes to a grid of fields."""

import codecs
import csv
import re
from dataclasses import replace
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError
from twinfer.tables.cells import flags
from twinfer.tables.layout import Grid, check_width, lay_out
from twinfer.tables.table import RawTable, Source

_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp932", "cp949"),
]
_ENCODING_NAMES = {
    "ascii": "UTF-8",
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252 (Western European)",
    "cp932": "CP932 (Japanese)",
    "cp949": "CP949 (Korean)",
}
# In order of preference, for files that several would split.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas"}
_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
# Stands for the separator of a single column.
_NO_SEPARATOR = "\x1f"


def read_text(path: Path, settings: DatasetSettings) -> RawTable:
    data, encoding = _in_utf8(path.read_bytes(), settings)
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if re.match(rb"\s*(<\?xml|<!doctype|<html|<table|\[?\s*\{\s*\")", data, re.IGNORECASE):
        raise UserError(
            f"{settings.path} holds HTML, XML or JSON. Save it as CSV or as a workbook.", "path"
        )
    separator = _given_separator(settings)
    if hint := re.match(rb'"?sep=(.)"?(?=\n)', data):
        data, separator = data[hint.end() :], separator or hint[1].decode()
    separator = separator or _likeliest_separator(_first_lines(data), settings)
    grid = _grid(_tidied(data, separator), separator, settings.path)
    del data
    raw, _ = lay_out(grid, settings)
    names = _SEPARATORS | {" ": "spaces"}
    fields = f"fields separated by {names.get(separator, repr(separator))}"
    shape = "a single column" if separator == _NO_SEPARATOR else fields
    opening = f"Read as {_ENCODING_NAMES.get(encoding, encoding)} text with {shape}."
    return replace(raw, reading=[opening, *raw.reading])


def _telling(raw: bytes) -> bytes:
    """The first lines that are not plain ASCII. Rows of numbers only drown them out."""
    first = 0 if raw.isascii() else int((np.frombuffer(raw, np.uint8) > 127).argmax())
    lines = raw[raw.rfind(b"\n", 0, first) + 1 : first + 100_000].split(b"\n")
    return b"\n".join(line for line in lines if not line.isascii()) or raw[:1000]


def _in_utf8(raw: bytes, settings: DatasetSettings) -> tuple[bytes, str]:
    encoding = (
        settings.encoding or chardet.detect(_telling(raw), include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise UserError(
            f"{settings.path} is not text, a workbook, or a Parquet, SPSS, Stata or SAS file. "
            "Save it as one of those, or give its `encoding`.",
            "path",
        )
    try:
        name = codecs.lookup(encoding).name
        return raw if name == "ascii" and raw.isascii() else raw.decode(name).encode(), name
    except LookupError:
        raise UserError(
            f'"{encoding}" is not an encoding. Try utf-8, cp1252, cp932 or cp949.', "encoding"
        ) from None
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UserError(
            f"{settings.path}, line {line} is not {encoding} text. Save the file as UTF-8, or give "
            "its `encoding`, such as cp1252, cp932 or cp949.",
            "encoding",
        ) from None


def _given_separator(settings: DatasetSettings) -> str | None:
    separator = _WORDS.get(settings.separator or "", settings.separator)
    if separator and (len(separator.encode()) > 1 or separator in '"\n\r\0'):
        raise UserError(
            f'"{separator}" cannot separate fields. Give one character, `tab` or `space`.',
            "separator",
        )
    return separator


def _first_lines(data: bytes) -> list[str]:
    """The first lines that hold anything, with each quoted text reduced to a letter."""
    head = re.sub(r'"[^"]*"', "x", data[:1_000_000].decode(errors="ignore"))
    return [line for line in head.split("\n", 200)[:200] if line.strip()]


def _likeliest_separator(lines: list[str], settings: DatasetSettings) -> str:
    """The one that splits most lines, given that a comma between digits may be a decimal mark."""
    if settings.names and len(settings.names) == 1 and not any(";" in line for line in lines):
        return _NO_SEPARATOR
    undecimal = [re.sub(r"(?<=\d),(?=\d)", "", line) for line in lines]
    scores = {each: sum(each in line for line in undecimal) for each in _SEPARATORS}
    splitting = [
        each for each in _SEPARATORS if 2 * sum(each in line for line in lines) > len(lines)
    ]
    best = max(splitting, key=scores.__getitem__, default=None)
    if best and (scores[best] or settings.names or any(line.count(best) > 1 for line in lines)):
        return best
    widths = {len(line.split()) for line in lines[:-1]}
    if len(widths) == 1 and widths != {1} and not settings.path.lower().endswith(".csv"):
        return " "
    # Titles and short lines may outnumber the full ones.
    best = max(_SEPARATORS, key=scores.__getitem__)
    return best if scores[best] > 1 else _NO_SEPARATOR


def _tidied(data: bytes, separator: str) -> bytes:
    if separator == " ":
        data = re.sub(rb"(?m)^ | $", b"", re.sub(rb"[ \t]+", b" ", data))
    elif b'"' in data and b' "' in data:
        # A quote after a space would not open a quoted field.
        data = re.sub(re.escape(separator).encode() + b' +"', separator.encode() + b'"', data)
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
                "Close it or remove it.",
                "path",
            )
    return starts
