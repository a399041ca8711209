"""Which of a table's columns are worth analysing, and as what."""

import re
from dataclasses import dataclass, field

import pandas as pd

from twinfer.config.analysis import Use
from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError
from twinfer.tables.identifiers import identifier
from twinfer.tables.select import select
from twinfer.tables.table import TypedTable

_MOST_COLUMNS = 30
_MOST_LEVELS = 20
_MOST_CODES = 5
_CODE_NAME = re.compile(r"(?i)(?<![a-z])(code|site|centre|center|batch|plate|group|arm)$")
_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})\b"


@dataclass
class Survey:
    """The first columns that a summary can show."""

    columns: dict[str, pd.Series] = field(default_factory=dict)
    codes: list[str] = field(default_factory=list)
    """Columns of numbers that look like a factor's codes."""
    labels: dict[str, str] = field(default_factory=dict)
    """Those that the file gives its columns."""
    units: dict[str, str] = field(default_factory=dict)
    """What a row of units holds under each heading."""
    left_out: dict[str, str] = field(default_factory=dict)
    unseen: int = 0


@dataclass
class Reading:
    """What came of trying a file."""

    settings: DatasetSettings
    found: Survey | None = None
    skipped: list[UserError] = field(default_factory=list)
    """Doubts about rows of units or totals, which `settings` leaves out."""
    unsettled: list[UserError] = field(default_factory=list)


def survey(table: TypedTable, units: dict[str, str]) -> Survey:
    found = Survey(labels=table.labels, units=units)
    for position, name in enumerate(table.names):
        if len(found.columns) == _MOST_COLUMNS or len(found.left_out) == 10 * _MOST_COLUMNS:
            found.unseen = len(table.names) - position
            break
        try:
            values = _values(table, Use("", name, keep_missing=True))
            if (it := identifier(table, table.columns[name])) and not it.of_groups:
                raise UserError(it.reason)
            coded = _as_codes(table, name, values)
        except UserError as error:
            found.left_out[name] = str(error)
            continue
        values = values if coded is None else coded
        if reason := _unfit_reason(values):
            found.left_out[name] = reason
        else:
            found.columns[name] = values
            found.codes += [] if coded is None else [name]
    return found


def _values(table: TypedTable, use: Use) -> pd.Series:
    return select(table, [use], {}).frame[use.column]


def _as_codes(table: TypedTable, name: str, values: pd.Series) -> pd.Series | None:
    """The column as a factor, if it holds codes such as 0 and 1, 1 to 3, or 01 and 02."""
    distinct = values.dropna().unique()
    if values.dtype != float or not 1 < len(distinct) <= _MOST_LEVELS or (distinct % 1).any():
        return None
    try:
        factor = _values(table, Use("", name, "factor", keep_missing=True))
    except UserError:
        return None
    padded = factor.cat.categories.str.match(r"0\d").any()
    few = distinct.min() >= 0 and distinct.max() <= _MOST_CODES
    named = _CODE_NAME.search(table.labels.get(name, name))
    return factor if padded or ((few or named) and values.count() >= 3 * len(distinct)) else None


def _unfit_reason(values: pd.Series) -> str:
    if not values.count():
        return "it is empty"
    if values.dtype != float:
        levels = values.cat.categories
        if len(levels) > _MOST_LEVELS:
            dates = levels[:_MOST_LEVELS].str.match(_DATE).all()
            return "it holds dates" if dates else f"it has {len(levels):,} different values"
        if len(levels) == values.count() < len(values) / 4:
            return "it holds a few remarks"
    return ""
