"""A model's imputed sets, and the tables that show how much its answer rests on them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import compress, product
from typing import Any

import numpy as np
import pandas as pd

from twinfer.config.model import ModelSettings
from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formula.design import build_design
from twinfer.regression.basis import Basis
from twinfer.regression.effects import effect_table
from twinfer.regression.facts import Effect, Imputations, Structure
from twinfer.regression.fitted import Family, Fitted, subset
from twinfer.regression.missing.imputation import ROUNDS, Chains, Layout, bare
from twinfer.regression.missing.pooling import Imputed, Pooled, each_set
from twinfer.regression.missing.tipping import tipping_points
from twinfer.regression.subgroups import Rescaled
from twinfer.regression.wald import Wald
from twinfer.results import Results, as_facts
from twinfer.stats.codes import as_factor, codes_of, distinct

_MOST_ARMS = 8
_MOST_PATTERNS = 12


def _layout(whole: Data, settings: ModelSettings) -> Layout:
    uses, frame, outcome = settings.uses([]), whole.frame, settings.parsed.response.columns
    groups = [frame[use.column].to_numpy() for use in uses if use.groups_rows]
    groups += [] if whole.person is None else [whole.person]
    # A random term such as (1 | site/patient) may number its patients afresh in each site.
    groups += [codes_of(frame, own.groups) for own in settings.parsed.random if own.groups[1:]]
    others = [use.column for use in uses if not use.groups_rows]
    return Layout.of(frame, groups, [c for c in others if c not in outcome])


def impute(
    whole: Data,
    settings: ModelSettings,
    family_of: Callable[[Data], Any],
    seed: np.random.SeedSequence,
) -> Data:
    """With its `donors`. All that the model relates to the outcome helps to predict each gap."""
    filled, layout = whole.filled(), _layout(whole, settings)
    design = build_design(settings.formula, filled.frame, whole.place)
    formula, uses = design.formula, settings.uses([])
    products = [(v,) for v in formula.variables] + [term.variables for term in formula.terms]
    known = {*formula.predictors, *formula.response.columns, *design.spellings}
    products += [(bare(u.column),) for u in uses if not (u.groups_rows or u.column in known)]
    first = settings.focus_first(formula.predictors)[:1]
    focus = [v for v in formula.variables if set(first) & set(v.columns)]
    products += [(v, bare(by)) for by in settings.spelt(settings.subgroups or []) for v in focus]
    outcome = family_of(filled).predictors() if formula.times else None
    chains = Chains(whole.frame, design, products, layout, outcome)
    assert settings.imputation
    seeds = seed.spawn(settings.imputation.sets)
    sets = [chains.draw(np.random.default_rng(own)) for own in each_set(seeds, "imputations")]
    # Other columns only help. Subgroups are of the rows that have theirs.
    wanted = [name for name in chains.gaps if name in settings.imputed]
    return replace(whole, donors={name: np.array([own[name] for own in sets]) for name in wanted})


def counted_by(whole: Data, settings: ModelSettings) -> list[str]:
    """The imputed columns that no count or curve may rest on: the outcome, and its groups."""
    formula = settings.parsed
    groups = [*settings.focus_first(formula.predictors)[:1], *formula.strata]
    names = [*formula.response.columns, *(c for c in groups if whole.frame[c].dtype != float)]
    return [name for name in names if name in whole.donors]


def allowances(
    fit: Fitted,
    family: Family,
    settings: ModelSettings,
    results: Results,
    *,
    ratios: bool,
    rescaled: Rescaled | None,
) -> Results:
    """What the report says of clusters and of imputed values."""
    found = Results(facts=fit.facts if isinstance(fit, Wald) else {})
    if not (isinstance(fit, Pooled) and isinstance(family, Imputed)):
        return found
    structure, whole = results.fact(Structure), family.whole

    def measured(own: Fitted, effects: list[Effect], *, leading: bool = True) -> pd.DataFrame:
        rows = results.arrays["effects"][[*map(structure.effects.index, effects)]]
        given, rows = rescaled(own, effects) if rescaled and leading else (None, rows)
        table = effect_table(own, effects, rows, "", structure.focus, settings, given)
        return table.drop(columns="model")

    # Where the focus interacts: at the last visit or level, unless the answer is overall.
    effects = [effect for effect in structure.effects if effect.column == structure.focus != ""]
    at = effects[0 if rescaled or settings.claims else -1].within if effects else {}
    effects = [effect for effect in effects if effect.within == at]
    complete = whole.frame[list(whole.donors)].notna().all(axis=1).to_numpy()
    # So few rows may be complete that they give no estimate.
    with suppress(UserError):
        basis = Basis(fit.basis.design, fit.basis.frame[complete])
        alone = subset(family.plain, complete).fit(basis, fit.confidence, brief=True)
        table = measured(alone, structure.effects, leading=False)
        found.tables["complete_cases"] = table.assign(firth=alone.penalised)
        if rescaled:
            found.tables["complete_case_effects"] = measured(alone, effects)
    found |= tipping_points(fit, family, settings, effects, measured, ratios=ratios)
    return found | _gaps(fit, whole, settings, results)


def _gaps(fit: Pooled, whole: Data, settings: ModelSettings, results: Results) -> Results:
    gaps = whole.frame[list(whole.donors)].isna()
    complete, layout = ~gaps.any(axis=1).to_numpy(), _layout(whole, settings)
    arm = next(iter(settings.focus_first(fit.basis.design.formula.predictors)), "")
    levels = fit.basis.design.levels.get(arm, [])
    if len(levels) > _MOST_ARMS or arm == layout.visit or "all" in levels:
        levels = []
    tables = {"missing_information": _information(fit, results)}
    groups = {"all": np.ones(len(gaps), bool)}
    groups |= {level: (whole.frame[arm] == level).to_numpy() for level in levels}
    visits = as_factor(whole.frame[layout.visit] if layout.visit else pd.Series("", gaps.index))
    tables["missing_values"] = _counts(gaps, groups, visits)
    tables["missing_patterns"], patterns = _patterns(gaps, groups, visits, layout)
    counted = counted_by(whole, settings)
    facts = Imputations(
        fit.sets,
        ROUNDS,
        {name: int(n) for name, n in gaps.sum().items()},
        complete=int(complete.sum()),
        observed=int((~gaps[counted].any(axis=1)).sum()),
        counted_by=counted,
        arm=arm * bool(levels),
        patterns=patterns,
        grouped=bool(layout.groupings),
        visit=layout.visit or "",
    )
    return Results(tables, as_facts(facts))


def _information(fit: Pooled, results: Results) -> pd.DataFrame:
    """The fraction of missing information, and how far other sets would move each estimate."""
    names, directions, _ = fit.reported()
    share, table = fit.shares(directions), fit.coefficients()
    columns = {
        "missing_information": share + (1 - share) * 2 / (table["df"] + 3),
        "variance_share": share,
        "df": table["df"],
        "mc_error": table["std_error"] * np.sqrt(share / (fit.sets + 1)),
    }
    terms = pd.Index(results["coefficients"]["term"])
    return pd.DataFrame(columns, index=names).reindex(terms).reset_index()


def _counts(
    gaps: pd.DataFrame, groups: dict[str, np.ndarray], visits: pd.Categorical
) -> pd.DataFrame:
    """The gaps in each column, at each visit."""
    parts = {
        (name, group): column[rows].groupby(visits[rows]).agg(missing="sum", n="size")
        for name, column in gaps.items()
        for group, rows in groups.items()
    }
    return pd.concat(parts, names=["column", "group", "visit"]).reset_index().astype({"visit": str})


def _patterns(
    gaps: pd.DataFrame, groups: dict[str, np.ndarray], visits: pd.Categorical, layout: Layout
) -> tuple[pd.DataFrame, list[list[tuple[str, str]]]]:
    """The rows that lack each combination of columns; or the subjects, where there are visits."""
    units = layout.groupings[-1] if layout.visit else np.arange(len(gaps))
    wide = np.zeros((units.max() + 1, gaps.shape[1], len(visits.categories)), bool)
    wide[units, :, visits.codes] = gaps
    cells, wide = list(product(gaps, visits.categories)), wide.reshape(len(wide), -1)
    firsts, which = distinct(*wide.T)
    order = np.argsort(-np.bincount(which), kind="stable")
    lacking = [list(compress(cells, wide[row])) for row in firsts[order]]
    names = [", ".join(f"{c} at {v}" if v else c for c, v in own) or "none" for own in lacking]
    members = {group: np.unique(units[rows]) for group, rows in groups.items()}
    # A subject may be in several groups, as in a crossover.
    if sum(map(len, members.values())) > 2 * len(wide):
        members = {"all": members["all"]}
    counts = {g: np.bincount(which[own], minlength=len(names))[order] for g, own in members.items()}
    parts = (pd.DataFrame({"missing": names, "group": g, "n": n}) for g, n in counts.items())
    return pd.concat(parts, ignore_index=True), lacking[:_MOST_PATTERNS]
