"""Odds ratios, likelihood-ratio tests and the fit's performance."""

from functools import partial

import numpy as np

from twinfer.data import Data
from twinfer.kinds.logistic_model.diagnostics import performance
from twinfer.kinds.logistic_model.facts import Event
from twinfer.kinds.logistic_model.predictions import predict
from twinfer.kinds.logistic_model.refusals import find_event
from twinfer.kinds.logistic_model.risks import risk_effects, standardise
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.regression.analysis import add_ratios, add_totals, analyse_model
from twinfer.regression.families.binomial import Binomial
from twinfer.regression.families.mixed.intercept import RandomIntercept
from twinfer.regression.fitting import fit_model, model_step
from twinfer.results import Results, as_facts


def family_of(data: Data, settings: Settings) -> Binomial | RandomIntercept:
    family = Binomial(find_event(data, settings)[1].astype(float))
    return RandomIntercept(family, *settings.random) if settings.random else family


@model_step(family_of)
def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    fits = fit_model(family_of, data, settings)
    family, fit, basis = fits.family, fits.own, fits.own.basis
    rescaled = None if settings.measure == "odds_ratio" else partial(risk_effects, settings.measure)
    results = analyse_model(fits.fit, fits.refit, settings, rescaled=rescaled)
    if settings.subgroups and settings.measure == "risk_difference":
        limits = results["subgroup_effects"].filter(regex="lower|upper")
        results["subgroup_effects"][limits.columns] = limits.clip(-1, 1)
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
    return results | Results(performance(fit, family.outcome, clustered=bool(settings.cluster)))
