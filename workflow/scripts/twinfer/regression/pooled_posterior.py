"""A model's posterior where rows are clustered, or where values are imputed.

References
----------
Müller (2013), Econometrica 81, 1805-1849; Zhou and Reiter (2010), Am. Stat. 64, 159-163.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from twinfer.bayes.convergence import diagnose
from twinfer.bayes.heavy_tails import Excursions
from twinfer.bayes.priors import default_sd_prior
from twinfer.bayes.sampler import REPORTED, Posterior, Target, sample_posterior
from twinfer.bayes.summary import Model, require_convergence, summarise
from twinfer.config.model import ModelSettings
from twinfer.regression.clusters import Jackknife
from twinfer.regression.families.gaussian.density import NormalPriors, StudentPriors
from twinfer.regression.families.gaussian.posterior import coefficient_priors
from twinfer.regression.missing.pooling import each_set
from twinfer.regression.posterior import Draws, Sampled
from twinfer.regression.weak_priors import PriorSet
from twinfer.results import Results
from twinfer.stats.seeds import named_stream

# In the model's own standard errors: a direction that one cluster decides is left to its prior.
_UNKNOWN = 1e3


def clustered_targets(fit: Any, settings: ModelSettings, classical: Results) -> dict[str, Sampled]:
    """The estimates are the data: Student's t about the truth, with the jackknife's covariance.

    That is a linear model's likelihood with one degree of freedom fewer than the clusters.
    """
    jackknife = fit if isinstance(fit, Jackknife) else fit.inner
    names, directions, values = fit.reported()
    shown = [name in set(classical["coefficients"]["term"]) for name in names]
    terms = [name for name, kept in zip(names, shown, strict=True) if kept]
    usual = np.linalg.norm(jackknife.alone @ fit.plain.root, axis=1)
    root = np.c_[fit.root, jackknife.alone.T * usual * _UNKNOWN]
    df = min(jackknife.clusters - 1, np.min(fit.freedom(directions[shown])))
    sets = {}
    for name, given in settings.prior_sets().items():
        # A model with a random intercept has the priors of the one without.
        if model := getattr(getattr(fit.plain, "plain", fit.plain), "model", None):
            priors = PriorSet.of(model, given)
            centres = priors.functionals @ fit.point
        else:
            priors, centres = coefficient_priors(fit, given)
        own = Excursions.of(priors.priors, priors.functionals @ root, centres)
        normal = NormalPriors(df, default_sd_prior(1), own.rows, own.gaps)
        density = StudentPriors(normal, own.freedom) if len(own.freedom) else normal

        def drawn(points: np.ndarray, rng: np.random.Generator, density: Any = density) -> Draws:
            shifts = density.draw(directions[shown] @ root, points, rng)
            return dict(zip(terms, values[shown, None] + shifts, strict=True))

        sets[name] = Sampled(Target(density.log_density, density.modes(), drawn), terms)
    return sets


def sample_pooled(
    sets: Sequence[Mapping[str, Sampled]],
    models: Mapping[str, Model],
    seed: np.random.SeedSequence,
    confidence: float,
) -> Results:
    """Under each set of priors, equally many draws from each imputed set's posterior."""
    posteriors = {}
    for name in sets[0]:
        targets = [own[name].target for own in sets]
        for effort in (1.3, 4, 12):
            posteriors[name] = _mixture(targets, named_stream(seed, name), effort)
            if posteriors[name].converged:
                break
        require_convergence(name, posteriors[name])
    return summarise({name: own.priors for name, own in models.items()}, posteriors, confidence)


def _mixture(targets: list[Target], seed: np.random.SeedSequence, effort: float) -> Posterior:
    """Each chain runs through the sets in turn.

    The sets differ by design, so each is centred, and is in both halves of a split chain.
    """
    goal = replace(REPORTED, ess=math.ceil(effort * REPORTED.ess / len(targets)), r_hat=math.inf)
    parts = [
        sample_posterior(target, named_stream(seed, str(at)), goal).draws
        for at, target in enumerate(each_set(targets, "posteriors of imputed sets"))
    ]
    lengths = [next(iter(part.values())).shape[1] for part in parts]
    kept = [np.linspace(0, length - 1, min(lengths)).astype(int) for length in lengths]
    draws, diagnostics = {}, {}
    for term in parts[0]:
        own = [part[term][:, at] for part, at in zip(parts, kept, strict=True)]
        draws[term] = np.hstack(own)
        halves = np.array([np.hsplit(values - values.mean(), 2) for values in own])
        diagnostics[term] = diagnose(np.hstack([*halves[:, 0], *halves[:, 1]]))
    return Posterior(draws, diagnostics, REPORTED, math.nan)
