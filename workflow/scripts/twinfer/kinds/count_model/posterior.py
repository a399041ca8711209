"""The posterior of the same model."""

from functools import partial

import numpy as np

from twinfer.data import Data
from twinfer.kinds.count_model.classical import family_of
from twinfer.kinds.count_model.settings import Settings
from twinfer.regression.analysis import basis_of
from twinfer.regression.families.mixed_intercept import RandomIntercept
from twinfer.regression.families.mixed_posterior import mixed_targets
from twinfer.regression.fitting import sample_model
from twinfer.regression.likelihood_posterior import likelihood_targets
from twinfer.regression.posterior import Sampled
from twinfer.results import Results


def targets(
    data: Data, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> dict[str, Sampled]:
    family, basis = family_of(data, settings), basis_of(data, settings)
    if isinstance(family, RandomIntercept):
        return mixed_targets(family.fit(basis, settings.confidence, brief=True), settings)
    return likelihood_targets(family.model(basis), settings, seed, classical)


sample = partial(sample_model, targets, family_of)
