"""The least-squares fit and everything that follows from it."""

import numpy as np

from twinfer.data import Data
from twinfer.kinds.linear_model.diagnostics import diagnose
from twinfer.kinds.linear_model.one_factor import one_factor_tests
from twinfer.kinds.linear_model.settings import Settings
from twinfer.regression.analysis import add_totals, analyse_model, basis_of
from twinfer.regression.families.gaussian import Gaussian
from twinfer.results import Results


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    basis = basis_of(data, settings)
    family = Gaussian(basis.design.response(data.frame), settings.covariance == "hc3")
    fit = family.fit(basis, settings.confidence)
    results = analyse_model(fit, family, settings, ratios=settings.on_ratio_scale)
    if settings.subgroups:
        add_totals(results, data.frame, total=family.outcome)
    if len(factors := list(basis.design.levels)) == len(basis.design.formula.predictors) == 1:
        group = data.frame[factors[0]].array
        results |= Results(one_factor_tests(family.outcome, group, results["contrasts"]))
    # With the sums of squares, these are the whole likelihood, so the sampler needs no rows.
    sufficient = Results(arrays={"directions": basis.functionals, "basis_effects": fit.point})
    return results | diagnose(fit) | sufficient
