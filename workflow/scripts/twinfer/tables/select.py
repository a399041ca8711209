"""From a typed table to the rows and columns that one analysis uses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from twinfer.config.analysis import AnalysisSettings, Use
from twinfer.config.where import Where
from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.tables.cells import decoded
from twinfer.tables.censoring import FEWEST_TIMES, are_statuses, statuses_beside
from twinfer.tables.conditions import conditions_of, rows_meeting
from twinfer.tables.identifiers import FEW_LEVELS
from twinfer.tables.match import find_column
from twinfer.tables.operands import column_named
from twinfer.tables.people import count_people, person_codes, repeats
from twinfer.tables.problems import marked
from twinfer.tables.table import TypedTable
from twinfer.tables.variables import Variable, variable_of, variables_of

MOST_OBSERVATIONS = 50_000_000


def analysis_data(table: TypedTable, settings: AnalysisSettings) -> Data:
    """What an analysis works on, unless it would take one person's rows for several people."""
    imputed = settings.imputed
    uses = [
        replace(use, keep_missing=True) if use.column in imputed else use
        for use in settings.uses(table.names)
    ]
    data, eligible, kept = _select(table, uses, settings.where)
    for outcome in settings.measured:
        _refuse_if_censored(table, kept, data.frame[outcome])
    if settings.conditions:
        meets = [_meets(table, where)[_rows(table, kept)] for where in settings.conditions]
        return replace(data, meets=meets, person=person_codes(table, kept))
    data = replace(data, repeats=repeats(table, eligible, kept))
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


def _meets(table: TypedTable, where: Where) -> np.ndarray:
    try:
        kept, undecided = rows_meeting(table, where)
    except UserError as error:
        raise UserError(str(error), f"steps.{error.key}") from None
    return np.where(undecided, np.nan, kept)


def _select(
    table: TypedTable, uses: Sequence[Use], where: Where
) -> tuple[Data, np.ndarray, np.ndarray]:
    """With the rows that pass the filter, and those of them that are complete."""
    conditions, wanted = conditions_of(table, where)
    for use in uses:
        if use.levels:
            column = column_named(table, use.column, use.key)
            wanted &= ~variable_of(table.source, column, use, wanted).excluded
    variables, set_aside, identifiers = variables_of(table, uses, wanted)
    needed = [use.column for use in uses if not use.keep_missing and use.column in variables]
    gaps = {name: variables[name].gaps for name in needed}
    for name, condition in conditions.items():
        same = (n for n in gaps if find_column(n, table.names) == find_column(name, table.names))
        name = next(same, name)
        gaps[name] = condition.gaps | gaps.get(name, False)

    excluded, incomplete = np.zeros_like(wanted), np.zeros_like(wanted)
    for variable in [*variables.values(), *conditions.values()]:
        excluded |= variable.excluded
    for mask in gaps.values():
        incomplete |= mask & ~excluded

    def total(mask: np.ndarray) -> int:
        return int(np.count_nonzero(mask) if table.counts is None else table.counts[mask].sum())

    kept = ~(excluded | incomplete)
    by_column = {name: n for name, mask in gaps.items() if (n := total(mask & incomplete))}
    read, filtered = total(np.ones_like(kept)), total(excluded)
    if not total(kept):
        reasons = [f"{filtered:,} are filtered out"] if filtered else []
        reasons += [f'{rows:,} lack "{name}"' for name, rows in by_column.items()]
        raise UserError(
            f"No rows are left to analyse. Of {count(read, 'row')} in {table.source.path}, "
            f"{', '.join(reasons) or 'none counts'}. Keep more rows, or use other columns.",
            "where" if where and filtered else "data",
        )
    rows = _rows(table, kept)
    columns = {name: variable.at(rows) for name, variable in variables.items()}
    data = Data(
        frame=pd.DataFrame(columns, index=pd.Index(table.source.lines[rows]), copy=False),
        source=table.source.path,
        read=read,
        filtered=filtered,
        missing=total(incomplete),
        missing_by_column=by_column,
        missing_by_level=_missing_by_level(table, variables, ~excluded, incomplete),
        declared=frozenset(name for name, variable in variables.items() if variable.declared),
        set_aside=set_aside,
        identifiers=identifiers,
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
    return data, ~excluded, kept


def _missing_by_level(
    table: TypedTable, variables: Mapping[str, Variable], wanted: np.ndarray, lost: np.ndarray
) -> dict[str, dict[str, tuple[int, int]]]:
    found = {}
    for name, variable in variables.items() if lost.any() else ():
        if variable.levels is not None and len(variable.levels) <= FEW_LEVELS:
            codes, size = variable.values + 1, len(variable.levels) + 1
            weights = 1 if table.counts is None else table.counts
            tallies = [np.bincount(codes, rows * weights, size)[1:] for rows in (lost, wanted)]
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
