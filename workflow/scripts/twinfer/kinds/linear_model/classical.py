"""The least-squares fit and everything that follows from it."""

import numpy as np

from twinfer.data import Data
from twinfer.kinds.linear_model.diagnostics import diagnose
from twinfer.kinds.linear_model.original_unit import LOG_BASES
from twinfer.kinds.linear_model.settings import Settings
from twinfer.regression.analysis import analyse_model, basis_of
from twinfer.regression.families.gaussian import Gaussian
from twinfer.results import Results


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    basis = basis_of(data, settings)
    family = Gaussian(basis.design.response(data.frame), settings.covariance == "hc3")
    fit = family.fit(basis, settings.confidence)
    logged = basis.design.formula.response.transform in LOG_BASES
    # With the sums of squares, these are the whole likelihood, so the sampler needs no rows.
    sufficient = Results(arrays={"directions": basis.functionals, "basis_effects": fit.point})
    return analyse_model(fit, family, settings, ratios=logged) | diagnose(fit) | sufficient
