"""The further column by which a figure colours its points."""

import pandas as pd

from twinfer.config.analysis import Use
from twinfer.errors import UserError, suggestion
from twinfer.formatting import count, exact
from twinfer.pipeline.saved import load_table
from twinfer.pipeline.task import Task
from twinfer.plotting.style import PALETTE
from twinfer.tables.identifiers import identifier
from twinfer.tables.select import select

_KEY = "figure.colour"


def load_colour(task: Task) -> pd.Series | None:
    """Its level for each row analysed. An identifier's levels are numbers, which get no key."""
    given, settings = task.arguments, task.arguments["settings"]
    wanted, name = given["style"]["colour"], given["colour"] and given["colour"][0]
    if not wanted or not (name or "colour" in given["asked"]):
        return None
    table = load_table(task, name)
    if not name:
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
