"""Durations and times of day, as numbers in a stated unit."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import SECONDS, ColumnSettings
from twinfer.tables.cells import blanked, holds, is_text, matching, present, values_of, with_values
from twinfer.tables.gaps import missing_among_numbers
from twinfer.tables.numbers import as_text, to_floats
from twinfer.tables.table import Column, Source

_SIXTIETHS = r"[0-5]\d"
_FRACTION = r"(?:[.,]\d+)?"
_FULL = rf"-?\d+:{_SIXTIETHS}:{_SIXTIETHS}{_FRACTION}"
_SHORT = rf"-?\d+:{_SIXTIETHS}{_FRACTION}"
_SAMPLE = 64


def time_unit(own: ColumnSettings) -> str:
    """A default that followed the values could differ between two columns or two files."""
    return own.unit if own.unit in SECONDS else "h"


def clock_text(span: timedelta) -> str:
    """As `48:00:00`, the one spelling in which every format hands its durations on."""
    minutes, seconds = divmod(abs(span), timedelta(minutes=1))
    sign = "-" if span.days < 0 else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{str(seconds).removeprefix('0:00:')}"


def as_duration(source: Source, column: Column, own: ColumnSettings) -> Column | None:
    """The column as numbers in its unit, or None if it does not hold times."""
    values = values_of(column.cells)
    if column.type == "number" and not column.problem:
        return None
    if not is_text(values) or own.type == "factor" or column.levels or not holds(values, ":"):
        return None
    # 1:16 may be a titre, so two parts are a time only where the user asks for numbers.
    wanted = own.type == "number" or own.format in ("h:mm", "m:ss")
    pattern = f"{_FULL}|{_SHORT}" if wanted else _FULL
    sample = values.drop_null()[:_SAMPLE]
    if 2 * matching(sample, pattern).sum() <= len(sample):
        return None
    values = blanked(values, missing_among_numbers(values))
    times, short = matching(values, pattern), matching(values, _SHORT)
    problem = source.bad_cell(
        column,
        present(values) & ~times,
        "is not a time, as the other cells are. Correct the cell, or list it under the dataset's "
        "`missing`.",
    ) or source.bad_cell(
        column,
        short & (own.format not in ("h:mm", "m:ss")),
        "may be hours and minutes, or minutes and seconds. Under the dataset's `columns`, give "
        "the column `format: h:mm` or `format: m:ss`.",
    )
    seconds = _seconds(blanked(values, ~times)) * np.where(short & (own.format != "m:ss"), 60, 1)
    numbers = pa.array(seconds / SECONDS[time_unit(own)], mask=~times)
    cells = with_values(column.cells, pc.coalesce(as_text(numbers), values))
    return replace(column, cells=cells, type="number", declared=True, problem=problem)


def _seconds(times: pa.Array) -> np.ndarray:
    """Two parts are taken as minutes and seconds."""
    parts = pc.extract_regex(
        pc.replace_substring(times, ",", "."),
        r"^(?P<sign>-?)(?:(?P<h>\d+):)?(?P<m>\d+):(?P<s>[\d.]+)$",
    )
    hours, minutes, seconds = (to_floats(pc.struct_field(parts, part)) for part in "hms")
    return np.where(matching(times, "-.*"), -1, 1) * (
        np.nan_to_num(hours) * 3600 + minutes * 60 + seconds
    )
