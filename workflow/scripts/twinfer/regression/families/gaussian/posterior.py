"""The posterior of a normal outcome's model, from the classical step's sufficient statistics."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from twinfer.bayes.heavy_tails import Excursions, Moments
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import default_sd_prior, log_scale_prior
from twinfer.bayes.sampler import Target
from twinfer.config.model import ModelPriors, ModelSettings, NormalModelPriors
from twinfer.errors import UserError
from twinfer.formula.terms import INTERCEPT
from twinfer.regression.families.gaussian.density import NormalPriors, StudentPriors
from twinfer.regression.fitted import Fitted
from twinfer.regression.posterior import Sampled
from twinfer.regression.priors import given_priors, require_proper
from twinfer.regression.weak_priors import PriorSet
from twinfer.results import Results

# The default prior's SD for the effect of one SD of a predictor, in SDs of the outcome.
_DEFAULT_WIDTH = 10


@dataclass(frozen=True)
class Sufficient:
    """The coefficients that are not aliased."""

    names: list[str]
    estimates: np.ndarray
    directions: np.ndarray
    effects: np.ndarray
    n: int
    sigma: float
    outcome_sd: float
    """About zero, for a model with no intercept."""

    @classmethod
    def of(cls, classical: Results) -> "Sufficient":
        names, estimates = (classical["coefficients"][c].to_numpy() for c in ("term", "estimate"))
        kept, directions = ~np.isnan(estimates), classical.arrays["directions"]
        fit, effects = classical["fit"].iloc[0], classical.arrays["basis_effects"]
        outcome_sd = math.sqrt((effects @ effects + fit.df_residual * fit.sigma**2) / fit.n)
        names, n = list(names[kept]), int(fit.n)
        return cls(names, estimates[kept], directions, effects, n, fit.sigma, outcome_sd)

    @classmethod
    def of_fit(cls, fit: Fitted) -> "Sufficient":
        basis, squares = fit.basis, (fit.basis.n - fit.basis.rank) * fit.sigma**2
        estimates = basis.functionals @ fit.point
        estimates[0] += fit.centre
        outcome_sd = math.sqrt((fit.point @ fit.point + squares) / basis.n)
        return cls(
            basis.names, estimates, basis.functionals, fit.point, basis.n, fit.sigma, outcome_sd
        )


def coefficient_priors(fit: Fitted, priors: ModelPriors) -> tuple[PriorSet, np.ndarray]:
    """The same priors, but for σ's; and the estimates of what each is on."""
    own = Sufficient.of_fit(fit)
    given = given_priors(own.names, priors)
    at = [own.names.index(name) for name in given]
    weak = _default_directions(given, own) / math.sqrt(own.n)
    every = [*given.values(), *[Prior("normal", (0, _DEFAULT_WIDTH * own.outcome_sd))] * len(weak)]
    found = PriorSet(every, np.vstack([own.directions[at], weak]))
    return found, np.append(own.estimates[at], weak @ fit.point)


def gaussian_targets(fit: Sufficient, settings: ModelSettings) -> dict[str, Sampled]:
    if not fit.sigma:
        raise UserError(
            "The model fits every row exactly, so sigma has no posterior. Check that the outcome "
            "was not computed from the predictors, or set `bayes: false`.",
            "formula",
        )
    sets = {}
    for name, priors in settings.prior_sets().items():
        require_proper(name, priors, fit.names, fit.n)
        density = _density(priors, fit)
        exact = (
            partial(_exact_moments, density, fit) if isinstance(density, StudentPriors) else None
        )
        sets[name] = Sampled(_target(density, fit), fit.names, exact)
    return sets


def _exact_moments(
    density: StudentPriors,
    fit: Sufficient,
    draws: dict[str, np.ndarray],
    rng: np.random.Generator,
) -> Moments | None:
    if not density.excursions.possible:
        return None

    def log_rest(shifts: np.ndarray, log_sigma: np.ndarray) -> np.ndarray:
        squares = (density.base.df + np.sum(shifts**2, axis=1)) * np.exp(-2 * log_sigma)
        prior = log_scale_prior(density.base.sigma_prior, log_sigma)
        return prior - fit.n * log_sigma - squares / 2

    terms = fit.sigma * fit.directions
    departures = np.array([draws[name].ravel() for name in fit.names]) - fit.estimates[:, None]
    shifts = np.linalg.solve(terms, departures).T
    log_sigma = np.log(draws["sigma"].ravel() / fit.sigma), (2 * density.base.df) ** -0.5
    found = density.excursions.moments(shifts, log_sigma, log_rest, terms, rng)
    return replace(found, mean=found.mean + fit.estimates)


def _target(density: NormalPriors | StudentPriors, fit: Sufficient) -> Target:
    def terms(points: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        values = density.draw(fit.sigma * fit.directions, points, rng)
        values += fit.estimates[:, None]
        return dict(zip(fit.names, values, strict=True), sigma=fit.sigma * np.exp(points[:, 0]))

    return Target(density.log_density, density.modes(), terms)


def _density(priors: NormalModelPriors, fit: Sufficient) -> NormalPriors | StudentPriors:
    given = given_priors(fit.names, priors)
    sigma_prior = priors.sigma or default_sd_prior(fit.outcome_sd)
    at = [fit.names.index(name) for name in given]
    own = Excursions.of([*given.values()], fit.sigma * fit.directions[at], fit.estimates[at])
    weak = _default_directions(given, fit) / (_DEFAULT_WIDTH * fit.outcome_sd * math.sqrt(fit.n))
    rows, gaps = np.vstack([own.rows, fit.sigma * weak]), np.append(own.gaps, -weak @ fit.effects)
    normal = NormalPriors(fit.n - len(fit.names), sigma_prior.in_units(fit.sigma), rows, gaps)
    return StudentPriors(normal, own.freedom) if len(own.freedom) else normal


def _default_directions(given: dict[str, Prior], fit: Sufficient) -> np.ndarray:
    """Zellner's prior: round in the orthonormal basis, so no unit or collinearity affects it.

    The first direction there is the outcome's mean, which stands in for the intercept.
    """
    left = [at for at, name in enumerate(fit.names) if name not in given and name != INTERCEPT]
    directions = np.linalg.qr(fit.directions[left].T)[0].T
    if INTERCEPT in fit.names and INTERCEPT not in given:
        return np.vstack([np.eye(1, len(fit.names)), directions])
    return directions
