"""Which of a table's columns are worth analysing, and as what."""

from dataclasses import dataclass, field

import pandas as pd

from twinfer.config.analysis import Use
from twinfer.draft import declarations
from twinfer.draft.declarations import Declaration
from twinfer.errors import UserError
from twinfer.tables.cells import encoded, to_codes
from twinfer.tables.identifiers import FEW_LEVELS, identifier
from twinfer.tables.people import id_column
from twinfer.tables.select import select
from twinfer.tables.table import TypedTable

# Of a wider table, as many from each end are looked at.
_MOST_COLUMNS = 400


@dataclass
class Survey:
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The variables, as the analyses will see them."""
    declared: dict[str, Declaration] = field(default_factory=dict)
    headings: dict[str, str] = field(default_factory=dict)
    """Each variable's label, or else its name, without any list of codes."""
    id: str | None = None
    people: pd.Series | None = None
    """Whom each row belongs to, if anyone has several."""
    left_out: dict[str, str] = field(default_factory=dict)
    unseen: int = 0


def survey(table: TypedTable, units: dict[str, str], labels: dict[str, str]) -> Survey:
    """`units` and `labels` are what further rows of the header hold under each heading."""
    names, half = table.names, _MOST_COLUMNS // 2
    names = names if len(names) <= _MOST_COLUMNS else names[:half] + names[-half:]
    found, columns = Survey(unseen=len(table.names) - len(names)), {}
    for name in names:
        heading = labels.get(name) or table.labels.get(name, name)
        try:
            values, declared = _variable(table, name, heading, units.get(name, ""))
        except UserError as error:
            found.left_out[name] = str(error)
            continue
        given = declared.settings.get("label", heading) if declared.active else heading
        if (label := declarations.in_sentence(given)) != given or name in labels:
            declared = declared.labelled(label)
        columns[name], found.declared[name] = values.reset_index(drop=True), declared
        coded = "levels" in declared.settings
        found.headings[name] = declared.settings.get("label", heading) if coded else heading
    found.frame = pd.DataFrame(columns)
    if table.counts is None and (column := id_column(table)):
        found.id = column.name
        people = pd.Series(to_codes(encoded(column.cells)))
        if (people := people.where(people >= 0)).dropna().duplicated().any():
            found.people = people
    return found


def _variable(
    table: TypedTable, name: str, heading: str, unit: str
) -> tuple[pd.Series, Declaration]:
    """A column's values and what to declare of it. UserError says why it is no variable."""
    column = table.columns[name]
    if (found := identifier(table, column)) and not found.of_groups:
        raise UserError(found.reason)
    values = _values(table, Use("", name, keep_missing=True))
    if not values.count():
        raise UserError("it is empty")
    numbers = values if values.dtype == float else None
    if numbers is not None:
        distinct = numbers.dropna().unique()
        if not 1 < len(distinct) <= FEW_LEVELS or (distinct % 1).any():
            return values, declarations.of_quantity(heading, unit)
        try:
            values = _values(table, Use("", name, "factor", keep_missing=True))
        except UserError:
            return numbers, declarations.of_quantity(heading, unit)
    levels = list(values.cat.categories)
    if len(levels) > FEW_LEVELS:
        raise UserError(f"it has {len(levels):,} different values")
    if numbers is None and len(levels) == values.count() < len(values) / 4:
        raise UserError("it holds a few remarks")
    if declared := declarations.from_codebook(heading, levels):
        return declared.applied(values), declared
    if numbers is None:
        declared = declarations.of_levels(levels)
        return declared.applied(values), declared
    if not unit and declarations.holds_codes(heading, numbers, levels):
        return values, declarations.of_codes(heading, levels)
    return numbers, declarations.of_quantity(heading, unit)


def _values(table: TypedTable, use: Use) -> pd.Series:
    return select(table, [use], {}).frame[use.column]
