"""The posterior of the same model."""

import numpy as np

from twinfer.data import LoadData
from twinfer.kinds.linear_model.settings import Settings
from twinfer.regression.families import gaussian_posterior
from twinfer.results import Results


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    return gaussian_posterior.sample(settings, seed, classical)
