"""The posterior of the same model."""

import numpy as np

from twinfer.data import LoadData
from twinfer.kinds.linear_model.classical import family_of
from twinfer.kinds.linear_model.settings import Settings
from twinfer.regression.families.gaussian.posterior import Sufficient, gaussian_targets
from twinfer.regression.posterior import sample_sets
from twinfer.regression.sampling import sampler
from twinfer.results import Results


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    if settings.cluster or settings.impute or settings.mixed:
        return sampler(family_of)(load, settings, seed, classical)
    sets = gaussian_targets(Sufficient.of(classical), settings)
    return sample_sets(sets, settings, seed, classical)
