"""A mixed model's fitted means along whatever changes within subjects, and its residuals."""

import numpy as np
import pandas as pd
from scipy import special

from twinfer.kinds.linear_model.diagnostics import plotted, shape
from twinfer.kinds.linear_model.facts import Course, MixedResiduals
from twinfer.kinds.linear_model.settings import Settings
from twinfer.regression.effects import effects_of
from twinfer.regression.families.mixed.grouping import MOST_VISITS
from twinfer.regression.families.mixed.normal import Restricted
from twinfer.regression.fitted import Fitted
from twinfer.regression.grid import Grid
from twinfer.regression.margins import margin_table
from twinfer.results import Results, as_facts
from twinfer.stats.codes import codes_of, nested
from twinfer.stats.student import two_sided_p

_MOST_LINES = 6
_CURVE_POINTS = 41


def course(fit: Fitted, frame: pd.DataFrame, settings: Settings) -> Results:
    """`frame` has the rows whose outcome was observed."""
    design = fit.basis.design
    if not (found := _choose(fit, settings)):
        return Results()
    along, by = found.along, [found.by] * bool(found.by)
    grid = Grid(design, fit.basis.frame, aliased=not fit.basis.kept.all())
    if along in design.levels:
        cells = grid.cells([*by, along])
        rows = grid.rows(cells)
    else:
        values, cells = np.unique(frame[along]), grid.cells(by)
        if len(values) > MOST_VISITS:
            values = np.linspace(values[0], values[-1], _CURVE_POINTS)
        rows = grid.rows(cells, {along: values})
        cells = cells.loc[cells.index.repeat(len(values))].reset_index(drop=True)
        cells[along] = np.resize(values, len(cells))
    if set(cells) != {*by, along}:
        return Results()
    counts = frame.groupby([*by, along], observed=True).size().rename("n")
    table = fit.estimates(rows)[["estimate", "std_error", "lower", "upper"]]
    keys = {
        "group": cells[found.by].astype(str) if by else "all",
        "value": cells[along].astype(str) if along in design.levels else cells[along],
        "n": cells.join(counts, on=[*by, along])["n"].fillna(0).astype(int),
    }
    tables = {"course": pd.DataFrame(keys).join(table)}
    focus = settings.focus_first(design.formula.predictors)[0]
    if settings.claims and along in design.levels and along in design.partners(focus):
        tables["margins_within"] = _margins(fit, grid, focus, along, settings)
    return Results(tables, as_facts(found))


def _margins(fit: Fitted, grid: Grid, focus: str, visit: str, settings: Settings) -> pd.DataFrame:
    """Each level against the reference at each visit, with no allowance for there being several."""
    effects, rows = zip(*effects_of(grid, focus, [visit], {}, {}, pairs=False), strict=True)
    pairs = pd.DataFrame([effect.levels for effect in effects], columns=["level", "reference"])
    pairs["contrast"] = pairs["level"] + " - " + pairs["reference"]
    pairs = pairs.join(fit.estimates(np.array(rows)))
    table = margin_table(pairs, None, settings.model_claims, fit)
    table.insert(0, "cell", np.resize([effect.within[visit] for effect in effects], len(table)))
    return table


def _choose(fit: Fitted, settings: Settings) -> Course | None:
    """Within the smallest groups: a random slope, or else the factor with most levels."""
    design, frame, repeated = fit.basis.design, fit.basis.frame, settings.repeated
    predictors = settings.focus_first(design.formula.predictors)
    sloped = {name for own in settings.random for term in own.terms for name in term.columns}
    groups = [(repeated.subject,)] if repeated else [own.groups for own in settings.random]
    few = [n for n in predictors if len(design.levels.get(n, ())) <= MOST_VISITS]
    factors = [n for n in predictors if 0 < len(design.levels.get(n, ())) <= _MOST_LINES]
    coded = {columns: codes_of(frame, columns) for columns in groups}
    for columns, codes in sorted(coded.items(), key=lambda pair: -pair[1].max()):
        changing = [n for n in few if not nested(codes, pd.factorize(frame[n])[0])]
        changing.sort(key=lambda n: (n not in sloped, -len(design.levels.get(n, ()))))
        if repeated:
            changing = [n for n in settings.spelt([repeated.visit]) if n in few]
        for along in changing:
            return Course(along, next((n for n in factors if n != along), ""), list(columns))
    return None


def diagnose_mixed(fit: Restricted, effects: np.ndarray) -> Results:
    residuals, sds = fit.residuals()
    fitted, standardised = fit.family.outcome - residuals, residuals / sds
    farthest, n = np.abs(standardised).argmax(), len(residuals)
    # The ratio of the spreads in the upper and the lower third of the fitted values.
    low, _, high = np.array_split(np.abs(standardised[np.argsort(fitted, kind="stable")]), 3)
    error = np.sqrt(low.var() / len(low) + high.var() / len(high))
    found = MixedResiduals(
        *shape(standardised),
        spread_ratio=high.mean() / low.mean(),
        spread_p=two_sided_p((high.mean() - low.mean()) / error),
        line=int(fit.basis.frame.index[farthest]),
        largest=standardised[farthest],
        widening=fit.widening(effects),
        largest_p=min(1, 2 * n * special.ndtr(-abs(standardised[farthest]))),
    )
    return Results({}, as_facts(found), plotted(np.r_[farthest], fitted, standardised))
