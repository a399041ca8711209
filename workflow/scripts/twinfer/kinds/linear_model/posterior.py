"""The posterior of the same model."""

import numpy as np

from twinfer.data import Data, LoadData
from twinfer.kinds.linear_model.settings import Settings
from twinfer.regression.analysis import basis_of
from twinfer.regression.families.gaussian.posterior import Sufficient, gaussian_targets
from twinfer.regression.fitted import Family
from twinfer.regression.fitting import sample_model
from twinfer.regression.posterior import Sampled, sample_sets
from twinfer.results import Results


def _family_of(data: Data, settings: Settings) -> Family:
    """On demand: statsmodels is slow to import, and plain least squares needs no new fit."""
    from twinfer.kinds.linear_model.classical import family_of

    return family_of(data, settings)


def targets(
    data: Data, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> dict[str, Sampled]:
    fit = _family_of(data, settings).fit(basis_of(data, settings), settings.confidence, brief=True)
    if settings.mixed:
        from twinfer.regression.families.mixed.posterior import mixed_targets

        return mixed_targets(fit, settings)
    return gaussian_targets(Sufficient.of_fit(fit), settings)


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    if settings.cluster or settings.impute or settings.mixed:
        return sample_model(targets, _family_of, load, settings, seed, classical)
    sets = gaussian_targets(Sufficient.of(classical), settings)
    return sample_sets(sets, settings, seed, classical)
