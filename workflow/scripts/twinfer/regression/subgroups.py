"""The focus's effect within the levels of other columns, one column at a time."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from twinfer.config.model import ModelSettings
from twinfer.errors import UserError
from twinfer.formula.design import Design
from twinfer.formula.syntax import Node
from twinfer.formula.terms import Term, Variable
from twinfer.regression.basis import Basis
from twinfer.regression.effects import effects_of
from twinfer.regression.facts import VOID_P, Effect, Subgroups
from twinfer.regression.fitted import Family, Fitted, subset
from twinfer.regression.grid import Grid
from twinfer.regression.likelihood.separation import ends_by
from twinfer.regression.missing.pooling import Imputed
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
    settings: ModelSettings,
    steps: dict[str, float],
    rescaled: Rescaled | None = None,
) -> Results:
    """Each model has the rows that have its column, so that no other analysis loses any."""
    parts, leading, effects, penalised, whole = [], [], dict[str, str](), [], fit.basis.frame
    columns, variable = settings.spelt(settings.subgroups or []), fit.basis.design.variable(focus)
    lead = variable.name if fit.basis.design.has_slope(variable) else focus
    for by in columns:
        marked = whole.assign(**{by: subgroup_factor(whole[by])})
        design = _interacting(fit.basis.design, focus, marked[by])
        cell = [by, focus] if focus in design.levels else [by]
        keep = informative = _informative(marked, [by], family)
        if settings.cluster or settings.parsed.random:
            # These have no penalised limits for an arm with no events.
            keep = _informative(marked, cell, family)
        frame, own = (marked, family) if keep.all() else (marked[keep], subset(family, keep))
        try:
            wider = own.fit(Basis(design, frame), fit.confidence, brief=True)
        except UserError as error:
            raise UserError(f'With the subgroups of "{by}": {error}', "subgroups") from None
        # Covariates are held, and curves compared, at the same values as in the main analysis.
        grid = Grid(design, marked.fillna({by: frame[by].iloc[0]}), aliased=False)
        pairs = settings.contrasts == "pairwise"
        found, rows = zip(*effects_of(grid, focus, [by], {}, steps, pairs=pairs), strict=True)
        names = [effect.name.rpartition(f" within {by} ")[0] for effect in found]
        keys = pd.DataFrame({"by": by, "level": [effect.within[by] for effect in found]})
        keys["contrast"] = [name.removeprefix(f"{lead}: ") for name in names]
        effects |= dict(zip(keys["contrast"], names, strict=True))
        # Wald's limits are poor where a subgroup has no events.
        table = (wider.leading if wider.penalised else wider.estimates)(matrix := np.array(rows))
        # A test that left out the very arms that have no events would hide their difference.
        whole_test = (keep == informative).all()
        p = _interaction(wider, matrix, keys.join(table), found[0]) if whole_test else np.nan
        # Between arms at the same end, only a penalty has an estimate.
        ends = ends_by(marked, cell, family).mean()
        both = (sum(ends.get((e.within[by], arm), 0) for arm in e.levels or ()) for e in found)
        table[[abs(total) == 2 for total in both]] = np.nan
        parts.append(_with_shrunk(wider, matrix, keys.join(table)).assign(p_interaction=p))
        if rescaled:
            other, gradients = rescaled(wider, list(found))
            other = other.where(table["estimate"].notna(), axis=0)
            leading.append(_with_shrunk(wider, gradients, keys.join(other)))
        penalised += [by] * wider.penalised
    holm = multiplicity.adjusted(np.array([part["p_interaction"].max() for part in parts]), "holm")
    parts = [part.assign(p_interaction_adjusted=p) for part, p in zip(parts, holm, strict=True)]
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


def _informative(frame: pd.DataFrame, cell: list[str], family: Family) -> np.ndarray:
    """A cell whose outcomes are all at one end has an infinite coefficient, and says no more.

    All are kept if none would be left, or if imputed rows may move between the cells.
    """
    shares = ends_by(frame, cell, family).transform("mean").abs().to_numpy()
    moving = isinstance(family, Imputed) and not family.whole.donors.keys().isdisjoint(cell)
    return shares < 1 if (shares < 1).any() and not moving else shares <= 1


def _interaction(fit: Fitted, rows: np.ndarray, table: pd.DataFrame, first: Effect) -> float:
    compared = table[table["std_error"] > 0].groupby("contrast").groups.values()
    tested = np.vstack([rows[:0], *(rows[at[1:]] - rows[at[0]] for at in compared)])
    if first.ends and len(tested):
        # A curve may differ anywhere, and not only between the values that are shown.
        read = {first.column, *first.within}
        terms = [term for term in fit.basis.design.formula.terms if read == set(term.columns)]
        tested = fit.basis.lost_without(terms) @ fit.basis.coordinates
    p = fit.test(tested)["p_value"] if len(tested) else np.nan
    partial = (table["estimate"].notna() & table["std_error"].isna()).any()
    return np.nan if fit.penalised and (p > VOID_P or partial) else p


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
