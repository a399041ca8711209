"""From a typed table to the rows and columns that one analysis uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.analysis import AnalysisSettings, Use
from twinfer.config.where import Range, Where
from twinfer.data import Data
from twinfer.errors import UserError, quoted, suggestion
from twinfer.formatting import count, exact
from twinfer.formula.expression import parse_expression
from twinfer.tables.cells import (
    decoded,
    encoded,
    is_text,
    matching,
    occurring,
    per_row,
    present,
    to_codes,
    values_of,
    with_values,
)
from twinfer.tables.censoring import FEWEST_TIMES, are_statuses, statuses_beside
from twinfer.tables.faults import with_limits
from twinfer.tables.identifiers import FEW_LEVELS, Identifier, identifier
from twinfer.tables.levels import match_levels, sorted_positions, spelling_problem
from twinfer.tables.match import find_column
from twinfer.tables.numbers import BELOW_LIMIT, as_text, to_float, to_floats
from twinfer.tables.operands import column_named, computed
from twinfer.tables.people import count_people, person_codes
from twinfer.tables.problems import marked, problem_in
from twinfer.tables.table import Column, Source, TypedTable

MOST_OBSERVATIONS = 50_000_000
_FEW_CODES = 20


@dataclass(frozen=True)
class _Variable:
    """A column as one analysis sees it: floats, or positions in `levels`."""

    values: np.ndarray
    gaps: np.ndarray
    levels: pa.Array | None = None
    declared: bool = False
    excluded: np.ndarray | None = None
    below_limit: np.ndarray | None = None

    def at(self, rows: np.ndarray | slice) -> np.ndarray | pd.Categorical:
        values = self.values[rows]
        if self.levels is None:
            return np.require(values, requirements="W")
        levels, used = self.levels, occurring(values, len(self.levels))
        if not used.all():
            levels, values = levels.filter(used), np.append(np.cumsum(used) - 1, -1)[values]
        return pd.Categorical.from_codes(values, dtype=_dtype(levels), validate=False)


def _dtype(levels: pa.Array) -> pd.CategoricalDtype:
    """A wide table's columns mostly share a few sets of levels, and a dtype is slow to make."""
    if len(levels) <= 20:
        return _shared_dtype(tuple(levels.to_pylist()))
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"))


@lru_cache
def _shared_dtype(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"))


def analysis_data(table: TypedTable, settings: AnalysisSettings) -> Data:
    """What an analysis works on, unless it would take one person's rows for several people."""
    imputed = settings.imputed
    uses = [
        replace(use, keep_missing=True) if use.column in imputed else use
        for use in settings.uses(table.names)
    ]
    data, kept = _select(table, uses, settings.where)
    for outcome in settings.measured:
        _refuse_if_censored(table, kept, data.frame[outcome])
    if settings.conditions:
        meets = [_meets(table, where)[_rows(table, kept)] for where in settings.conditions]
        return replace(data, meets=meets, person=person_codes(table, kept))
    if settings.takes_first_rows and (person := person_codes(table, kept)) is not None:
        data = replace(data, person=person)
        kept = marked(np.flatnonzero(kept)[~pd.Index(person).duplicated()], len(kept))
    data = replace(data, people=count_people(table, kept, settings))
    if not imputed or (complete := data.frame[imputed].notna().all(axis=1).to_numpy()).all():
        return data
    for name in (use.column for use in uses if data.frame[use.column].isna().all()):
        raise UserError(
            f'"{name}" has no value in any of the {count(len(data.frame), "row")} to be analysed, '
            "so there is nothing to impute it from. Remove it from the analysis, or check "
            f"`where` and that column of {data.source}.",
            "impute",
        )
    if not complete.any():
        raise UserError(
            "No row has a value in every column of the model, so the data do not show how they go "
            "together. Remove a column with many gaps.",
            "impute",
        )
    return replace(data.rows(complete), whole=replace(data, person=person_codes(table, kept)))


def _refuse_if_censored(table: TypedTable, kept: np.ndarray, outcome: pd.Series) -> None:
    for name in statuses_beside(str(outcome.name), table.names):
        values = pc.unique(decoded(table.columns[name].cells.filter(kept))).drop_null()
        is_time = outcome.dtype == float and outcome.min() >= 0
        if is_time and are_statuses(values[:9].to_pylist()) and outcome.nunique() >= FEWEST_TIMES:
            raise UserError(
                f'"{outcome.name}" beside "{name}" looks like a time to an event, cut short for '
                "those who had not yet had it. A mean, a median or a comparison of such times "
                f"would be wrong. Use `kind: survival`, with Surv({outcome.name}, {name}) as the "
                "outcome of its `formula`. If every time is complete, or you mean the length of "
                "follow-up, analyse a copy with another name, made by the dataset's `derive`.",
                "kind",
            )


def select(table: TypedTable, uses: Sequence[Use], where: Where) -> Data:
    """Filter rows, drop those that lack what is used, and expand counts.

    Where one spelling of a column is used twice, its first use decides its type.
    """
    return _select(table, uses, where)[0]


def rows_meeting(table: TypedTable, where: Where) -> tuple[np.ndarray, np.ndarray]:
    """The rows that meet a condition, and those for which a missing value leaves it open."""
    conditions, kept = _conditions(table, where)
    masks = [each.excluded for each in conditions.values() if each.excluded is not None]
    excluded = np.logical_or.reduce(masks)
    kept = ~excluded if kept is None else kept
    return kept, ~(kept | excluded)


def _meets(table: TypedTable, where: Where) -> np.ndarray:
    if not where:
        return np.ones(len(table.source.lines))
    try:
        kept, undecided = rows_meeting(table, where)
    except UserError as error:
        raise UserError(str(error), f"steps.{error.key}") from None
    return np.where(undecided, np.nan, kept)


def _select(table: TypedTable, uses: Sequence[Use], where: Where) -> tuple[Data, np.ndarray]:
    conditions, wanted = _conditions(table, where)
    for use in uses:
        if use.levels:
            chosen = _variable(table.source, column_named(table, use.column, use.key), use, wanted)
            wanted = _without(wanted, chosen.excluded)
    variables, set_aside, identifiers = _variables(table, uses, wanted)
    needed = [use.column for use in uses if not use.keep_missing and use.column in variables]
    gaps = {name: variables[name].gaps for name in needed}
    for name, condition in conditions.items():
        same = (n for n in gaps if find_column(n, table.names) == find_column(name, table.names))
        name = next(same, name)
        gaps[name] = condition.gaps | gaps.get(name, False)

    excluded = np.zeros(len(table.source.lines), bool)
    for variable in [*variables.values(), *conditions.values()]:
        if variable.excluded is not None:
            excluded |= variable.excluded
    incomplete = np.zeros_like(excluded)
    for mask in gaps.values():
        incomplete |= mask
    incomplete &= ~excluded

    def total(mask: np.ndarray) -> int:
        return int(np.count_nonzero(mask) if table.counts is None else table.counts[mask].sum())

    kept = ~(excluded | incomplete)
    tally = Data(
        frame=pd.DataFrame(),
        source=table.source.path,
        read=total(np.ones_like(kept)),
        filtered=total(excluded),
        missing=total(incomplete),
        missing_by_column={
            name: n for name, mask in gaps.items() if (n := total(mask & incomplete))
        },
        missing_by_level=_missing_by_level(table, variables, ~excluded, incomplete),
        declared=frozenset(name for name, variable in variables.items() if variable.declared),
        set_aside=set_aside,
        identifiers=identifiers,
    )
    if not total(kept):
        raise UserError(_why_empty(tally), "where" if where and tally.filtered else "data")
    rows = _rows(table, kept)
    columns = {name: variable.at(rows) for name, variable in variables.items()}
    data = replace(
        tally,
        frame=pd.DataFrame(columns, index=pd.Index(table.source.lines[rows]), copy=False),
        locate=lambda at: table.source.place(np.arange(len(kept))[rows][at]),
        copies=None if table.counts is None else np.diff(np.asarray(rows), prepend=-1) == 0,
        substituted={
            name: total(marked(places, len(kept)) & kept)
            for name in variables
            if (places := column_named(table, name, "data").substituted)
        },
        below_limit={
            name: variable.below_limit[rows]
            for name, variable in variables.items()
            if variable.below_limit is not None
        },
    )
    return data, kept


def _missing_by_level(
    table: TypedTable, variables: Mapping[str, _Variable], wanted: np.ndarray, lost: np.ndarray
) -> dict[str, dict[str, tuple[int, int]]]:
    found = {}
    for name, variable in variables.items() if lost.any() else ():
        if variable.levels is not None and len(variable.levels) <= FEW_LEVELS:
            tallies = [
                np.bincount(
                    variable.values[rows] + 1,
                    None if table.counts is None else table.counts[rows],
                    len(variable.levels) + 1,
                )[1:]
                for rows in (lost, wanted)
            ]
            by_level = zip(variable.levels.to_pylist(), *tallies, strict=True)
            found[name] = {level: (int(n), int(of)) for level, n, of in by_level if of}
    return found


def _rows(table: TypedTable, kept: np.ndarray) -> np.ndarray | slice:
    if table.counts is None:
        return slice(None) if kept.all() else np.flatnonzero(kept)
    counts = table.counts[kept]
    if counts.sum() > MOST_OBSERVATIONS:
        raise UserError(
            f'Column "{table.count}" of {table.source.path} counts {counts.sum():,} observations, '
            f"and the most is {MOST_OBSERVATIONS:,}. Check that it holds counts.",
            "data",
        )
    return np.repeat(np.flatnonzero(kept), counts)


def _why_empty(data: Data) -> str:
    reasons = [f"{data.filtered:,} are filtered out"] if data.filtered else []
    reasons += [f'{rows:,} lack "{name}"' for name, rows in data.missing_by_column.items()]
    return (
        f"No rows are left to analyse. Of {count(data.read, 'row')} in {data.source}, "
        f"{', '.join(reasons) or 'none counts'}. Keep more rows, or use other columns."
    )


def _variables(
    table: TypedTable, uses: Sequence[Use], wanted: np.ndarray | None
) -> tuple[dict[str, _Variable], dict[str, str], dict[str, str]]:
    """The columns used, why others are set aside, and which of those are identifiers."""
    variables: dict[str, _Variable] = {}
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
                variable = _variable(table.source, column, use, wanted)
        except UserError as error:
            if not use.optional:
                raise
            set_aside[use.column] = str(error)
        else:
            if use.levels or use.column not in variables:
                variables[use.column] = variable
    set_aside = {name: why for name, why in set_aside.items() if name not in variables}
    return (
        variables,
        set_aside,
        {name: identifiers[name] for name in set_aside if name in identifiers},
    )


def _labels(
    source: Source, column: Column, use: Use, found: Identifier, wanted: np.ndarray | None
) -> _Variable:
    """An identifier as a factor, whose levels are numbered if they must not be shown."""
    quantity = use.role in ("number", "censored_number")
    unseen = use.groups_rows or use.key == "strata" or (use.in_model and found.of_people)
    if quantity:
        fault = "is not a quantity"
    elif found.private and not unseen:
        fault = "its values must stay out of the results"
    else:
        variable = _variable(source, column, replace(use, role="factor"), wanted)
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


def _variable(source: Source, column: Column, use: Use, wanted: np.ndarray | None) -> _Variable:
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
        return _factor(source, column, use)
    if column.type == "factor":
        raise UserError(_why_not_numbers(source, column), use.key)
    values, below = values_of(column.cells), np.zeros(len(column.cells), bool)
    if column.problem and is_text(values):
        below = per_row(column.cells, matching(values, f"{BELOW_LIMIT}.*"), False)
        values = pc.replace_substring_regex(values, f"^{BELOW_LIMIT}", "")
    numbers = per_row(column.cells, to_floats(values), np.nan)
    return _Variable(numbers, np.isnan(numbers), below_limit=below if censored else None)


def _coded(column: Column) -> bool:
    """Whether reading the values as numbers would shorten `01`, or merge `1.1` and `1.10`."""
    values = values_of(column.cells)
    if column.declared or not is_text(values) or len(values) > _FEW_CODES:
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


def _factor(source: Source, column: Column, use: Use) -> _Variable:
    cells = _as_text(column)
    values, codes = cells.dictionary, to_codes(cells)
    gaps = codes < 0
    if use.levels:
        positions = _positions(source, column, values, use.levels, use.key)
        codes = per_row(cells, positions, -1)
        return _Variable(codes, gaps, pa.array(use.levels), True, (codes < 0) & ~gaps)
    if column.type == "number" and (problem := spelling_problem(source, column.name, cells)):
        raise UserError(problem.message, use.key)
    if column.levels:
        levels = pa.array(column.levels, pa.string())
        positions = pc.index_in(values, levels).fill_null(-1).to_numpy()
    else:
        order = sorted_positions(values)
        levels, positions = values.take(order), np.argsort(order)
    declared = column.declared and column.type == "factor"
    if (positions != np.arange(len(positions))).any():
        codes = per_row(cells, positions, -1)
    return _Variable(codes, gaps, levels, declared)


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
    for position, level in enumerate(levels):
        if position not in positions:
            hint = suggestion(level, values.take(sorted_positions(values))[:1000].to_pylist())
            raise UserError(
                f'Column "{column.name}" of {source.path} has no value "{level}". {hint}', key
            )
    return positions


def _conditions(table: TypedTable, where: Where) -> tuple[dict[str, _Variable], np.ndarray | None]:
    """Each condition, and the rows that meet them all, or None if there is none to meet."""
    if isinstance(where, str):
        return _expression(table, where)
    columns = {name: column_named(table, name, f"where.{name}") for name in where}
    conditions, wanted = {}, None
    # Sound columns go first, as they may leave out the bad cells of the rest.
    for name in sorted(where, key=lambda name: bool(columns[name].problem)):
        key, problem = f"where.{name}", problem_in(table.source, columns[name], wanted)
        if problem and problem.cause != "code":
            raise UserError(problem.message, key)
        conditions[name] = met = _condition(table.source, columns[name], where[name], key)
        wanted = _without(_without(wanted, met.gaps), met.excluded)
    return {name: conditions[name] for name in where}, wanted


def _expression(table: TypedTable, text: str) -> tuple[dict[str, _Variable], np.ndarray]:
    """A row for which it is missing is put down to the columns that the row lacks."""
    result = computed(table, parse_expression(text), "where", filtering=True)
    if result.problem:
        raise UserError(result.problem.message, "where")
    try:
        truths = result.value.truths()
    except UserError as error:
        raise UserError(str(error), "where") from None
    unknown, excluded = np.isnan(truths), truths == 0
    gaps = {name: unknown & ~present(column.cells) for name, column in result.columns.items()}
    gaps[next(iter(gaps))] |= unknown & ~np.logical_or.reduce(list(gaps.values()))
    return {name: _Variable(truths, gaps[name], excluded=excluded) for name in gaps}, truths == 1


def _without(rows: np.ndarray | None, dropped: np.ndarray | None) -> np.ndarray | None:
    if dropped is None:
        return rows
    return ~dropped if rows is None else rows & ~dropped


def _condition(source: Source, column: Column, wanted: Range | list[str], key: str) -> _Variable:
    if isinstance(wanted, Range):
        return _in_range(source, column, wanted, key)
    wanted = list(dict.fromkeys(wanted))
    if column.type == "factor":
        return _factor(source, column, Use(key, column.name, "factor", tuple(wanted)))
    return _equal_to(source, column, wanted, key)


def _in_range(source: Source, column: Column, bounds: Range, key: str) -> _Variable:
    numbers = per_row(column.cells, to_floats(values_of(column.cells)), np.nan)
    if column.type == "factor" and np.isnan(numbers).sum() > column.cells.null_count:
        raise UserError(
            f'`min` and `max` need numbers, but column "{column.name}" of {source.path} is a '
            "factor. List the values to keep instead.",
            key,
        )
    low = -np.inf if bounds.min is None else bounds.min
    high = np.inf if bounds.max is None else bounds.max
    return _Variable(numbers, np.isnan(numbers), excluded=(numbers < low) | (numbers > high))


def _equal_to(source: Source, column: Column, wanted: list[str], key: str) -> _Variable:
    """Rows with the given numbers, unless the column writes one of them in a way left out."""
    variable = _factor(source, column, Use(key, column.name, "factor", tuple(wanted)))
    numbers = per_row(column.cells, to_floats(values_of(column.cells)), np.nan)
    doubtful = np.isin(numbers, [to_float(each) for each in wanted]) & (variable.values < 0)
    if doubtful.any():
        row = int(doubtful.argmax())
        raise UserError(
            f'{source.place(row, column.name)}: "{column.cells[row].as_py()}" equals '
            f"{exact(numbers[row])} but is written differently from {quoted(wanted)}. Under the "
            "dataset's `columns`, give it `type: number` to keep both, or `type: factor` if "
            "they are different codes.",
            key,
        )
    return variable
