"""Data and priors that no model can use. Light enough for `twinfer check`."""

import numpy as np
import pandas as pd

from twinfer.config.model import ModelSettings
from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.formatting import count
from twinfer.formula.design import Design, build_design
from twinfer.formula.suited_kind import numbers_of, suited_kind
from twinfer.refusals import require_variation
from twinfer.regression.priors import require_known_terms

MOST_LIKELIHOOD_COEFFICIENTS = 300
_MOST_SUBGROUPS = 30
_FEWEST_CLUSTERS = 3
_MOST_SMALL_SETS = 9
_FEWEST_IN_SET = 6
_FEWEST_DONORS = 5
_MOST_IMPUTED_LEVELS = 30
_MOST_IMPUTED_ROWS = 25_000_000


def checked_design(
    data: Data, settings: ModelSettings, most: int | None = MOST_LIKELIHOOD_COEFFICIENTS
) -> Design:
    design = build_design(settings.formula, data.frame, data.place)
    if most and design.width > most:
        raise UserError(
            f"The model has {design.width:,} coefficients, and this kind takes at most {most}. "
            "Merge levels, or remove terms.",
            "formula",
        )
    if settings.outcome_role == "factor" and design.formula.predictors[1:]:
        _refuse_small_sets(design, len(data.frame))
    if settings.sampled:
        require_known_terms(design.names, settings)
    if settings.claims:
        _require_reference(data, design, settings)
    if settings.contrasts == "control" and design.levels and not settings.focus:
        require_factor(design, settings, "contrasts")
    for name in settings.spelt(settings.trend or []):
        _require_order(data, name)
    for name in settings.spelt(settings.subgroups or []):
        _require_subgroups(data.frame[name], design)
    if settings.cluster:
        _require_clusters(data.frame, settings, design)
    if data.whole:
        _require_donors(data.whole.frame, settings)
    return design


def _refuse_small_sets(design: Design, n: int) -> None:
    """A coefficient for each set of m rows inflates every log ratio by about m / (m − 1)."""
    for name, levels in design.levels.items():
        if len(levels) > _MOST_SMALL_SETS and n < _FEWEST_IN_SET * len(levels):
            remedy = f"Write `strata({name})` in its place."
            if not design.formula.times:
                remedy = (
                    "Merge its levels, or remove it. For subjects or sites, then add `cluster: "
                    f"{name}`. For matched sets, add what they were matched on, or compare pairs "
                    "by `two_groups` with `pair_by`; there is no conditional logistic regression."
                )
            raise UserError(
                f'"{name}" has {len(levels):,} levels for {n:,} rows. With under {_FEWEST_IN_SET} '
                "to a level, a coefficient for each makes the other ratios far too extreme: pairs "
                f"square an odds ratio. {remedy}",
                "formula",
            )


def _require_clusters(frame: pd.DataFrame, settings: ModelSettings, design: Design) -> None:
    name = settings.cluster_column
    if (size := frame[name].nunique()) < _FEWEST_CLUSTERS:
        raise UserError(
            f'"{name}" has {count(size, "value")} in the rows analysed, and how clusters vary '
            f"cannot be told from fewer than {_FEWEST_CLUSTERS}. If what you compare differs "
            f'within them, remove `cluster` and add "{name}" to the formula. If each had only one '
            "treatment, the two cannot be told apart.",
            "cluster",
        )
    focus = settings.answered(design.formula.predictors, design.levels)
    if focus in design.levels and (spread := frame.groupby(focus)[name].nunique()).min() == 1:
        raise UserError(
            f'All the rows with {focus} "{spread.idxmin()}" have the same "{name}", so its effect '
            "cannot be told from that cluster's. Each level needs at least two clusters.",
            "cluster",
        )
    subjects = ([u.column] for u in settings.uses([]) if u.key == "repeated.subject")
    for groups in (*subjects, *(list(own.groups) for own in design.formula.random)):
        if frame.groupby(groups, observed=True)[name].nunique().max() > 1:
            raise UserError(
                f'A level of "{":".join(groups)}" has rows in several levels of "{name}", so the '
                "clusters are not independent. Cluster by the wider grouping, or remove `cluster`.",
                "cluster",
            )


def _require_donors(frame: pd.DataFrame, settings: ModelSettings) -> None:
    assert settings.imputation
    if len(frame) * (sets := settings.imputation.sets) > _MOST_IMPUTED_ROWS:
        raise UserError(
            f"{sets} sets of {len(frame):,} rows are more than the {_MOST_IMPUTED_ROWS:,} rows "
            "that can be imputed. Ask for fewer sets, or keep fewer rows.",
            "impute",
        )
    grouping = {use.column for use in settings.uses([]) if use.groups_rows}
    for name, column in frame.items():
        seen, levels = column.count(), 0 if column.dtype == float else column.nunique()
        if seen < min(len(frame), _FEWEST_DONORS):
            fault = f"has {count(seen, 'value')}, and imputing the rest takes {_FEWEST_DONORS}"
        elif levels > _MOST_IMPUTED_LEVELS and seen < len(frame) and name not in grouping:
            fault = f"has {levels:,} levels, and at most {_MOST_IMPUTED_LEVELS} can be imputed"
        else:
            continue
        raise UserError(
            f'"{name}" {fault}. Remove it from the analysis, or keep only the rows that have it, '
            f"with `where: '!is.na({name})'`.",
            "impute",
        )


def require_factor(design: Design, settings: ModelSettings, key: str) -> str:
    """The focus, which this setting needs to be one."""
    [focus, *_] = settings.focus_first(design.formula.predictors)
    if focus not in design.levels:
        other = next(iter(design.levels), "")
        raise UserError(
            f'`{key}` is about the levels of a factor, and the focus, "{focus}", is a number. '
            + f"Add `focus: {other}`. " * bool(other)
            + "If its numbers are codes, give it `levels` under the dataset's `columns`.",
            key,
        )
    return focus


def _require_reference(data: Data, design: Design, settings: ModelSettings) -> None:
    focus = require_factor(design, settings, key := "margin" if settings.margin else "equivalence")
    if settings.needs_stated_reference and focus not in data.declared:
        raise UserError(
            f'The verdict depends on which level of "{focus}" is the reference, and the config '
            "does not say. Under the dataset's `columns`, list its `levels` with the control or "
            f"standard first: it has {quoted(design.levels[focus], most=6)}.",
            key,
        )


def _require_order(data: Data, name: str) -> None:
    column = data.frame[name]
    if column.dtype == float or column.nunique() < 3:
        raise UserError(
            f'A trend is over three or more levels of a factor, and "{name}" is not such a one. '
            "Remove it: its own coefficient is the test of trend.",
            "trend",
        )
    if name not in data.declared and not numbers_of(column):
        raise UserError(
            f'The config does not give the order of the levels of "{name}". List them from lowest '
            "to highest in its `levels`, under the dataset's `columns`.",
            "trend",
        )


def _require_subgroups(column: pd.Series, design: Design) -> None:
    name, size = str(column.name), column.nunique()
    if size < 2:
        found = "only one value" if size else "no value"
        raise UserError(f'"{name}" has {found} in the rows analysed. Remove it.', "subgroups")
    computed = any(name in v.columns and not v.column for v in design.formula.variables)
    if size > _MOST_SUBGROUPS or computed:
        found = "is transformed in the formula" if computed else f"has {size:,} values"
        raise UserError(
            f'"{name}" {found}, and subgroups need a column of at most {_MOST_SUBGROUPS} levels. '
            f"Make one under the dataset's `derive`, as in `band: cut({name}, 40, 60)`.",
            "subgroups",
        )


def subgroup_factor(column: pd.Series) -> pd.Series:
    """The formula may read a few codes, such as 0 and 1, as numbers."""
    if column.dtype != float:
        return column
    return column.astype("category").cat.rename_categories("{:.15g}".format)


def numeric_outcome(data: Data, design: Design) -> np.ndarray:
    """Its values, which must be numbers that vary."""
    response = design.formula.response
    if response.column and (outcome := data.frame[response.column]).dtype != float:
        advice = suited_kind(outcome)
        if numbers_of(outcome) and outcome.nunique() > 2:
            advice = (
                "If it is a quantity, and no identifier or code, give it `type: number` under the "
                f"dataset's `columns`. {advice}"
            )
        raise UserError(
            f'The outcome "{outcome.name}" is a factor, with values such as "{outcome.iloc[0]}" '
            f"({data.place(0)}), and this kind needs numbers. {advice}",
            "formula",
        )
    values = design.response(data.frame)
    require_variation(pd.Series(values, name=response.name), "formula", "every row analysed")
    return values
