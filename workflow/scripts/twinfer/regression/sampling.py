"""The posterior step of any model, with any clusters or imputed sets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from twinfer.data import Data, LoadData
from twinfer.regression.analysis import basis_of
from twinfer.regression.families.gaussian.posterior import Sufficient, gaussian_targets
from twinfer.regression.fitting import Seed, fit_model, imputed_again
from twinfer.regression.likelihood.fit import LikelihoodFamily
from twinfer.regression.likelihood.posterior import likelihood_targets
from twinfer.regression.pooled_posterior import clustered_targets, sample_pooled
from twinfer.regression.posterior import Sampled, sample_sets
from twinfer.results import Results


def sampler(family_of: Callable[[Data, Any], Any]) -> Callable[..., Results]:
    """A kind's `sample`, for a family with a likelihood, a normal one, or a mixed one."""
    return partial(_sample, family_of)


def _sample(
    family_of: Callable, load: LoadData, settings: Any, seed: Seed, classical: Results
) -> Results:
    def targets(data: Data) -> dict[str, Sampled]:
        family, basis = family_of(data, settings), basis_of(data, settings)
        if isinstance(family, LikelihoodFamily):
            return likelihood_targets(family.model(basis).for_sampler(), settings, seed, classical)
        fit = family.fit(basis, settings.confidence, brief=True)
        if not (settings.random or settings.repeated):
            return gaussian_targets(Sufficient.of_fit(fit), settings)
        from twinfer.regression.families.mixed.posterior import mixed_targets

        return mixed_targets(fit, settings)

    data = load()
    data = imputed_again(data.whole, settings, classical) if data.whole else data
    if settings.cluster:
        sets = clustered_targets(fit_model(family_of, data, settings).fit, settings, classical)
        return sample_sets(sets, settings, seed, classical)
    if not data.whole:
        return sample_sets(targets(data), settings, seed, classical)
    each = [targets(own) for own in data.whole.completed()]
    first = {name: replace(own, exact=None) for name, own in each[0].items()}
    return sample_sets(first, settings, seed, classical, partial(sample_pooled, each))
