"""The further column by which a figure colours its points."""

from dataclasses import replace

import pandas as pd

from twinfer.config.analysis import AnalysisSettings, Use
from twinfer.errors import UserError, suggestion
from twinfer.formatting import count, exact
from twinfer.plotting.style import PALETTE
from twinfer.present.view import View
from twinfer.tables.identifiers import identifier
from twinfer.tables.match import find_column
from twinfer.tables.select import select
from twinfer.tables.table import TypedTable

_KEY = "figure.colour"


def coloured(view: View, table: TypedTable, wanted: str) -> View:
    colour = _levels(table, view.settings, wanted)
    return replace(view, colour=colour.rename(view.label(str(colour.name))))


def _levels(table: TypedTable, settings: AnalysisSettings, wanted: str) -> pd.Series:
    """Its level for each row analysed. An identifier's levels are numbers, which get no key."""
    if not (name := wanted if wanted in table.names else find_column(wanted, table.names)):
        hint = suggestion(wanted, table.names)
        raise UserError(f'{table.source.path} has no column "{wanted}". {hint}', _KEY)
    uses = settings.uses(table.names)
    # Like a cluster, it may be an identifier, since its levels need not be shown.
    extra = Use("cluster", name, "as_read", keep_missing=True)
    try:
        column = select(table, [*uses, extra], settings.where).frame[name]
    except UserError as error:
        raise UserError(str(error), _KEY) from None
    if (distinct := column.nunique()) > len(PALETTE):
        raise UserError(
            f'Column "{name}" has {count(distinct)} different values, and a figure can tell '
            f"{len(PALETTE)} colours apart. Choose another, or `derive` a column with fewer, as "
            "`cut(age, 40, 60)` does.",
            _KEY,
        )
    levels = column.astype("category").cat
    found = identifier(table, table.columns[name])
    if (found and not found.of_groups) or any(u.groups_rows and u.column == name for u in uses):
        return levels.rename_categories(range(distinct))
    return levels.rename_categories(lambda level: level if isinstance(level, str) else exact(level))
