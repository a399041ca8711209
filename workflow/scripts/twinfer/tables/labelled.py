"""SPSS, Stata and SAS files."""

import io
import re
import struct
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError, quoted, suggestion
from twinfer.tables.frames import frame_cells
from twinfer.tables.labels import Labelling
from twinfer.tables.match import find_column
from twinfer.tables.numbers import to_float
from twinfer.tables.table import Doubt, RawTable
from twinfer.tables.typed import declarations, sentences

# By display format: the seconds in one unit, and the moment counted from, unless it is a duration.
_Clocks = dict[str, tuple[float, str | None]]
_SPSS: _Clocks = {
    r"(?:[DM]?TIME)[\d.]*": (1, None),
    r"(?:[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*": (1, "1582-10-14"),
}
_STATA: _Clocks = {
    r"%-?t[cC][Hh][Hh]\W?MM[^YyDd]*": (0.001, None),
    r"%-?t[cC].*": (0.001, "1960-01-01"),
    r"%-?t?d.*": (86_400, "1960-01-01"),
}
_SAS: _Clocks = {
    r"(?:TIME|TIMEAMPM|TOD|HHMM|MMSS|HOUR|(?:[BE]|IS)8601TM)[\d.]*": (1, None),
    r"(?:DATETIME|DATEAMPM|MDYAMPM|DTDATE|NLDATM|(?:[BE]|IS)8601D[TN])[\d.]*": (1, "1960-01-01"),
    r"(?:(?:WEEK|WORD|NL)?DAT[EX]|(?:DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|MONYY|YYMON|JULIAN"
    r"|(?:[BE]|IS)8601DA)[\d.]*": (86_400, "1960-01-01"),
}
_FORMATS: dict[str, tuple[str, Callable, _Clocks]] = {
    ".sav": ("an SPSS", pyreadstat.read_sav, _SPSS),
    ".zsav": ("an SPSS", pyreadstat.read_sav, _SPSS),
    ".por": ("an SPSS portable", pyreadstat.read_por, _SPSS),
    ".dta": ("a Stata", pyreadstat.read_dta, _STATA),
    ".sas7bdat": ("a SAS", pyreadstat.read_sas7bdat, _SAS),
    ".xpt": ("a SAS transport", pyreadstat.read_xport, _SAS),
}
_XPT_RECORD = 80


def read_labelled(root: Path, settings: DatasetSettings) -> RawTable:
    path = root / settings.path
    name, read, clocks = _FORMATS[path.suffix.lower()]
    options: dict[str, Any] = {"encoding": settings.encoding} if settings.encoding else {}
    file = _one_table(path, settings) if read is pyreadstat.read_xport else path
    try:
        # Its own conversion wraps durations at 24 hours, and fails on floats and far dates.
        frame, about = read(file, disable_datetime_conversion=True, **options)
        value_labels = about.variable_value_labels
        if settings.catalogue:
            formats = pyreadstat.read_sas7bcat(root / settings.catalogue, **options)[1].value_labels
            named = about.variable_to_label.items()
            value_labels = {column: formats[each] for column, each in named if each in formats}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, TypeError) as error:
        raise UserError(
            f"{settings.path} cannot be read as {name} file ({error}). Save it again, or check "
            "its `encoding`.",
            "path",
        ) from None
    if clocks is _SPSS and not settings.count:
        _ask_about_weight(path, frame, about.readstat_variable_types, settings)
    single = [column for column, kind in about.readstat_variable_types.items() if kind == "float"]
    frame = frame.astype(dict.fromkeys(single, "float32"))
    labelling = Labelling(frame, settings.path)
    for column, own in declarations(list(frame.columns), settings).items():
        if column in value_labels:
            labelling.apply(column, value_labels[column], own)
        shown = about.original_variable_types.get(column) or ""
        clock = next((clocks[pattern] for pattern in clocks if re.fullmatch(pattern, shown)), None)
        if clock and frame[column].dtype not in ("category", "str"):
            codes = frame[column].isin([to_float(code) for code in own.missing or []])
            frame[column] = _moments(frame[column].mask(codes).astype(float), *clock)
    reading = [f"Read as {name} file. Values that it marks as missing are missing."]
    return replace(
        frame_cells(frame, settings.path),
        reading=reading + sentences(labelling.remarks),
        unusable=labelling.unusable,
        public=labelling.public,
        labels={column: label for column, label in about.column_names_to_labels.items() if label},
    )


def _moments(numbers: pd.Series, seconds: float, origin: str | None) -> np.ndarray:
    milliseconds = (numbers * (seconds * 1000)).round().clip(-1e15, 1e15)
    spans = milliseconds.to_numpy().astype("timedelta64[ms]")
    return np.datetime64(origin) + spans if origin else spans


def _one_table(path: Path, settings: DatasetSettings) -> io.BytesIO:
    """A transport file with only the chosen table, since pyreadstat takes later ones for rows."""
    content = path.read_bytes()
    headers = re.finditer(rb"HEADER RECORD\*{7}MEMB(ER|V8)  HEADER RECORD!{7}", content)
    found = [header for header in headers if header.start() % _XPT_RECORD == 0]
    tables = {}
    for header, end in zip(found, [*(each.start() for each in found[1:]), None], strict=False):
        start = header.start() + 2 * _XPT_RECORD + 8
        name = content[start : start + (8 if header[1] == b"ER" else 32)]
        tables[name.decode("latin-1").strip()] = slice(header.start(), end)
    if len(found) < 2 and not settings.sheet:
        return io.BytesIO(content)
    if not settings.sheet:
        raise Doubt(
            f"{settings.path} holds several tables: {quoted(tables)}. Choose one, as in "
            f'`sheet: "{next(iter(tables))}"`.',
            "sheet",
            next(iter(tables)),
        )
    if not (chosen := find_column(settings.sheet, tables)):
        hint = suggestion(settings.sheet, tables)
        raise UserError(f'{settings.path} has no table "{settings.sheet}". {hint}', "sheet")
    return io.BytesIO(content[: found[0].start()] + content[tables[chosen]])


def _ask_about_weight(
    path: Path, frame: pd.DataFrame, types: dict[str, str], settings: DatasetSettings
) -> None:
    numeric = [name for name, kind in types.items() if kind != "string"]
    portable = path.suffix.lower() == ".por"
    name = _portable_weight(path, numeric) if portable else _weight(path, numeric)
    if name is None or (frame[name] == 1).all():
        return
    found = f'{settings.path} was saved with its rows weighted by "{name}"'
    if (frame[name].dropna() % 1 == 0).all():
        raise Doubt(
            f'{found}. Add `count: "{name}"` if each row stands for that many observations, or '
            "`count: none` to take each row once.",
            "count",
            name,
        )
    raise Doubt(
        f"{found}, which holds fractions. Sampling weights are not supported. Add `count: none` "
        "to take each row once; the results then describe the sample, not the population.",
        "count",
        "none",
    )


def _weight(path: Path, numeric: list[str]) -> str | None:
    """pyreadstat does not give WEIGHT BY. The header holds its place among the variable records."""
    with path.open("rb") as file:
        header = file.read(176)
        order = "<" if header[64] else ">"
        [place] = struct.unpack_from(f"{order}i", header, 76)
        numbers, width = 0, None
        for _ in range(place):
            record, width, labelled, missing = struct.unpack(f"{order}4i16x", file.read(32))
            if record != 2:
                return None
            [label] = struct.unpack(f"{order}i", file.read(4)) if labelled else [0]
            file.seek(label + -label % 4 + 8 * abs(missing), io.SEEK_CUR)
            numbers += width == 0
    return numeric[numbers - 1] if width == 0 else None


def _portable_weight(path: Path, numeric: list[str]) -> str | None:
    """It follows the number of variables and the precision, as a length in base 30 and a name."""
    with path.open("rb") as file:
        header = b"".join(line.ljust(80) for line in file.read(2000).splitlines()).decode("latin-1")
    found = re.search(r"4\w+/(?:5\w+/)?6(\w)/(.{8})", header[464:])
    return find_column(found[2][: int(found[1], 36)], numeric) if found else None
