"""The posterior of the same model."""

import numpy as np

from twinfer.data import LoadData
from twinfer.kinds.logistic_model.classical import family_of
from twinfer.kinds.logistic_model.risks import sample_risks
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.regression.likelihood.sampling import sample_family
from twinfer.results import Results


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    sampled = sample_family(family_of, load, settings, seed, classical)
    return sample_risks(sampled, settings, classical)
