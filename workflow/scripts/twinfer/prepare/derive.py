"""New columns from expressions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from twinfer.config.dataset import DatasetSettings
from twinfer.config.preparation import derivation_order
from twinfer.errors import UserError
from twinfer.formula.expression import parse_expression
from twinfer.prepare.declare import declared
from twinfer.tables.cells import coded, values_of, with_values
from twinfer.tables.dates import date_text
from twinfer.tables.identifiers import is_private
from twinfer.tables.match import find_column
from twinfer.tables.numbers import to_floats
from twinfer.tables.operands import Computed, computed
from twinfer.tables.table import Column, TypedTable


def derived(table: TypedTable, settings: DatasetSettings) -> TypedTable:
    taken = [*table.names, *filter(None, [table.count])]
    for name in settings.derive:
        if found := find_column(name, taken):
            raise UserError(
                f'There is a column "{found}" already. Give the new one another name, and a '
                "`label` to show it by.",
                f"derive.{name}",
            )
    for name in derivation_order(settings.derive):
        text = settings.derive[name]
        column = _column(
            table, name, text, computed(table, parse_expression(text), f"derive.{name}")
        )
        made = f'Column "{name}" was calculated as "{text}".'
        table = replace(
            table,
            names=[*table.names, name],
            columns=table.columns | {name: column},
            made=[*table.made, made],
        )
        table = declared(table, [name], settings)
    return table


def _column(table: TypedTable, name: str, text: str, result: Computed) -> Column:
    value, inputs = result.value, list(result.columns.values())
    floats = np.where(np.isinf(value.floats), np.nan, value.floats + 0.0)
    if value.kind == "number":
        column = Column(name, pa.array(floats, from_pandas=True), "number")
    elif value.kind == "date":
        codes, days = pd.factorize(floats)
        cells = coded(codes, pa.array(days))
        column = Column(name, with_values(cells, date_text(days)), "factor")
    else:
        levels = list((texts := value.text()).levels)
        cells = coded(np.nan_to_num(floats, nan=-1).astype(np.int32), pa.array(levels, pa.string()))
        column = Column(name, cells, "factor", texts.ordered, levels if texts.ordered else None)
    notes = [*(note for each in inputs for note in each.notes), (name, f"= {text}")]
    return replace(
        column,
        problem=result.problem,
        identifier=any(_passes_on(table, each, column, text) for each in inputs) or None,
        notes=list(dict.fromkeys(notes)),
        substituted=sorted({row for each in inputs for row in each.substituted}),
    )


def _passes_on(table: TypedTable, used: Column, made: Column, text: str) -> bool:
    """Whether the new column shows a private one's values, as a copy or a shifted date does."""
    if not is_private(table, used):
        return False
    tree, shown = parse_expression(text), values_of(made.cells)
    if tree.kind == "column":
        return True
    if made.type == used.type == "number":
        copies = np.isin(to_floats(shown.drop_null()[:1000]), to_floats(values_of(used.cells)))
        return 10 * copies.sum() > len(copies)
    fixed = {node.text for node in tree.walk() if node.kind == "text"}
    own_words = fixed.issuperset(shown[: len(fixed) + 1].to_pylist())
    return made.type == used.type and not (made.levels or own_words)
