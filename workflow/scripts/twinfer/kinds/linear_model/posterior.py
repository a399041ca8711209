"""The posterior of the same model, from the classical step's sufficient statistics."""

import math
from dataclasses import dataclass, replace

import numpy as np

from twinfer.bayes.excursions import correct_moments
from twinfer.bayes.heavy_tails import Excursions, Moments
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import default_sd_prior, log_scale_prior
from twinfer.bayes.sampler import Target
from twinfer.bayes.summary import Model, sample_models
from twinfer.data import LoadData
from twinfer.errors import UserError
from twinfer.formula.terms import INTERCEPT
from twinfer.kinds.linear_model.combinations import combine
from twinfer.kinds.linear_model.density import NormalPriors, StudentPriors
from twinfer.kinds.linear_model.priors import given_priors, require_proper
from twinfer.kinds.linear_model.settings import Priors, Settings
from twinfer.results import Results
from twinfer.stats.seeds import named_stream

# The default prior's SD for the effect of one SD of a predictor, in SDs of the outcome.
_DEFAULT_WIDTH = 10


@dataclass(frozen=True)
class _LeastSquares:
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
    def of(cls, classical: Results) -> "_LeastSquares":
        names, estimates = (classical["coefficients"][c].to_numpy() for c in ("term", "estimate"))
        kept, directions = ~np.isnan(estimates), classical.arrays["directions"]
        fit, effects = classical["fit"].iloc[0], classical.arrays["basis_effects"]
        outcome_sd = math.sqrt((effects @ effects + fit.df_residual * fit.sigma**2) / fit.n)
        return cls(
            list(names[kept]),
            estimates[kept],
            directions,
            effects,
            int(fit.n),
            fit.sigma,
            outcome_sd,
        )


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    fit = _LeastSquares.of(classical)
    if not fit.sigma:
        raise UserError(
            "The model fits every row exactly, so sigma has no posterior. Check that the outcome "
            "was not computed from the predictors, or set `bayes: false`.",
            "formula",
        )
    sets = settings.prior_sets(Priors())
    for name, priors in sets.items():
        require_proper(name, priors, fit.names, fit.n)
    densities = {name: _density(priors, fit) for name, priors in sets.items()}
    models = {name: _model(densities[name], priors, fit) for name, priors in sets.items()}
    sampled = sample_models(models, seed, settings.confidence)
    exact = {}
    for name, density in densities.items():
        if isinstance(density, StudentPriors) and density.excursions.possible:
            rng = np.random.default_rng(named_stream(seed, name, "excursions"))
            exact[name] = _exact_moments(density, sampled.draws[name], fit, rng)
            correct_moments(sampled, name, fit.names, exact[name])
    return sampled | combine(sampled, classical, fit.names, exact, settings.confidence)


def _exact_moments(
    density: StudentPriors,
    draws: dict[str, np.ndarray],
    fit: _LeastSquares,
    rng: np.random.Generator,
) -> Moments:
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


def _sigma_prior(priors: Priors, fit: _LeastSquares) -> Prior:
    return priors.sigma or default_sd_prior(fit.outcome_sd)


def _model(density: NormalPriors | StudentPriors, priors: Priors, fit: _LeastSquares) -> Model:
    def terms(points: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        values = density.draw(fit.sigma * fit.directions, points, rng)
        values += fit.estimates[:, None]
        return dict(zip(fit.names, values, strict=True), sigma=fit.sigma * np.exp(points[:, 0]))

    described = _described(priors, fit) | {"the residual SD": _sigma_prior(priors, fit)}
    return Model(Target(density.log_density, density.modes(), terms), described)


def _density(priors: Priors, fit: _LeastSquares) -> NormalPriors | StudentPriors:
    given, sigma_prior = given_priors(fit.names, priors), _sigma_prior(priors, fit)
    at = [fit.names.index(name) for name in given]
    own = Excursions.of([*given.values()], fit.sigma * fit.directions[at], fit.estimates[at])
    weak = _default_directions(given, fit) / (_DEFAULT_WIDTH * fit.outcome_sd * math.sqrt(fit.n))
    rows, gaps = np.vstack([own.rows, fit.sigma * weak]), np.append(own.gaps, -weak @ fit.effects)
    normal = NormalPriors(fit.n - len(fit.names), sigma_prior.in_units(fit.sigma), rows, gaps)
    return StudentPriors(normal, own.freedom) if len(own.freedom) else normal


def _default_directions(given: dict[str, Prior], fit: _LeastSquares) -> np.ndarray:
    """Zellner's prior: round in the orthonormal basis, so no unit or collinearity affects it.

    The first direction there is the outcome's mean, which stands in for the intercept.
    """
    left = [at for at, name in enumerate(fit.names) if name not in given and name != INTERCEPT]
    directions = np.linalg.qr(fit.directions[left].T)[0].T
    if INTERCEPT in fit.names and INTERCEPT not in given:
        return np.vstack([np.eye(1, len(fit.names)), directions])
    return directions


def _described(priors: Priors, fit: _LeastSquares) -> dict[str, Prior | str]:
    given = given_priors(fit.names, priors)
    width = Prior("normal", (0, _DEFAULT_WIDTH * fit.outcome_sd))
    described: dict[str, Prior | str] = {}
    if INTERCEPT in given:
        described["the intercept"] = given[INTERCEPT]
    elif INTERCEPT in fit.names:
        described["the intercept of the centred data"] = width
    others = [name for name in fit.names if name != INTERCEPT]
    if others and isinstance(priors.coefficients, Prior):
        return described | {"each coefficient": priors.coefficients}
    described |= {name: given[name] for name in others if name in given}
    if left := set(others) - given.keys():
        which = "each" if len(left) == len(others) else "each other"
        described[
            f"{which} coefficient after the predictors were made uncorrelated with unit SD"
        ] = width
    return described
