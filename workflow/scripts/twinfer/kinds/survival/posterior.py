"""The posterior of the hazard ratios, from the same partial likelihood."""

from functools import partial

import numpy as np

from twinfer.data import Data
from twinfer.kinds.survival.classical import family_of
from twinfer.kinds.survival.settings import Settings
from twinfer.regression.analysis import basis_of
from twinfer.regression.likelihood.posterior import likelihood_targets
from twinfer.regression.posterior import Sampled
from twinfer.regression.sampling import sample_model
from twinfer.results import Results


def targets(
    data: Data, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> dict[str, Sampled]:
    model = family_of(data, settings).model(basis_of(data, settings)).without_intercept()
    return likelihood_targets(model, settings, seed, classical)


sample = partial(sample_model, targets, family_of)
