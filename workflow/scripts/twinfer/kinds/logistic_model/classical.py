"""Odds ratios, likelihood-ratio tests and the fit's performance."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from twinfer.data import Data
from twinfer.kinds.logistic_model.diagnostics import calibration, hosmer_lemeshow
from twinfer.kinds.logistic_model.facts import Event
from twinfer.kinds.logistic_model.predictions import predict
from twinfer.kinds.logistic_model.refusals import find_event
from twinfer.kinds.logistic_model.risks import leading_effects, standardise, subgroup_effects
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.regression.analysis import add_ratios, add_totals, analyse_model
from twinfer.regression.families.binomial import Binomial
from twinfer.regression.families.mixed.intercept import RandomIntercept
from twinfer.regression.fitting import fit_model, model_step
from twinfer.regression.likelihood.fit import LikelihoodFit
from twinfer.results import Results, as_facts
from twinfer.stats.roc import Scores, area_under_curve, roc_curve

# Log odds at which a probability is 0 or 1 to the last digit.
_CERTAIN = 750.0


def family_of(data: Data, settings: Settings) -> Binomial | RandomIntercept:
    family = Binomial(find_event(data, settings)[1].astype(float))
    return RandomIntercept(family, *settings.random) if settings.random else family


@model_step(family_of)
def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    fits = fit_model(family_of, data, settings)
    family, fit, basis = fits.family, fits.own, fits.own.basis
    leading = None if settings.measure == "odds_ratio" else partial(leading_effects, settings)
    rescaled = partial(subgroup_effects, settings.measure) if leading else None
    results = analyse_model(fits.fit, fits.refit, settings, leading=leading, rescaled=rescaled)
    add_totals(results, data.frame, events=family.outcome)
    predictors = settings.focus_first(basis.design.formula.predictors)
    results |= standardise(fits.fit, results["contrasts"], "".join(predictors[:1]), settings)
    add_ratios(results, "odds_ratio")
    results |= Results(facts=as_facts(Event(find_event(data, settings)[0])))
    if predictors and basis.kept.all() and not fit.penalised:
        table, predicted = predict(fits.fit, predictors)
        results |= Results({"predictions": table}, as_facts(predicted))
    if isinstance(family, RandomIntercept):
        return results | fit.facts()
    scores = _probabilities(fit, family)
    groups = calibration(scores, settings.confidence)
    summary = _summary(fit, scores)
    if settings.cluster:
        summary |= {"auc_lower": np.nan, "auc_upper": np.nan}
    tested = not (fit.penalised or settings.cluster)
    facts = as_facts(hosmer_lemeshow(scores, groups, basis.rank) if tested else None)
    tables = {"fit": pd.DataFrame([summary]), "calibration": groups, "roc": roc_curve(scores)}
    return results | Results(tables, facts)


def _probabilities(fit: LikelihoodFit, family: Binomial) -> Scores:
    basis, log_odds = fit.basis, fit.basis.rows @ fit.unpenalised.point
    events = basis.totals(family.outcome)
    if fit.penalised:
        log_odds = np.where(fit.finite(basis.rows), log_odds, np.where(events, _CERTAIN, -_CERTAIN))
    # Predictions that differ by rounding error are ties.
    scores = Scores.of(log_odds, events, basis.counts - events, tie=1e-10)
    return replace(scores, values=expit(scores.values))


def _summary(fit: LikelihoodFit, scores: Scores) -> dict[str, float]:
    n, test = fit.basis.n, fit.overall()
    deviance = 0.0 if fit.separated.all() else -2 * fit.top.value
    gain = np.nan_to_num(test["statistic"])
    squares = scores.events @ (1 - scores.values) ** 2 + scores.others @ scores.values**2
    area = area_under_curve(scores, fit.confidence)
    return {
        "n": n,
        "events": int(scores.events.sum()),
        "deviance": deviance,
        "null_deviance": deviance + gain,
        "aic": deviance + 2 * fit.basis.rank,
        **test,
        "nagelkerke_r_squared": math.expm1(-gain / n) / math.expm1(-(deviance + gain) / n),
        "brier": squares / n,
        **dict(zip(("auc", "auc_lower", "auc_upper"), area, strict=True)),
    }
