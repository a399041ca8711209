"""The one way from a file's cells to typed columns, whatever the format."""

from dataclasses import replace

from twinfer.config.dataset import DatasetSettings
from twinfer.tables.columns import column_settings, type_table
from twinfer.tables.table import RawTable, TypedTable


def typed(raw: RawTable, settings: DatasetSettings) -> TypedTable:
    declared = column_settings(list(raw.columns), settings)
    table = type_table(raw, settings)
    columns = {
        name: replace(column, identifier=declared[name].identifier)
        for name, column in table.columns.items()
    }
    return replace(table, columns=columns, id=settings.id)
