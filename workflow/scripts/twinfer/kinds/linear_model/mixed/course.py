"""A mixed model's fitted means along whatever changes within subjects, and its residuals."""

import numpy as np
import pandas as pd
from scipy import special

from twinfer.kinds.linear_model.diagnostics import plotted, shape
from twinfer.kinds.linear_model.facts import Course, MixedResiduals
from twinfer.kinds.linear_model.settings import Settings
from twinfer.regression.families.mixed.grouping import MOST_VISITS, codes_of, nested
from twinfer.regression.families.mixed.normal import Restricted
from twinfer.regression.fitted import Fitted
from twinfer.regression.grid import Grid
from twinfer.regression.margins import margin_table
from twinfer.results import Results, as_facts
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
    keys = {
        "group": cells[found.by].astype(str) if by else "all",
        "value": cells[along].astype(str) if along in design.levels else cells[along],
        "n": cells.join(counts, on=[*by, along])["n"].fillna(0).astype(int),
    }
    table = pd.DataFrame(keys).join(
        fit.estimates(rows)[["estimate", "std_error", "lower", "upper"]]
    )
    tables = {"course": table}
    if (
        settings.claims
        and along in design.levels
        and found.by == settings.focus_first(design.formula.predictors)[0]
    ):
        tables["margins_within"] = _margins(fit, cells, rows, found, settings)
    return Results(tables, as_facts(found))


def _margins(
    fit: Fitted, cells: pd.DataFrame, rows: np.ndarray, found: Course, settings: Settings
) -> pd.DataFrame:
    """Each level against the reference at each visit, with no allowance for there being several."""
    first = cells.index[cells[found.by].array.codes == 0]
    reference = pd.Series(first, cells[found.along][first])[cells[found.along]].to_numpy()
    keys = cells.astype(str).rename(columns={found.by: "level", found.along: "cell"})
    keys["reference"] = keys["level"][first[0]]
    keys["contrast"] = keys["level"] + " - " + keys["reference"]
    pairs = keys.join(fit.estimates(rows - rows[reference])).drop(first)
    table = margin_table(pairs, None, settings.model_claims, fit.confidence)
    table.insert(0, "cell", np.resize(pairs["cell"], len(table)))
    return table


def _choose(fit: Fitted, settings: Settings) -> Course | None:
    """Within the smallest groups: a random slope, or else the factor with most levels."""
    design, frame, repeated = fit.basis.design, fit.basis.frame, settings.repeated
    predictors = settings.focus_first(design.formula.predictors)
    sloped = {name for own in settings.random for term in own.terms for name in term.columns}
    groups = [(repeated.subject,)] if repeated else [own.groups for own in settings.random]
    for columns, codes in sorted(
        ((g, codes_of(frame, g)) for g in groups), key=lambda p: -p[1].max()
    ):
        few = [n for n in predictors if len(design.levels.get(n, ())) <= MOST_VISITS]
        changing = [n for n in few if not nested(codes, pd.factorize(frame[n])[0])]
        changing.sort(key=lambda n: (n not in sloped, -frame[n].nunique() * (n in design.levels)))
        if repeated:
            changing = [n for n in settings.spelt([repeated.visit]) if n in few]
        if changing:
            factors = (n for n in predictors if 0 < len(design.levels.get(n, ())) <= _MOST_LINES)
            return Course(
                changing[0], next((n for n in factors if n != changing[0]), ""), list(columns)
            )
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
