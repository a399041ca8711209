"""The least-squares fit and everything that follows from it."""

from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.formula.design import build_design
from twinfer.formula.steps import round_steps
from twinfer.kinds.linear_model.anova import anova_table
from twinfer.kinds.linear_model.compression import Compressed, Observations
from twinfer.kinds.linear_model.diagnostics import diagnose
from twinfer.kinds.linear_model.effects import find_curves, find_effects
from twinfer.kinds.linear_model.fit import Fit
from twinfer.kinds.linear_model.grid import Grid
from twinfer.kinds.linear_model.inference import Inference
from twinfer.kinds.linear_model.means import Comparisons, compare
from twinfer.kinds.linear_model.residuals import Residuals, find_residuals
from twinfer.kinds.linear_model.settings import Settings
from twinfer.results import Results

_MOST_LINES_NAMED = 20


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    design = build_design(settings.formula, data.frame, data.source)
    fit = Fit(Compressed(Observations(design, data.frame)))
    residuals = find_residuals(fit)
    inference = Inference(
        fit, settings.confidence, residuals if settings.covariance == "hc3" else None
    )
    grid = Grid(design, data.frame, aliased=not fit.kept.all())
    comparisons = compare(grid, inference)
    predictors = settings.focus_first(design.formula.predictors)
    steps = round_steps(design, data.frame)
    lines = data.frame.index.to_numpy()
    alone = lines[residuals.leverage == 1]
    tables = {
        "coefficients": _coefficients(inference),
        "anova": anova_table(inference),
        "fit": _summary(inference),
        **comparisons.tables(),
    }
    facts = {
        **design.facts,
        "steps": steps,
        "covariate_means": grid.at,
        "parents": grid.parents,
        "cell_sets": comparisons.cell_sets,
        "too_many_contrasts": comparisons.too_many,
        "unreplicated": {"count": len(alone), "lines": alone[:_MOST_LINES_NAMED].tolist()},
        "robust_ratio": _robust_ratio(fit, residuals, comparisons),
        **_aliasing(fit),
    }
    return (
        Results(tables, facts, _for_posterior(fit, comparisons))
        | find_effects(predictors, comparisons.families, steps, grid, inference)
        | find_curves(predictors, grid, inference)
        | diagnose(fit, residuals, lines)
    )


def _coefficients(inference: Inference) -> pd.DataFrame:
    fit = inference.fit
    table = inference.estimates(np.eye(fit.design.width), exist=fit.kept)
    table.insert(0, "term", fit.design.names)
    return table


def _summary(inference: Inference) -> pd.DataFrame:
    fit, n = inference.fit, inference.fit.observations.n
    intercept = int(fit.design.formula.intercept)
    total = fit.explained + fit.sum_sq
    summary = {
        "n": n,
        "r_squared": fit.explained / total,
        "adj_r_squared": 1 - fit.sum_sq / total * (n - intercept) / fit.df,
        "sigma": fit.sigma,
        "df": fit.rank - intercept,
        "df_residual": fit.df,
        **inference.f_test(np.eye(fit.rank)[intercept:]),
    }
    return pd.DataFrame([summary])


def _aliasing(fit: Fit) -> dict[str, Any]:
    """The coefficients left out, and those whose value depends on which ones were."""
    names = np.array(fit.design.names, dtype=object)
    entangled = fit.kept & ~fit.estimable(np.eye(len(names)))
    return {"aliased": names[~fit.kept].tolist(), "entangled": names[entangled].tolist()}


def _robust_ratio(fit: Fit, residuals: Residuals, comparisons: Comparisons) -> float:
    """The most that HC3 changes the standard error of a coefficient or a mean, as a ratio."""
    if not fit.sigma:
        return np.nan
    means = [families[0].means for families in comparisons.families.values()]
    directions = fit.directions(np.vstack([np.eye(fit.design.width)[fit.kept], *means]))
    lengths = np.linalg.norm(directions, axis=1)
    units = directions[lengths > 0] / lengths[lengths > 0, None]
    ratios = np.sqrt(np.sum(units @ residuals.hc3 * units, axis=1).clip(0)) / fit.sigma
    return float(ratios[np.abs(ratios - 1).argmax()])


def _for_posterior(fit: Fit, comparisons: Comparisons) -> dict[str, np.ndarray]:
    """With the fit's sums of squares, the first two are the whole likelihood."""
    marginal = [f for families in comparisons.families.values() for f in families if f.marginal]
    contrasts = [f.differences[f.table["estimate"].notna()][:, fit.kept] for f in marginal]
    return {
        "directions": fit.directions(np.eye(fit.design.width)[fit.kept]),
        "basis_effects": fit.effects,
        "contrasts": np.vstack([np.empty((0, fit.rank)), *contrasts]),
    }
