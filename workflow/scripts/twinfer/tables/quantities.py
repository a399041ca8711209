"""Reading a column of text as numbers, where that is what it holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import ColumnSettings
from twinfer.tables.cells import (
    blanked,
    flags,
    holds,
    matching,
    per_row,
    present,
    values_of,
    with_values,
)
from twinfer.tables.codes import code_problem, far_codes, may_hold_codes
from twinfer.tables.faults import stray_cell
from twinfer.tables.gaps import missing_among_numbers
from twinfer.tables.marks import decimal_mark, marks_of
from twinfer.tables.numbers import (
    LIMIT,
    OTHER_MARK,
    PERCENTAGE,
    PLAIN,
    WRITTEN,
    in_ascii,
    in_plain,
    number_like,
    to_floats,
)
from twinfer.tables.table import Column, Problem, RawTable

_CURRENCY = "[$€£¥₩]"
_WITH_UNIT = re.compile(rf"({_CURRENCY})? ?{WRITTEN} ?((?:[%°]|{_CURRENCY}|[^\W\d]).*)?")
# With more different numbers than this, a column is hardly a factor.
MANY_VALUES = 12
DECIMAL_COMMA = "The decimal mark is a comma in {}."


@dataclass
class Draft:
    """A column on its way to being typed, and what the report should say of how it was read."""

    column: Column
    settings: ColumnSettings
    missing: list[str]
    """The spellings of missing that were met."""
    remarks: list[str]
    """Sentences in which `{}` stands for the columns that they apply to."""
    marks: frozenset[str] = frozenset()

    def said(self) -> list[str]:
        return self.remarks + [f'"{text}" was taken as missing in {{}}.' for text in self.missing]


def typed_by_hand(raw: RawTable, name: str, values: pa.Array) -> pa.Array:
    """The values whose marks need interpreting, with null for those stored as numbers."""
    if name in raw.stored:
        values = blanked(values, flags(pc.is_in(values, raw.stored[name])))
    return in_ascii(values)


def unit_of(values: pa.Array) -> str:
    """The unit or currency that stands beside most of the first values, if one does."""
    texts = in_ascii(values[:200].drop_null()).to_pylist()
    matches = filter(None, map(_WITH_UNIT.fullmatch, texts))
    units = [match[1] or match[2] or "" for match in matches]
    # The month and year of a date are no unit.
    units = [unit for unit in units if not re.search(r" \d{2,4}\b", unit)]
    unit = max(units, key=units.count, default="")
    return unit if 2 * units.count(unit) > len(texts) else ""


def read_quantities(raw: RawTable, draft: Draft, file: frozenset[str]) -> Draft | None:
    """None if the column is not declared to hold numbers and mostly does not."""
    name, cells, own, marks = draft.column.name, draft.column.cells, draft.settings, draft.marks
    values = values_of(cells)
    typed, remarks = typed_by_hand(raw, name, values), []
    if own.type == "number" and (unit := unit_of(typed) or _some_percent(values)):
        beside = re.escape(unit).replace("\\ ", " ")
        typed = pc.replace_substring_regex(typed, f"^{beside} *| *{beside}$", "")
        marks = marks_of(typed)
        remarks.append(f'The unit "{unit}" was dropped from the cells of {{}}.')
    mark, doubtful = decimal_mark(typed, marks, marks | file, raw.separator)
    if own.decimal:
        mark, doubtful = own.decimal, np.zeros_like(doubtful)
    plain = in_plain(typed, mark)
    if name in raw.stored:
        plain = pc.if_else(typed.is_null(), values, plain)

    numbers = to_floats(plain)
    words = np.isnan(numbers) & present(values)
    gaps = words.copy()
    gaps[words] = missing_among_numbers(values.filter(words))
    words &= ~gaps
    if own.type != "number" and not _mostly_numbers(cells, words, gaps):
        return None

    if words.any():
        limits = matching(plain, LIMIT + PLAIN)
        plain = pc.if_else(words & ~limits, values, plain)
    column = replace(draft.column, cells=with_values(cells, blanked(plain, gaps)))
    if doubtful.any():
        problem: Problem | None = _doubt(*raw.source.first(name, cells, doubtful))
    else:
        remarks += _remarks_on_spelling(typed, mark)
        if words.any():
            # Values may have merged, and changed places.
            words = flags(pc.is_in(values_of(column.cells), plain.filter(words)))
        codes = far_codes(column.cells, own.real or []) if may_hold_codes(numbers) else []
        problem = code_problem(raw.source, column, codes) or stray_cell(raw.source, column, words)
    missing = values.filter(gaps).unique().to_pylist()
    return Draft(replace(column, problem=problem), own, missing, remarks)


def _some_percent(values: pa.Array) -> str:
    """The sign, if some cells have it and the others are not all fractions."""
    return "%" if holds(values, "%") and (np.abs(to_floats(values)) > 1).any() else ""


def _remarks_on_spelling(typed: pa.Array, mark: str) -> Iterator[str]:
    if matching(typed[:200], r"0\d+").any():
        yield "Values with leading zeros in {} are numbers, except where used as a factor."
    if mark == "," and holds(typed, ","):
        yield DECIMAL_COMMA
    separators = f" '{OTHER_MARK[mark]}"
    if holds(typed, separators) and matching(typed, rf"[+-]?\d+[{separators}]\d{{3}}\b.*").any():
        yield "Thousands separators were dropped in {}."


def _mostly_numbers(cells: pa.Array, words: np.ndarray, gaps: np.ndarray) -> bool:
    values = values_of(cells)
    numbers = present(values) & ~words & ~gaps
    if not words.any():
        return bool(numbers.any() or not gaps.any())
    texts, alike = values.filter(words), words.copy()
    if matching(texts, r"\d+ ?\+").all() and len(values.unique()) <= MANY_VALUES:
        # Grades, or counts whose last class is open, as in 0, 1, 2 and 3+.
        return False
    if numbers.any():
        alike[words] = number_like(texts) | matching(texts, PERCENTAGE)
    else:
        # Bands such as <5 and >10 are levels.
        alike[words] = number_like(texts) & ~matching(texts, f"{LIMIT}.*")
    numbers, words = numbers | alike, words & ~alike
    if not numbers.any():
        return False
    if per_row(cells, numbers, False).sum() > per_row(cells, words, False).sum():
        return True
    # An assay may be "not detected" in most samples.
    distinct = [len(values.filter(mask).unique()) for mask in (numbers, words)]
    return distinct[0] > max(MANY_VALUES, 3 * distinct[1])


def _doubt(place: str, text: str) -> Problem:
    mark = "," if "," in text else "."
    return Problem(
        f'{place}: "{text}" may hold a decimal mark or a thousands separator. Give the dataset '
        f'or the column `decimal: "{mark}"` to read it as {text.replace(mark, ".")}, or '
        f'`decimal: "{OTHER_MARK[mark]}"` to read it as {text.replace(mark, "")}.'
    )
