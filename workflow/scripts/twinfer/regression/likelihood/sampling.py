"""The posterior step of a kind whose family has a likelihood, with any random intercept."""

from collections.abc import Callable
from typing import Any

from twinfer.config.mixed import MixedSettings
from twinfer.data import Data, LoadData
from twinfer.regression.analysis import basis_of
from twinfer.regression.fitting import Seed, Settings, sample_model
from twinfer.regression.likelihood.fit import LikelihoodFamily
from twinfer.regression.likelihood.posterior import likelihood_targets
from twinfer.regression.posterior import Sampled
from twinfer.results import Results


def sample_family(
    family_of: Callable[[Data, Settings], Any],
    load: LoadData,
    settings: Settings,
    seed: Seed,
    classical: Results,
) -> Results:
    def targets(
        data: Data, settings: Settings, seed: Seed, classical: Results
    ) -> dict[str, Sampled]:
        family, basis = family_of(data, settings), basis_of(data, settings)
        if isinstance(family, LikelihoodFamily):
            return likelihood_targets(family.model(basis), settings, seed, classical)
        from twinfer.regression.families.mixed.posterior import mixed_targets

        assert isinstance(settings, MixedSettings)
        return mixed_targets(family.fit(basis, settings.confidence, brief=True), settings)

    return sample_model(targets, family_of, load, settings, seed, classical)
