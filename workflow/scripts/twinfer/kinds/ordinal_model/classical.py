"""Common odds ratios, likelihood-ratio tests, and the test of proportional odds."""

from itertools import pairwise

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.kinds.ordinal_model.diagnostics import proportionality
from twinfer.kinds.ordinal_model.settings import Settings
from twinfer.regression.analysis import add_ratios, analyse_model
from twinfer.regression.families.ordinal import Ordinal
from twinfer.regression.fitting import fit_model, model_step
from twinfer.results import Results

_MOST_GROUPS = 20


def family_of(data: Data, settings: Settings) -> Ordinal:
    outcome = data.frame[settings.parsed.response.columns[0]]
    return Ordinal(outcome.array.codes.astype(int), list(outcome.cat.categories))


@model_step(family_of)
def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    fits = fit_model(family_of, data, settings)
    family, fit, basis = fits.family, fits.own, fits.own.basis
    results = analyse_model(fits.fit, fits.refit, settings)
    add_ratios(results, "odds_ratio")
    deviance = -2 * fit.top.value
    summary = {"n": basis.n, "deviance": deviance, "aic": deviance + 2 * len(fit.point)}
    column = settings.focus_first(basis.design.formula.predictors)[0]
    tables = {
        "fit": pd.DataFrame([summary | fit.overall()]),
        "counts": _counts(data.frame[column], family),
        "proportionality": proportionality(basis, family),
    }
    return results | Results(tables)


def _counts(predictor: pd.Series, family: Ordinal) -> pd.DataFrame:
    """The outcome's levels by those of the first predictor, or by the quarters of a number."""
    if predictor.dtype == float and predictor.nunique() > 5:
        edges = np.unique(predictor.quantile([0, 0.25, 0.5, 0.75, 1], "nearest"))
        names = [f"{'>' * bool(a > edges[0])}{a:g} to {b:g}" for a, b in pairwise(edges)]
        predictor = pd.cut(predictor, edges, labels=names, include_lowest=True)
    elif predictor.dtype == float:
        predictor = predictor.astype("category").cat.rename_categories("{:.12g}".format)
    elif predictor.nunique() > _MOST_GROUPS:
        predictor = pd.Series("all", predictor.index, "category")
    cells = pd.MultiIndex.from_product([predictor.cat.categories, family.levels])
    codes = predictor.array.codes.astype(int) * len(family.levels) + family.outcome
    return cells.to_frame(False, ["group", "level"]).assign(n=np.bincount(codes, None, len(cells)))
