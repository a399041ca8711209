"""The one test of whether a column labels people or rows, and does not measure something."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from twinfer.formatting import count
from twinfer.tables.cells import decoded, encoded, present, values_of
from twinfer.tables.headings import ID_RANKS, Heading, heading_of
from twinfer.tables.match import find_column
from twinfer.tables.numbers import as_text, to_float, to_floats
from twinfer.tables.personal_values import (
    DATE,
    could_be_full_name,
    could_be_name,
    is_known_name,
    personal_detail,
    share,
)
from twinfer.tables.table import Column, TypedTable

FEW_LEVELS = 20
_FEW_ROWS = 10
_SAMPLE = 100
_CODES = ("subject_id", "row_id", "sample_id")
# A study's own codes, such as 17, S03 or 101-004, mean nothing outside it.
_STUDY_CODE = re.compile(r"[^\W\d]{0,12}[-_ .#]?\d{1,4}([-_./]\d{1,3})?[^\W\d]?|[A-Za-z]")
_CODED = re.compile(r"(?!.*[<>]).*\d.*|[A-Z]{1,3}")


@dataclass(frozen=True)
class Identifier:
    reason: str
    """What the column holds, with none of its values."""
    private: bool = False
    """Its values could identify someone, so no result may show them."""
    of_people: bool = False
    """Rows with the same value belong to one person, animal or sample."""
    of_groups: bool = False
    """Codes of a few sites or the like, which make an ordinary factor."""


class _Cells:
    """What the tests ask of a column, each worked out only if it is needed."""

    def __init__(self, cells: pa.Array, numeric: bool, counts: np.ndarray | None) -> None:
        self.cells, self.numeric, self.counts = cells, numeric, counts

    @cached_property
    def first(self) -> pa.Array:
        return values_of(self.cells).drop_null()[: 20 * _SAMPLE].unique()[:_SAMPLE]

    @cached_property
    def texts(self) -> list[str]:
        return [text[:200] for text in as_text(self.first).to_pylist()]

    @cached_property
    def numbers(self) -> np.ndarray:
        return to_floats(self.first)

    @cached_property
    def fractional(self) -> bool:
        """In a column of measurements, the very first cell usually shows it."""
        if self.numeric and to_float(str(self.cells[0])) % 1 > 0:
            return True
        return self.numeric and bool(((self.numbers % 1 > 0) | (self.numbers < 0)).any())

    @cached_property
    def distinct(self) -> int:
        if self.numeric and in_rising_order(self.cells):
            return len(self.cells)
        return len(encoded(self.cells).dictionary)

    def at_least(self, distinct: int) -> bool:
        """The first rows usually settle it."""
        return len(self.first) >= distinct or self.distinct >= distinct

    @cached_property
    def present(self) -> int:
        if self.counts is None:
            return len(self.cells) - self.cells.null_count
        return int(self.counts[present(self.cells)].sum())

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.cells.drop_null().value_counts().field("counts").to_numpy()

    @cached_property
    def dates(self) -> bool:
        return not self.numeric and share(self.texts, DATE.fullmatch) > 0.7

    @cached_property
    def years(self) -> int:
        """From the first date to the last."""
        found = (re.search(r"\d{4}|\d\d$", text) for text in self.texts)
        years = [int(year[0]) for year in found if year]
        return max(years, default=0) - min(years, default=0)


def in_rising_order(cells: pa.Array) -> bool:
    """Numbered rows, which are shown to differ far sooner than by counting their values."""
    if pa.types.is_dictionary(cells.type) or cells.null_count:
        return False
    return all((np.diff(to_floats(part)) > 0).all() for part in (cells[:_SAMPLE], cells))


def identifier(
    table: TypedTable, column: Column, *, named: bool = False, kept: np.ndarray | None = None
) -> Identifier | None:
    """None for a variable. The whole column is judged, so that no filter can hide what it is.

    Mere likenesses are looked for unless the user `named` the column, among the rows `kept` too.
    """
    cells = _Cells(column.cells, column.type == "number", table.counts)
    if column.identifier is False or column.cells.null_count == len(column.cells):
        return None
    heading = heading_of(column.name)
    declared = table.id is not None and find_column(table.id, table.names) == column.name
    # SPSS and Stata files often say in a label what `v1` is.
    if detail := _personal(cells, heading or heading_of(table.labels.get(column.name, ""))):
        of_people = declared or _one_to_a_person(cells, heading)
        return Identifier(f"it holds {detail}", private=True, of_people=of_people)
    if heading == "coordinate" and _locates(cells, table.names):
        return Identifier("it holds coordinates, which may locate a home", private=True)
    if column.identifier:
        return Identifier("it is declared an identifier", private=True, of_people=declared)
    if declared or _labels_people(cells, heading):
        private = share(cells.texts, _STUDY_CODE.fullmatch) < 1
        return Identifier("it identifies subjects", private=private, of_people=True)
    if heading in (*_CODES, "other_id") and not cells.fractional:
        few = not cells.at_least(FEW_LEVELS + 1) and cells.distinct <= cells.present / 2
        return Identifier("it is named as an identifier", of_groups=few)
    if named or column.declared:
        return None
    # Stacked rows share their line.
    if cells.numeric and column.name in ("row", "row_number") and 0 in np.diff(table.source.lines):
        return Identifier("it numbers the rows")
    if heading == "remark" and any(" " in text or not text.isascii() for text in cells.texts):
        return Identifier("it holds remarks in free text")
    reason = _likeness(cells)
    if not reason and not cells.numeric and kept is not None and not kept.all():
        counts = None if table.counts is None else table.counts[kept]
        reason = _mostly_different(_Cells(decoded(column.cells.filter(kept)), False, counts))
    return Identifier(reason) if reason else None


def is_private(table: TypedTable, column: Column) -> bool:
    found = identifier(table, column, named=True)
    return bool(found and found.private)


def _personal(cells: _Cells, heading: Heading | None) -> str:
    if cells.numeric and (not heading or cells.fractional):
        return ""
    texts = cells.texts
    digits = np.median([sum(map(str.isdigit, text)) for text in texts]) if heading else 0
    # `phone` and `address` may also be questions, with a few answers.
    answers = not (digits or cells.at_least(5))
    match heading:
        case "record" if digits >= 3:
            return "record numbers"
        case "birth_date" if digits >= 4 or cells.at_least(32):
            return "dates of birth"
        case "birth" if cells.dates or share(texts, re.compile(r"(19|20)\d{6}").fullmatch) > 0.7:
            return "dates of birth"
        case "phone" if digits >= 7 and len({len(text) for text in texts}) <= 4 - 2 * cells.numeric:
            return "telephone numbers"
        case "address" if digits >= 4 or not (answers or cells.numeric):
            return "addresses"
        case "name" | "other_name" if not cells.numeric:
            return "people's names"
        case "any_name" | "other_person" if not cells.numeric and _could_be_people(cells):
            return "names"
    if cells.numeric:
        return ""
    if len(texts) >= 5 and cells.dates and cells.years > 10:
        likeness = "dates over many years, like dates of birth"
    elif len(texts) >= 8 and share(texts, could_be_full_name) > 0.9:
        likeness = "what may be people's names"
    else:
        return personal_detail(texts)
    return likeness if cells.present <= 20 * cells.distinct else personal_detail(texts)


def _locates(cells: _Cells, names: list[str]) -> bool:
    """With its partner, to within about 100 m: three decimals of a degree, or metres on a grid."""
    exact = share(cells.texts, re.compile(r"-?(\d+[.,]\d{3}|\d{5}).*").fullmatch) > 0.5
    return exact and sum(heading_of(name) == "coordinate" for name in names) > 1


def _one_to_a_person(cells: _Cells, heading: Heading | None) -> bool:
    if heading not in ("name", "any_name"):
        return any(heading in rank for rank in ID_RANKS)
    if heading == "any_name" and not _like_people(cells.texts):
        return False
    # Namesakes are a few, whereas visits repeat most names.
    return cells.distinct == cells.present or bool(np.median(cells.sizes) >= 2)


def _like_people(texts: list[str]) -> bool:
    return share(texts, is_known_name) >= 0.3 or share(texts, could_be_full_name) > 0.7


def _could_be_people(cells: _Cells) -> bool:
    """A heading such as `name` or `subject` also stands over a few drugs, or school subjects."""
    texts = cells.texts
    if _like_people(texts):
        return True
    return cells.at_least(5) and share(texts, lambda text: could_be_name(text.title())) > 0.7


def _labels_people(cells: _Cells, heading: Heading | None) -> bool:
    if heading == "any_subject" and not cells.fractional and cells.at_least(3):
        if not cells.numeric:
            return share(cells.texts, _CODED.fullmatch) > 0.7 or _like_people(cells.texts)
        numbered = (
            cells.numbers.min() % 100 == 1 and np.median(np.diff(np.sort(cells.numbers))) == 1
        )
        even = cells.at_least(5) and cells.sizes.max() <= 2 * np.median(cells.sizes)
        return bool(even and (numbered or cells.numbers.min() >= 1000))
    if heading not in (*_CODES, "record", "subject") or cells.fractional:
        return False
    if not cells.at_least(3):
        if not cells.numeric and share(cells.texts, re.compile(r"\D{1,9}\d+").fullmatch) == 1:
            return True
        return heading != "subject" and not (cells.numeric and 0 in cells.numbers)
    if heading != "subject":
        return True
    if not cells.numeric:
        return share(cells.texts, _CODED.fullmatch) > 0.7 or _could_be_people(cells)
    # A count, such as of children, starts at 0 and thins out.
    return 0 not in cells.numbers or cells.sizes.max() <= 2 * np.median(cells.sizes)


def _likeness(cells: _Cells) -> str:
    if cells.numeric:
        return "" if cells.fractional else _like_serial_numbers(cells)
    texts, each = cells.texts, cells.present / cells.distinct
    if cells.dates:
        batches = cells.distinct <= 12 and each >= 5 and cells.years <= 1
        return "" if batches else "it holds dates"
    if reason := _mostly_different(cells):
        return reason
    if cells.distinct >= 5 and share(texts, re.compile(r"\D{0,4}\d{6,}\D?").fullmatch) > 0.7:
        return "it holds long codes, like record numbers"
    if cells.distinct > FEW_LEVELS and each <= 12 and cells.sizes.max() <= 3 * each:
        return f"{count(cells.distinct)} different values in a few rows each, as in an identifier"
    return ""


def _mostly_different(cells: _Cells) -> str:
    distinct, present = cells.distinct, cells.present
    if distinct == present >= 5:
        return f"all {count(present)} values differ, as in an identifier or free text"
    if distinct == present and share(cells.texts, could_be_full_name) > 0.5:
        return "its few values all differ, and may be people's names"
    if distinct > max(FEW_LEVELS, present / 2):
        return (
            f"{count(distinct)} different values in {count(present, 'row')}, "
            "as in an identifier or free text"
        )
    return ""


def _like_serial_numbers(cells: _Cells) -> str:
    first = cells.numbers
    if len(first) >= 5 and first.min() >= 1e6:
        widths = {len(text) for text in cells.texts}
        if len(widths) == 1 and widths != {7} and np.mean(first % 10 == 0) < 0.5:
            return "whole numbers of one great length, like telephone or record numbers"
    present = cells.present
    if present < _FEW_ROWS or len(first) < min(present, _SAMPLE):
        return ""
    numbers = to_floats(values_of(cells.cells))
    running = present - 1 <= np.nanmax(numbers) - np.nanmin(numbers) < 1.1 * present
    if running and cells.distinct == present and not (numbers % 1 > 0).any():
        return "whole numbers that never repeat, as in an identifier"
    return ""
