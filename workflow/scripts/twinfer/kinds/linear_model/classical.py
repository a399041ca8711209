"""The least-squares fit and everything that follows from it."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.formula.design import evaluate
from twinfer.kinds.linear_model.diagnostics import diagnose
from twinfer.kinds.linear_model.facts import Residuals
from twinfer.kinds.linear_model.mixed.course import course, diagnose_mixed
from twinfer.kinds.linear_model.one_factor import one_factor_tests
from twinfer.kinds.linear_model.settings import Settings
from twinfer.regression.analysis import add_totals, analyse_model
from twinfer.regression.effects import effect_table
from twinfer.regression.facts import Structure
from twinfer.regression.families.gaussian.fit import Gaussian
from twinfer.regression.families.mixed.normal import Mixed
from twinfer.regression.fitting import fit_model, model_step
from twinfer.results import Results


def family_of(data: Data, settings: Settings) -> Gaussian | Mixed:
    outcome = evaluate(settings.parsed.response, data.frame)
    if settings.mixed:
        return Mixed(outcome, settings.random, settings.repeated)
    return Gaussian(outcome, settings.covariance == "hc3")


@model_step(family_of)
def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    fits = fit_model(family_of, data, settings)
    family, fit, basis = fits.family, fits.own, fits.own.basis
    results = analyse_model(fits.fit, fits.refit, settings, ratios=settings.on_ratio_scale)
    if settings.subgroups:
        add_totals(results, data.frame, total=family.outcome)
    if settings.mixed:
        results |= fit.facts() | course(fits.fit, data.frame, settings)
        return results | diagnose_mixed(fit, results.arrays["effects"])
    factors = list(basis.design.levels)
    if len(factors) == len(basis.design.formula.predictors) == 1 and fits.fit is fit:
        group = data.frame[factors[0]].array
        results |= Results(one_factor_tests(family.outcome, group, results["contrasts"]))
    # With the sums of squares, these are the whole likelihood, so the sampler needs no rows.
    sufficient = Results(arrays={"directions": basis.functionals, "basis_effects": fit.point})
    results |= diagnose(fit) | sufficient
    if fits.fit is fit and results.has(Residuals) and results.fact(Residuals).unequal:
        robust = Gaussian(family.outcome, robust=True).fit(basis, fit.confidence, brief=True)
        found, rows = results.fact(Structure), results.arrays["effects"]
        beside = effect_table(robust, found.effects, rows, "hc3", found.focus, settings)
        results.tables["estimates"] = pd.concat([results["estimates"], beside], ignore_index=True)
    return results
