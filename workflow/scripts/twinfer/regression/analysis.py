"""The classical step of any model: its tables, and what the report says of each predictor."""

import numpy as np
import pandas as pd
from scipy import linalg

from twinfer.config.model import ModelSettings
from twinfer.data import Data
from twinfer.formula.design import build_design, evaluate
from twinfer.formula.splines import find_knots
from twinfer.regression.basis import Basis
from twinfer.regression.effects import find_effects
from twinfer.regression.facts import Separation, Structure, Subgroups
from twinfer.regression.fitted import Family, Fitted
from twinfer.regression.grid import Grid
from twinfer.regression.margins import margin_table
from twinfer.regression.means import compare, largest_of
from twinfer.regression.missing.sets import allowances
from twinfer.regression.shapes import non_linearity, spline_curves, trends
from twinfer.regression.steps import round_steps
from twinfer.regression.subgroups import Rescaled, analyse_subgroups, subgroup_totals
from twinfer.results import Results, as_facts

_MOST_CURVES = 8
_CURVE_POINTS = 41


def basis_of(data: Data, settings: ModelSettings) -> Basis:
    design = build_design(settings.formula, data.frame, data.place)
    # A coefficient must mean the same in every imputed set, so knots are those of observed values.
    for spline in (v for v in design.formula.variables if v.spline and data.whole):
        values = evaluate(spline, (data.whole or data).frame)
        design.knots[spline.name] = find_knots(spline, values[np.isfinite(values)])
    return Basis(design, data.frame)


def analyse_model(
    fit: Fitted,
    family: Family,
    settings: ModelSettings,
    *,
    ratios: bool = True,
    rescaled: Rescaled | None = None,
) -> Results:
    """`ratios` says that effects are read as ratios, which per unit can be unreadably near 1.

    `rescaled` gives the focus's effects where the answer has them on another scale.
    """
    basis, design = fit.basis, fit.basis.design
    grid = Grid(design, basis.frame, aliased=not basis.kept.all())
    control = settings.contrasts == "control"
    comparisons, steps = compare(grid, fit, control=control), round_steps(design, basis.frame)
    predictors = settings.focus_first(design.formula.predictors)
    focus = settings.answered(predictors, design.levels)
    per = {name: step if ratios or not 1 < step < 1000 else 1 for name, step in steps.items()}
    effects, rows, estimates = find_effects(grid, fit, family, per, predictors, focus, settings)
    tables = fit.tables() | comparisons.tables()
    tables |= {"estimates": estimates, "collinearity": _collinearity(basis)}
    names, curve = np.array(design.names, dtype=object), _curve(grid, predictors)
    structure = Structure(
        focus,
        effects,
        steps,
        grid.at,
        grid.parents,
        comparisons.cell_sets,
        comparisons.too_many,
        aliased=names[~basis.kept].tolist(),
        entangled=names[basis.kept & ~basis.estimable(np.eye(len(names)))].tolist(),
        curve=curve,
    )
    arrays = {"effects": rows, "contrasts": np.vstack([rows[:0], *comparisons.differences])}
    if curve:
        arrays["curves"] = _curves(grid, fit, *curve)
    if design.knots:
        tables |= {"non_linearity": non_linearity(fit), "splines": spline_curves(grid, fit)}
    if settings.trend:
        tables["trends"] = trends(grid, fit, settings.spelt(settings.trend))
    if settings.model_claims:
        own = (tables["contrasts"]["factor"] == focus).to_numpy()
        rows, keys = arrays["contrasts"][own], tables["contrasts"][own].reset_index(drop=True)
        largest = largest_of(fit, rows, len(design.levels[focus]), control=control)
        alone = keys.assign(**fit.estimates(rows))
        tables["margins"] = margin_table(alone, largest, settings.model_claims, fit, rows)
    results = Results(tables, design.facts | as_facts(structure, separation_of(tables)), arrays)
    if settings.subgroups:
        results |= analyse_subgroups(fit, family, focus, settings, per, rescaled)

    if settings.cluster or settings.impute:
        results |= allowances(fit, family, settings, results, ratios=ratios, rescaled=rescaled)
    return results


def separation_of(tables: dict[str, pd.DataFrame]) -> Separation | None:
    if "firth" not in tables:
        return None
    finite, exist = (tables[name]["estimate"].notna() for name in ("coefficients", "firth"))
    return Separation(tables["firth"]["term"][exist & ~finite].tolist())


def _curve(grid: Grid, predictors: list[str]) -> tuple[str, str | None] | None:
    """The first covariate, or the first spline that is adjusted for; and a factor to split by."""
    levels = grid.design.levels
    splines = [name for name in predictors if grid.design.variable(name).spline]
    column = next((n for n in [*predictors[:1], *splines, *predictors] if n not in levels), None)
    if column is None:
        return None
    candidates = (name for name in [*grid.design.partners(column), *predictors] if name in levels)
    few = (f for f in candidates if len(levels[f]) <= _MOST_CURVES and not grid.parents[f])
    return column, next(few, None)


def _curves(grid: Grid, fit: Fitted, column: str, by: str | None) -> np.ndarray:
    """For each level: values of the covariate where it has data, and the estimates and limits."""
    cells, values = grid.cells([by] if by else []), grid.frame[column].to_numpy()
    curves = []
    for level in range(len(cells)):
        own = values[grid.frame[by].array.codes == level] if by else values
        along = np.linspace(own.min(), own.max(), _CURVE_POINTS)
        table = fit.estimates(grid.rows(cells.iloc[[level]], {column: along}))
        curves.append([along, table["estimate"], table["lower"], table["upper"]])
    return np.array(curves)


def _collinearity(basis: Basis) -> pd.DataFrame:
    """Generalised variance inflation (Fox and Monette 1992) among the main effects.

    Interactions are left out, and the terms of one curve taken together, because their
    collinearity comes from the coding and does no harm.
    """
    groups: dict[tuple[str, ...], list[int]] = {}
    for term, span in basis.design.columns.items():
        if len(term.variables) == 1 and (kept := [at for at in span if basis.kept[at]]):
            groups.setdefault(term.variables[0].columns, []).extend(kept)
    rows = []
    if basis.design.formula.intercept and len(groups) > 1:
        blocks = [np.linalg.qr(basis.coordinates[1:, at])[0] for at in groups.values()]
        inverse = linalg.inv(np.linalg.qr(np.hstack(blocks), mode="r"))
        parts = np.split(inverse, np.cumsum([block.shape[1] for block in blocks])[:-1])
        for columns, part in zip(groups, parts, strict=True):
            logs = np.log(linalg.svdvals(part))
            gvif = np.exp(min(2 * logs.sum(), 700))
            rows.append([", ".join(columns), len(part), gvif, np.exp(logs.mean())])
    return pd.DataFrame(rows, columns=["predictor", "df", "gvif", "se_inflation"])


def add_totals(results: Results, frame: pd.DataFrame, **columns: np.ndarray) -> None:
    """Give the tables `means` and `subgroup_totals` the sum of each of these over their rows."""
    if results.has(Subgroups):
        results.tables["subgroup_totals"] = subgroup_totals(frame, results.fact(Subgroups), columns)
    means = results["means"]
    for name, values in columns.items():
        sums = (
            np.bincount(frame[f].array.codes, values, len(frame[f].cat.categories))
            for f in means["factor"].unique()
        )
        means[name] = np.concatenate([[], *sums])


def add_ratios(results: Results, name: str) -> None:
    """Give `coefficients` their exponentials, but for those beyond a float, as at year 0."""
    table = results["coefficients"]
    for part, ending in (("estimate", ""), ("lower", "_lower"), ("upper", "_upper")):
        table[name + ending] = np.exp(table[part].where(table[part].abs() < 700))
