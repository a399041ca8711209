"""Dates as people write them. Which part is the day, and which the century, is never guessed."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import ColumnSettings
from twinfer.tables.cells import (
    blanked,
    encoded,
    is_text,
    matching,
    per_row,
    present,
    values_of,
    with_values,
)
from twinfer.tables.gaps import missing_among_numbers
from twinfer.tables.numbers import as_text, in_ascii, to_floats
from twinfer.tables.problems import placed
from twinfer.tables.table import Column, Problem, Source

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:letters]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for letters in range(3, len(name) + 1)
}
_BETWEEN = r"(?:st|nd|rd|th)?[-/., 年月년월]+"
_DATE = (
    rf"(?P<a>\d{{1,4}}|[a-z]{{3,9}}){_BETWEEN}(?P<b>\d\d?|[a-z]{{3,9}}){_BETWEEN}"
    r"(?P<c>\d{4}|\d\d?)[.日일]?"
    r"(?:[ t:,]+(?P<h>\d\d?):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r"(?:z| ?utc| ?(?P<sign>[+-])(?P<zone_h>\d\d):?(?P<zone_m>\d\d))?)?"
)
# Beyond these, a date such as 9999-12-31 stands for "none".
_YEARS = (1600, 2200)
_SAMPLE = 64
_SETTLE = "Under the dataset's `columns`, give the column"


def looks_like_dates(column: Column) -> bool:
    values = values_of(column.cells)
    if column.type != "factor" or column.levels or not is_text(values):
        return False
    sample = _spaced(values.drop_null()[:_SAMPLE], ColumnSettings())
    return bool(2 * matching(sample, _DATE).sum() > len(sample))


def as_dates(source: Source, column: Column, own: ColumnSettings) -> Column:
    """With every date spelt as 2024-01-31, so that the levels sort by time."""
    days, problem = read_dates(source, column, own)
    values = values_of(column.cells)
    text = pc.coalesce(date_text(days), blanked(as_text(values), missing_among_numbers(values)))
    cells = with_values(encoded(column.cells), text)
    return replace(column, cells=cells, problem=problem)


def date_text(days: np.ndarray) -> pa.Array:
    return moment_text(np.round(days * 86_400).astype("datetime64[s]"))


def moment_text(moments: np.ndarray) -> pa.Array:
    text = pa.array(moments.astype(str), pa.string(), mask=np.isnat(moments))
    text = pc.replace_substring_regex(text, r"(?:T00:00:00)?(?:\.0+)?$", "")
    return pc.replace_substring(text, "T", " ")


def read_dates(
    source: Source, column: Column, own: ColumnSettings
) -> tuple[np.ndarray, Problem | None]:
    """Days since 1970 for each of the column's values, with NaN for those that are no date."""
    values = values_of(column.cells)
    given = present(values) & ~missing_among_numbers(values)
    found = pc.extract_regex(_spaced(values, own), f"^{_DATE}$")
    parts = {field.name: pc.struct_field(found, field.name) for field in found.type}
    year_first = matching(parts["a"], r"\d{4}") | (own.format == "ymd")
    month_first, day_first = (matching(parts[at], "[a-z]+") & ~year_first for at in "ab")
    open_order = present(found) & ~(year_first | month_first | day_first)
    a, b, c = (_number(parts[at]) for at in "abc")
    year = np.where(year_first, a, c)
    short = year < 100
    if own.earliest_year:
        year = np.where(short, own.earliest_year + (year - own.earliest_year) % 100, year)

    def read(open_month_first: bool) -> np.ndarray:
        swapped = month_first | (open_order & open_month_first)
        day = np.where(year_first, c, np.where(swapped, b, a))
        return _days(year, np.where(swapped, a, b), day) + _time_of_day(parts)

    days, doubt = read(own.format == "mdy"), np.zeros_like(given)
    if open_order.any() and own.format not in ("dmy", "mdy"):
        readings = days, read(True)
        fits = [not np.isnan(each[open_order]).any() for each in readings]
        # A spreadsheet converts just the dates that fit its own order, and may have swapped those.
        settled = sum(fits) == 1 and not year_first.any()
        days = readings[not fits[0]]
        doubt = open_order & (not settled) & (readings[0] != readings[1])
    placeholder = (year < _YEARS[0]) | (year >= _YEARS[1])
    faults = {
        f"has no century. {_SETTLE} the earliest year that it can hold, as in "
        "`earliest_year: 1930`.": short & (not own.earliest_year),
        f"is among dates that may have the day or the month first. {_SETTLE} `format: dmy` or "
        "`format: mdy`.": doubt,
        f"is not a date{f' written as {own.format}' * bool(own.format)} between {_YEARS[0]} and "
        f"{_YEARS[1]}. Correct the cell, or list it under `missing`.": np.isnan(days) | placeholder,
    }
    found = (source.bad_cell(column, given & flagged, fault) for fault, flagged in faults.items())
    problem, bad = next(filter(None, found), None), given & np.any([*faults.values()], axis=0)
    return np.where(bad, np.nan, days), placed(problem, per_row(column.cells, bad, False))


def _spaced(values: pa.Array, own: ColumnSettings) -> pa.Array:
    """`31jan2024` and, where dates are declared, `20240131`, with their parts set apart."""
    text = pc.utf8_lower(in_ascii(values))
    text = pc.replace_substring_regex(text, r"^(\d\d?)([a-z]{3})(\d)", r"\1 \2 \3")
    if not own.dated:
        return text
    digits = r"^(\d\d)(\d\d)(\d{4})$" if own.format in ("dmy", "mdy") else r"^(\d{4})(\d\d)(\d\d)$"
    return pc.replace_substring_regex(text, digits, r"\1 \2 \3")


def _number(part: pa.Array) -> np.ndarray:
    numbers = pa.array(list(map(str, _MONTH_NUMBERS.values())))
    return to_floats(pc.coalesce(numbers.take(pc.index_in(part, pa.array(_MONTH_NUMBERS))), part))


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    start, end = ((months + step).astype("datetime64[D]").astype(float) for step in (0, 1))
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start) & (year >= 0)
    return np.where(valid, start + day - 1, np.nan)


def _time_of_day(parts: dict[str, pa.Array]) -> np.ndarray:
    hours, minutes, seconds, zone_hours, zone_minutes = (
        np.nan_to_num(to_floats(blanked(parts[at], matching(parts[at], ""))))
        for at in ("h", "m", "s", "zone_h", "zone_m")
    )
    halved = matching(parts["half"], ".m")
    hours = np.where(halved, hours % 12 + 12 * matching(parts["half"], "pm"), hours)
    zone = np.where(matching(parts["sign"], "-"), -1, 1) * (60 * zone_hours + zone_minutes)
    return np.where(hours > 24, np.nan, ((60 * hours + minutes - zone) * 60 + seconds) / 86_400)
