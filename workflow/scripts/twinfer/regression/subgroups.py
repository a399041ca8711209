"""The focus's effect within the levels of other columns, one column at a time."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from twinfer.errors import UserError
from twinfer.formula.design import Design
from twinfer.formula.syntax import Node
from twinfer.formula.terms import Term, Variable
from twinfer.regression.basis import Basis
from twinfer.regression.effects import effects_of
from twinfer.regression.facts import VOID_P, Effect, Subgroups
from twinfer.regression.fitted import Family, Fitted, subset
from twinfer.regression.grid import Grid
from twinfer.regression.refusals import subgroup_factor
from twinfer.results import Results, as_facts
from twinfer.stats import multiplicity
from twinfer.stats.shrinkage import shrunk
from twinfer.stats.student import critical_value

SHRUNK = ["shrunk", "shrunk_lower", "shrunk_upper"]
# The prior's scale for the SD between subgroups, as a share of the standard error that one row
# would give. Between equal arms it is a quarter of the residual SD, or 0.5 for even log odds.
_PRIOR_SHARE = 1 / 8
Rescaled = Callable[[Fitted, list[Effect]], tuple[pd.DataFrame, np.ndarray]]
"""These effects on another measure than the model's, and their gradients in the coefficients."""


def analyse_subgroups(
    fit: Fitted,
    family: Family,
    focus: str,
    columns: Sequence[str],
    steps: dict[str, float],
    *,
    pairs: bool,
    rescaled: Rescaled | None = None,
) -> Results:
    """Each model has the rows that have its column, so that no other analysis loses any."""
    parts, leading, effects, penalised, whole = [], [], dict[str, str](), [], fit.basis.frame
    for by in columns:
        marked = whole.assign(**{by: subgroup_factor(whole[by])})
        frame, own = marked, family
        if not (keep := frame[by].notna().to_numpy()).all():
            frame, own = frame[keep], subset(family, keep)
        basis = Basis(_interacting(fit.basis.design, focus, frame[by]), frame)
        try:
            wider = own.fit(basis, fit.confidence, brief=True)
        except UserError as error:
            raise UserError(f'With the subgroups of "{by}": {error}', "subgroups") from None
        # Covariates are held, and curves compared, at the same values as in the main analysis.
        grid = Grid(basis.design, marked.fillna({by: frame[by].iloc[0]}), aliased=False)
        found = list(effects_of(grid, focus, [by], {}, steps, pairs=pairs))
        names = [effect.name.rpartition(f" within {by} ")[0] for effect, _ in found]
        keys = pd.DataFrame({"by": by, "level": [effect.within[by] for effect, _ in found]})
        variable = basis.design.variable(focus)
        lead = variable.name if basis.design.has_slope(variable) else focus
        keys["contrast"] = [name.removeprefix(f"{lead}: ") for name in names]
        effects |= dict(zip(keys["contrast"], names, strict=True))
        parts.append(_table(wider, np.array([row for _, row in found]), keys))
        if rescaled:
            table, gradients = rescaled(wider, [effect for effect, _ in found])
            table = table.where(parts[-1]["estimate"].notna(), axis=0)
            leading.append(_with_shrunk(wider, gradients, pd.concat([keys, table], axis=1)))
        penalised += [by] * wider.penalised
    p = multiplicity.adjusted(np.array([part["p_interaction"].max() for part in parts]), "holm")
    parts = [part.assign(p_interaction_adjusted=own) for part, own in zip(parts, p, strict=True)]
    missing = {by: int(whole[by].isna().sum()) for by in columns}
    facts = Subgroups(focus, effects, missing, penalised)
    tables = {"subgroups": pd.concat(parts, ignore_index=True)}
    tables["subgroup_totals"] = subgroup_totals(fit.observed, facts, {})
    if leading:
        tables["subgroup_effects"] = pd.concat(leading, ignore_index=True)
    return Results(tables, as_facts(facts))


def subgroup_totals(
    frame: pd.DataFrame, facts: Subgroups, values: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """The rows, and the sum of each of `values`, in each subgroup at each level of the focus."""
    focus = frame[facts.focus]
    group = pd.Series("all", frame.index) if focus.dtype == float else focus
    summed = pd.DataFrame({"n": 1, **values}, index=range(len(frame)))
    parts = {
        by: summed.groupby([subgroup_factor(frame[by]).array, group.array], observed=False).sum()
        for by in facts.missing
    }
    table = pd.concat(parts, names=["by", "level", "group"]).reset_index()
    return table.astype({"level": str, "group": str})


def _interacting(design: Design, focus: str, column: pd.Series) -> Design:
    """With the column and its interaction with the focus, unless the formula has them."""
    by, formula = Variable(Node("column", str(column.name))), design.formula
    added = [Term((by,)), *(Term((v, by)) for v in formula.variables if focus in v.columns)]
    present = {term.members for term in formula.terms}
    terms = [*formula.terms, *(term for term in added if term.members not in present)]
    formula = replace(formula, terms=tuple(sorted(terms, key=lambda term: len(term.variables))))
    levels = {**design.levels, str(column.name): list(column.cat.categories)}
    return replace(design, formula=formula, levels=levels)


def _table(fit: Fitted, rows: np.ndarray, keys: pd.DataFrame) -> pd.DataFrame:
    # Wald's limits are poor where a subgroup has no events.
    table = fit.leading(rows) if fit.penalised else fit.estimates(rows)
    table = _with_shrunk(fit, rows, pd.concat([keys, table], axis=1))
    compared = table[table["std_error"] > 0].groupby("contrast").groups.values()
    tested = np.vstack([rows[:0], *(rows[at[1:]] - rows[at[0]] for at in compared)])
    p = fit.test(tested)["p_value"] if len(tested) else np.nan
    # A test that left out the very subgroups that have no events would hide their difference.
    partial = (table["estimate"].notna() & table["std_error"].isna()).any()
    return table.assign(p_interaction=np.nan if fit.penalised and (p > VOID_P or partial) else p)


def _with_shrunk(fit: Fitted, rows: np.ndarray, table: pd.DataFrame) -> pd.DataFrame:
    table[[*SHRUNK, "prior_scale"]] = np.nan
    for _, own in table[table["std_error"] > 0].groupby("contrast"):
        if len(at := own.index.to_numpy()) > 1:
            # From the limits, which allow for few degrees of freedom.
            errors = (own["upper"] - own["lower"]) / (2 * critical_value(fit.confidence))
            covariance = fit.correlation(rows[at]) * np.outer(errors, errors)
            scale = _PRIOR_SHARE * math.sqrt(fit.basis.n / np.linalg.inv(covariance).sum())
            table.loc[at, "prior_scale"] = scale = float(f"{scale:.2g}")
            estimates = own["estimate"].to_numpy()
            table.loc[at, SHRUNK] = shrunk(estimates, covariance, scale, fit.confidence)
    return table
