"""A dataset's `columns` and `count`, for the columns that it did not read from a file."""

from collections.abc import Iterable
from dataclasses import replace

from twinfer.config.dataset import ColumnSettings, DatasetSettings
from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.tables.match import find_column
from twinfer.tables.operands import column_named
from twinfer.tables.people import NUMBERINGS
from twinfer.tables.table import TypedTable
from twinfer.tables.typed import counts_in, retyped


def declared(table: TypedTable, names: Iterable[str], settings: DatasetSettings) -> TypedTable:
    given = {find_column(key, table.names): own for key, own in settings.columns.items()}
    rules = settings.model_dump(include={"below_limit", "above_limit"}, exclude_none=True)
    columns, made = dict(table.columns), list(table.made)
    for name in names:
        column, own = columns[name], given.get(name, ColumnSettings())
        if column.problem and column.type == "number":
            own = own.model_copy(update={key: getattr(own, key) or x for key, x in rules.items()})
        if own.changes_cells:
            columns[name] = retyped(table.source, column, own)
        if changed := len(columns[name].substituted) - len(column.substituted):
            made.append(f'The rule for limits changed {count(changed, "cell")} of "{name}".')
    return replace(table, columns=columns, made=made)


def with_counts(table: TypedTable, settings: DatasetSettings) -> TypedTable:
    if settings.count == "none" and not find_column("none", table.names):
        return replace(table, count=None, counts=None)
    if table.count is not None:
        raise UserError(f'The rows are counted by "{table.count}" already. Remove this.', "count")
    column = column_named(table, settings.count or "", "count")
    counts = counts_in(table.source, column)
    rest = {name: each for name, each in table.columns.items() if each is not column}
    # A row of counts is no subject, whatever `stack` took it for.
    table = replace(table, id=None) if table.id in NUMBERINGS else table
    return replace(table, names=list(rest), columns=rest, count=column.name, counts=counts)
