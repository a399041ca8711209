"""A typed column as the numbers or the factor that an analysis asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.analysis import Use
from twinfer.errors import UserError, suggestion
from twinfer.tables.cells import (
    encoded,
    holds,
    in_use,
    is_text,
    matching,
    per_row,
    to_codes,
    values_of,
    with_values,
)
from twinfer.tables.faults import with_limits
from twinfer.tables.identifiers import Identifier, identifier
from twinfer.tables.levels import match_levels, sorted_positions, spelling_problem
from twinfer.tables.numbers import BELOW_LIMIT, as_text, to_floats
from twinfer.tables.operands import column_named
from twinfer.tables.problems import problem_in
from twinfer.tables.table import Column, Source, TypedTable

_FEW_CODES = 20


@dataclass(frozen=True)
class Variable:
    """A column as one analysis sees it: floats, or positions in `levels`."""

    values: np.ndarray
    gaps: np.ndarray
    levels: pa.Array | None = None
    declared: bool = False
    excluded: np.ndarray | np.bool_ = np.False_
    below_limit: np.ndarray | None = None

    def at(self, rows: np.ndarray | slice) -> np.ndarray | pd.Categorical:
        values = self.values[rows]
        if self.levels is None:
            return np.require(values, requirements="W")
        codes, levels = in_use(values, self.levels)
        dtype = _dtype(tuple(levels.to_pylist()))
        return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


@lru_cache(maxsize=16)
def _dtype(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    """A wide table's columns mostly share a few sets of levels, and a dtype is slow to make."""
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"))


def variables_of(
    table: TypedTable, uses: Sequence[Use], wanted: np.ndarray
) -> tuple[dict[str, Variable], dict[str, str], dict[str, str]]:
    """The columns used, why others are set aside, and which of those are identifiers."""
    variables: dict[str, Variable] = {}
    first_uses: dict[str, Use] = {}
    set_aside, identifiers = {}, {}
    for use in uses:
        first = first_uses.setdefault(use.column, use)
        if {first.role, use.role} in ({"number", "factor"}, {"censored_number", "factor"}):
            raise UserError(
                f'"{use.column}" is also given as `{first.key}`, and cannot be both a quantity '
                "and a factor. Choose another column.",
                use.key,
            )
        try:
            column = column_named(table, use.column, use.key)
            found = identifier(table, column, named=not use.optional, kept=wanted)
            if found and (use.optional or use.listed) and not found.of_groups:
                set_aside[use.column] = found.reason
                form = "identifier" if column.type == "number" else "text"
                identifiers[use.column] = "date" if "dates" in found.reason else form
                continue
            if found:
                variable = _labels(table.source, column, use, found, wanted)
            else:
                variable = variable_of(table.source, column, use, wanted)
        except UserError as error:
            if not use.optional:
                raise
            set_aside[use.column] = str(error)
        else:
            if use.levels or use.column not in variables:
                variables[use.column] = variable
    set_aside = {name: why for name, why in set_aside.items() if name not in variables}
    return variables, set_aside, {x: identifiers[x] for x in set_aside if x in identifiers}


def _labels(
    source: Source, column: Column, use: Use, found: Identifier, wanted: np.ndarray
) -> Variable:
    """An identifier as a factor, whose levels are numbered if they must not be shown."""
    quantity = use.role in ("number", "censored_number")
    unseen = use.groups_rows or use.key == "strata" or (use.in_model and found.of_people)
    if quantity:
        fault = "is not a quantity"
    elif found.private and not unseen:
        fault = "its values must stay out of the results"
    else:
        variable = variable_of(source, column, replace(use, role="factor"), wanted)
        size = len(variable.levels or ())
        if found.private:
            numbers = pa.array(np.arange(1, size + 1)).cast(pa.string())
            variable = replace(variable, levels=pc.binary_join_element_wise("#", numbers, ""))
        if not (use.key == "formula" and size == np.count_nonzero(~variable.gaps) > 2):
            return variable
        fault = "no two rows share a value, so it explains nothing"
    raise UserError(
        f'Column "{column.name}" of {source.path} cannot be used here: {found.reason}, and '
        f"{fault}. Use another column. If this one is no identifier, give it `identifier: false` "
        "under the dataset's `columns`.",
        use.key,
    )


def variable_of(source: Source, column: Column, use: Use, wanted: np.ndarray) -> Variable:
    censored = use.role == "censored_number"
    column = with_limits(source, column) if censored else column
    as_read = use.role in ("as_read", "feature") and column.type == "factor"
    coded = use.role == "feature" and _coded(column)
    factor = use.levels or use.role == "factor" or as_read or coded
    if problem := problem_in(source, column, wanted):
        by_levels = use.levels and problem.cause != "other" and not column.declared
        harmless = "detection_limit" if censored else "code" if factor else None
        if not (by_levels or problem.cause == harmless):
            raise UserError(problem.message, use.key)
    if factor:
        return factor_of(source, column, use)
    if column.type == "factor":
        raise UserError(_why_not_numbers(source, column), use.key)
    values, below = values_of(column.cells), np.zeros(len(column.cells), bool)
    if column.problem and is_text(values):
        below = per_row(column.cells, matching(values, f"{BELOW_LIMIT}.*"), False)
        values = pc.replace_substring_regex(values, f"^{BELOW_LIMIT}", "")
    numbers = per_row(column.cells, to_floats(values), np.nan)
    return Variable(numbers, np.isnan(numbers), below_limit=below if censored else None)


def _coded(column: Column) -> bool:
    """Whether reading the values as numbers would shorten `01`, or merge `1.1` and `1.10`."""
    values = values_of(column.cells)
    if column.declared or not is_text(values) or len(values := values.unique()) > _FEW_CODES:
        return False
    fractions = [number for number in to_floats(values) if number % 1]
    return bool(matching(values, r"0\d+").any()) or len(set(fractions)) < len(fractions)


def _why_not_numbers(source: Source, column: Column) -> str:
    values = values_of(column.cells)
    words = np.isnan(to_floats(values))
    if column.levels or not words.any():
        return (
            f'Numbers are needed here, but column "{column.name}" of {source.path} is a factor. '
            "Choose another column, or give it `type: number` under the dataset's `columns`."
        )
    place, text = source.first(column.name, column.cells, words)
    return (
        f'{place}: "{text}" is not a number, and numbers are needed here. Choose another column. '
        "If its cells hold a unit too, give it `type: number` under the dataset's `columns`."
    )


def _as_text(column: Column) -> pa.DictionaryArray:
    cells = encoded(column.cells)
    values = cells.dictionary
    if column.type == "number" and column.declared:
        values = pa.array(to_floats(values), from_pandas=True)
    return with_values(cells, as_text(values))


def factor_of(source: Source, column: Column, use: Use) -> Variable:
    cells = _as_text(column)
    values, codes = cells.dictionary, to_codes(cells)
    gaps = codes < 0
    if use.levels:
        positions = _positions(source, column, values, use.levels, use.key)
        codes = per_row(cells, positions, -1)
        return Variable(codes, gaps, pa.array(use.levels), True, (codes < 0) & ~gaps)
    if column.type == "number" and (problem := spelling_problem(source, column.name, cells)):
        raise UserError(problem.message, use.key)
    if column.levels:
        levels = pa.array(column.levels, pa.string())
        positions = pc.index_in(values, levels).fill_null(-1).to_numpy()
    else:
        order = sorted_positions(values)
        levels, positions = values.take(order), np.argsort(order)
        # Programs write 1 as 1.0 in a column that has gaps.
        if holds(levels, ".,") and matching(levels, r"-?\d+[.,]0+").all():
            levels = pc.replace_substring_regex(levels, "[.,]0+$", "")
    declared = column.declared and column.type == "factor"
    if (positions != np.arange(len(positions))).any():
        codes = per_row(cells, positions, -1)
    return Variable(codes, gaps, levels, declared)


def _positions(
    source: Source, column: Column, values: pa.Array, levels: Sequence[str], key: str
) -> np.ndarray:
    """Match values to the levels that an analysis names, each of which must occur."""
    if column.levels:
        # Through all of the column's levels, so that `aa` never takes `Aa` as well.
        named = match_levels(pa.array(levels), column.levels)
        by_text = {column.levels[found]: at for at, found in enumerate(named) if found >= 0}
        positions = np.array([by_text.get(text, -1) for text in values.to_pylist()], np.int32)
    else:
        positions = match_levels(values, levels)
    for level in (levels[at] for at in np.setdiff1d(range(len(levels)), positions)):
        hint = suggestion(level, values.take(sorted_positions(values))[:1000].to_pylist())
        raise UserError(
            f'Column "{column.name}" of {source.path} has no value "{level}". {hint}', key
        )
    return positions
