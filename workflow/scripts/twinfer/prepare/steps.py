"""A dataset's steps, in their fixed order."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from twinfer.config.dataset import DatasetSettings
from twinfer.config.lineage import Datasets, in_order
from twinfer.config.where import Where, where_tree
from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.formula.words import condition_words
from twinfer.prepare.average import averaged
from twinfer.prepare.declare import declared, with_counts
from twinfer.prepare.derive import derived
from twinfer.prepare.join import joined
from twinfer.prepare.stack import stacked
from twinfer.tables.conditions import rows_meeting
from twinfer.tables.moves import taken
from twinfer.tables.read import read_table
from twinfer.tables.table import TypedTable
from twinfer.tables.typed import refuse_strays


def prepared(
    table: TypedTable, settings: DatasetSettings, other: TypedTable | None = None
) -> TypedTable:
    """`table` is the file as read, or the dataset named by `from`. `other` is the one to join."""
    table = replace(table, made=[], gone=[], id=settings.id or table.id)
    if settings.from_:
        start = f'It starts from the {_size(table)} of dataset "{settings.from_}".'
        own = [name for name in table.names if not settings.makes(name)]
        table = declared(replace(table, reading=[], public=[], made=[start]), own, settings)
    if settings.join and other:
        before = set(table.names)
        table = joined(table, other, settings.join)
        table = declared(table, [name for name in table.names if name not in before], settings)
    if settings.stack:
        table = stacked(table, settings.stack)
        table = declared(table, {*table.names[-3:], *table.columns.keys() & {"row"}}, settings)
    table = derived(table, settings)
    refuse_strays(table, settings)
    if settings.counts_later:
        table = with_counts(table, settings)
    if settings.where:
        table = _filtered(table, settings.where)
    return averaged(table, settings.average.by) if settings.average else table


def _size(table: TypedTable) -> str:
    return count(len(table.source.lines), "row")


def _filtered(table: TypedTable, where: Where) -> TypedTable:
    kept, unknown = rows_meeting(table, where)
    words = condition_words(tree) if (tree := where_tree(where)) else ""
    if not kept.any():
        raise UserError(f"Of {_size(table)}, there is none {words}. Keep more rows.", "where")
    made = f"Of {_size(table)}, those {words} were kept: {count(kept.sum())}."
    if unknown.any():
        made += f" For {count(unknown.sum())} of the rest, a missing value left that open."
    return replace(taken(table, np.flatnonzero(kept)), made=[*table.made, made])


def dataset_table(
    root: Path, settings: DatasetSettings, inputs: Mapping[str, TypedTable]
) -> TypedTable:
    """Read and prepare one dataset in memory, given those that it is made from."""
    table = inputs[settings.from_] if settings.from_ else read_table(root, settings.for_reading())
    return prepared(table, settings, inputs[settings.join.with_] if settings.join else None)


def prepared_table(root: Path, datasets: Datasets, name: str) -> TypedTable:
    tables: dict[str, TypedTable] = {}
    for each in in_order(datasets, [name]):
        tables[each] = dataset_table(root, datasets[each], tables)
    return tables[name]
