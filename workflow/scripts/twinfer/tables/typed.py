"""The one way from a file's cells to typed columns, whatever the format."""

from dataclasses import replace

from twinfer.config.dataset import DatasetSettings
from twinfer.tables.columns import column_settings, type_table
from twinfer.tables.durations import as_duration, time_unit
from twinfer.tables.match import find_column
from twinfer.tables.table import RawTable, TypedTable


def typed(raw: RawTable, settings: DatasetSettings) -> TypedTable:
    if settings.count == "none" and not find_column("none", raw.columns):
        settings = settings.model_copy(update={"count": None})
    declared = column_settings(list(raw.columns), settings)
    table = type_table(raw, settings)
    columns, units = {}, {}
    for name, column in table.columns.items():
        own = declared[name]
        if name not in raw.unusable and (duration := as_duration(raw.source, column, own)):
            column, units[name] = duration, time_unit(own)
        columns[name] = replace(column, identifier=own.identifier)
    times = [f'Times in "{name}" were read as numbers, in {unit}.' for name, unit in units.items()]
    return replace(
        table, columns=columns, reading=[*table.reading, *times], units=units, id=settings.id
    )
