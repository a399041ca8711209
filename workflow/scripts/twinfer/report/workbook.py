"""The result tables in one Excel workbook, at full precision, a sheet to an analysis."""

import datetime
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import xlsxwriter

from twinfer.tidy_csv import with_tiny_p_values

MAX_ROWS = 5_000
# A table with one of these columns has a row for each observation, or for each value observed.
_OF_OBSERVATIONS = {"line", "threshold"}

# Names and levels are text, whatever they look like.
_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}


def write_workbook(analyses: Iterable[tuple[str, str, Mapping[str, pa.Table]]], path: Path) -> None:
    """Each analysis is its name, its title and its tables, of which a failed one has none."""
    with xlsxwriter.Workbook(path, _OPTIONS) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        style = cache(lambda **properties: book.add_format(properties))
        for name, title, tables in analyses:
            sheet = book.add_worksheet(_sheet_name(name, book))
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
            heading = title if tables else f"{title}: failed, see the report"
            sheet.write_string(0, 0, heading, style(bold=True, font_size=14))
            top, widths = 2, defaultdict[int, int](int)
            for stem, table in tables.items():
                if _OF_OBSERVATIONS & set(table.column_names):
                    sheet.write_string(top, 0, f"{stem}.csv lists observations, and is left out.")
                    top += 2
                    continue
                cut = f" (the first {MAX_ROWS:,} rows of {stem}.csv)" * (len(table) > MAX_ROWS)
                sheet.write_string(top, 0, stem + cut, style(bold=True, font_size=12))
                top = _write_table(sheet, top + 1, table[:MAX_ROWS], style, widths) + 1
            for column, width in widths.items():
                sheet.set_column(column, column, min(max(width, 10), 45) + 2)


def _sheet_name(name: str, book: Any) -> str:
    taken = {sheet.name.lower() for sheet in book.worksheets()} | {"history"}
    safe = re.sub(r"[\[\]']", "_", name)
    return safe[:31] if safe[:31].lower() not in taken else f"{safe[:24]} ({len(taken)})"


def _write_table(
    sheet: Any, top: int, table: pa.Table, style: Callable[..., Any], widths: dict[int, int]
) -> int:
    """Gives the row after the table, and widens `widths` to fit its text."""
    table = with_tiny_p_values(table)
    for column, name in enumerate(table.column_names):
        values = table[name].to_pylist()
        texts = [value for value in values if isinstance(value, str)]
        widths[column] = max(widths[column], *map(len, [name, *texts]))
        align = "left" if texts else "right"
        sheet.write_string(top, column, name, style(bold=True, bottom=1, align=align))
        for row, value in enumerate(values, top + 1):
            if isinstance(value, str) or (isinstance(value, float) and math.isinf(value)):
                sheet.write_string(row, column, str(value))
            elif isinstance(value, float):
                sheet.write_number(row, column, value, style(num_format=_shown(value)))
            elif value is not None:
                sheet.write(row, column, value)
    return top + 1 + len(table)


def _shown(value: float) -> str:
    """Four significant digits or more on screen. The cell holds them all."""
    if value and not 1e-4 <= abs(value) < 1e9:
        return "0.000E+00"
    if value.is_integer():
        return "0"
    return "0." + "0" * max(3 - math.floor(math.log10(abs(value))), 1)
