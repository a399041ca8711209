"""The posterior of the same model."""

import numpy as np

from twinfer.data import LoadData
from twinfer.kinds.logistic_model.classical import family_of
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.regression.analysis import basis_of
from twinfer.regression.likelihood_posterior import sample_likelihood
from twinfer.results import Results


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    data = load()
    model = family_of(data, settings).model(basis_of(data, settings))
    return sample_likelihood(model, settings, seed, classical)
