"""The posterior of any model that has a `Likelihood`."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import linalg

from twinfer.bayes.heavy_tails import Excursions, Moments
from twinfer.bayes.modes import LogDensity, Mode, find_modes
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import log_scale_prior
from twinfer.bayes.sampler import Target
from twinfer.config.model import ModelPriors, ModelSettings
from twinfer.errors import UserError
from twinfer.regression.facts import Separation
from twinfer.regression.likelihood.function import Likelihood, Maximum, Part, maximise
from twinfer.regression.likelihood.losses import Bell
from twinfer.regression.likelihood.model import Model
from twinfer.regression.posterior import Draws, Sampled
from twinfer.regression.weak_priors import PriorSet
from twinfer.results import Results
from twinfer.stats.seeds import named_stream

# The square root of the scale is then half-normal, which leaves room for none and for much.
SCALE_PRIOR = Prior("gamma", (0.5, 0.1))


def likelihood_targets(
    model: Model, settings: ModelSettings, seed: np.random.SeedSequence, classical: Results
) -> dict[str, Sampled]:
    chosen, sets = settings.prior_sets(), {}
    infinite = classical.fact(Separation).infinite if classical.has(Separation) else []
    for name, given in (({"default": ModelPriors()} if infinite else {}) | chosen).items():
        priors = PriorSet.of(model, given)
        priors.require_proper(model, name, infinite)
        scale = getattr(given, model.scale, None) or SCALE_PRIOR
        rng = np.random.default_rng(named_stream(seed, name, "likelihood"))
        target = _target(model, priors, scale, rng, name)
        # Under separation the likelihood has no peak for a coefficient to escape to.
        heavy = not infinite and any(prior.family == "student_t" for prior in priors.priors)
        exact = partial(_exact_moments, model, priors, scale) if heavy else None
        sets[name] = Sampled(target, model.names, exact)
    return sets


def _as_parts(priors: PriorSet, widening: float | None = None) -> tuple[Part, ...]:
    """With `widening`, each Student t becomes a normal that is so many times as wide."""
    parts = []
    for prior in dict.fromkeys(prior for prior in priors.priors if prior.proper):
        *df, mean, width = prior.parameters
        if df and widening:
            df, width = [], widening * width
        rows = priors.functionals[[own == prior for own in priors.priors]] / width
        parts.append(Part(rows, np.ones(len(rows)), Bell(*df), np.full(len(rows), -mean / width)))
    return tuple(parts)


def _tops(model: Model, priors: PriorSet) -> tuple[np.ndarray, list[Maximum]]:
    """The highest first, on axes that stay well conditioned when a prior is very tight.

    A t prior that conflicts with the data can make a second mode. Or it leaves a shoulder where
    the data alone would put the coefficients, which comes last.
    """
    stacked = np.vstack([*(part.rows for part in _as_parts(priors)), np.eye(len(model.start))])
    # Householder's method is accurate on rows of unlike sizes if the largest come first.
    factor = np.linalg.qr(stacked[np.argsort(-np.abs(stacked).max(axis=1), kind="stable")], "r")
    axes, start = np.linalg.inv(factor), factor @ model.start
    observed = model.likelihood.on(axes).parts

    def climb(start: np.ndarray, widening: float | None = None) -> Maximum:
        own = Likelihood(_as_parts(priors, widening)).on(axes).parts
        return maximise(Likelihood(observed + own), start)

    if not any(prior.family == "student_t" for prior in priors.priors):
        return axes, [climb(start)]
    tight, wide = climb(start, 1), climb(start, 100)
    return axes, [*sorted([climb(tight.point), climb(wide.point)], key=lambda t: -t.value), wide]


def _with_scale(
    model: Model, prior: Prior, centre: np.ndarray, root: np.ndarray, rng: np.random.Generator
) -> tuple[LogDensity, np.ndarray, np.ndarray]:
    """The log likelihood, and where it lies, with any scale's log and its prior added."""
    if not model.scale:
        return model.density(centre, root, rng), centre, root

    def with_prior(density: LogDensity) -> LogDensity:
        return lambda points: density(points) + log_scale_prior(prior, points[:, -1])

    exact = with_prior(model.density(np.append(centre, 0), None, rng))
    [mode, *_] = find_modes(
        lambda logs: exact(np.c_[np.tile(centre, (len(logs), 1)), logs]), np.array([[-1.0]])
    )
    centre, root = np.append(centre, mode.centre), linalg.block_diag(root, mode.covariance**0.5)
    return with_prior(model.density(centre, root, rng)), centre, root


def _target(
    model: Model, priors: PriorSet, scale: Prior, rng: np.random.Generator, name: str
) -> Target:
    """On axes along which the highest mode has unit covariance."""
    balanced, tops = _tops(model, priors)
    curvatures, axes = np.linalg.eigh(tops[0].information)
    if not curvatures[0] > 1e-14 * curvatures[-1]:
        raise UserError(
            "These priors are so wide, or so far from the data, that the posterior cannot be "
            "computed. Give priors in the units of the terms as printed, or leave them out.",
            f"priors.{name}",
        )
    whiten, unwhiten, size = axes / np.sqrt(curvatures), axes * np.sqrt(curvatures), len(axes)
    centre, root = balanced @ tops[0].point, balanced @ whiten
    density, centre, root = _with_scale(model, scale, centre, root, rng)
    further, first = centre[size:] / root.diagonal()[size:], tops[0].point @ unwhiten
    modes = [Mode(np.append(first, further), np.eye(len(centre)))]
    for top in tops[1:]:
        if np.linalg.norm(top.point @ unwhiten - first) > 1:
            own = linalg.block_diag(unwhiten.T @ top.root, np.eye(len(further)))
            modes.append(Mode(np.append(top.point @ unwhiten, further), own @ own.T))
    log_priors = Likelihood(_as_parts(priors)).on(root[:size]).values
    functionals = model.reported(model.basis.functionals) @ root[:size]

    def terms(points: np.ndarray, _: np.random.Generator) -> Draws:
        found = dict(zip(model.names, functionals @ points.T, strict=True))
        return found | ({model.scale: np.exp(points @ root[-1])} if model.scale else {})

    return Target(lambda points: density(points @ root.T) + log_priors(points), modes, terms)


def _exact_moments(
    model: Model, priors: PriorSet, scale: Prior, draws: Draws, rng: np.random.Generator
) -> Moments | None:
    top = maximise(model.likelihood, model.start, known_finite=True)
    functionals, size = model.reported(model.basis.functionals), len(top.point)
    drawn = np.linalg.solve(functionals, [draws[name].ravel() for name in model.names])
    density, centre, root = _with_scale(model, scale, drawn.mean(axis=1), top.root, rng)
    if model.scale:
        drawn = np.vstack([drawn, np.log(draws[model.scale].ravel())])
    peak = np.append(top.point, centre[size:])
    excursions = Excursions.of(
        priors.priors, priors.functionals @ root[:size], priors.functionals @ top.point
    )
    if not excursions.possible:
        return None
    # There is no σ here. A made-up one gives the proposal the likelihood's heavier tails.
    width = 1 / math.sqrt(10 + 10 * len(peak))

    def log_rest(shifts: np.ndarray, log_sigma: np.ndarray) -> np.ndarray:
        values = density(peak + shifts @ root.T) - np.square(log_sigma / width) / 2
        return np.where(np.isnan(values), -np.inf, values)

    shifts = np.linalg.solve(root, drawn - peak[:, None]).T
    log_sigma = rng.normal(0, width, len(shifts)), width
    found = excursions.moments(shifts, log_sigma, log_rest, functionals @ root[:size], rng)
    return replace(found, mean=found.mean + functionals @ top.point)
