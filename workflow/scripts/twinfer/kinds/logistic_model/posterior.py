"""The posterior of a logistic model."""

from dataclasses import dataclass, replace

import numpy as np

from twinfer.bayes import summary
from twinfer.bayes.excursions import correct_moments
from twinfer.bayes.heavy_tails import Excursions, Moments
from twinfer.bayes.modes import Mode
from twinfer.bayes.priors import log_prior
from twinfer.bayes.sampler import Target
from twinfer.data import LoadData
from twinfer.errors import UserError
from twinfer.kinds.logistic_model.model import Model, build_model
from twinfer.kinds.logistic_model.priors import Part, prior_parts, require_proper
from twinfer.kinds.logistic_model.settings import Priors, Settings
from twinfer.results import Results
from twinfer.stats.logistic import Likelihood, Maximum, maximise
from twinfer.stats.poisson_estimator import cheapest_log_likelihood
from twinfer.stats.seeds import named_stream


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    model, sets = build_model(load(), settings), settings.prior_sets(Priors())
    if classical.facts["separated"]:
        sets = {"default": Priors()} | sets
    models, parts_of = {}, {}
    for name, given in sets.items():
        require_proper(model, given, name, classical.facts["infinite"])
        parts = parts_of[name] = prior_parts(model, given)
        rng = np.random.default_rng(named_stream(seed, name, "likelihood"))
        described = {part.subject: part.prior for part in parts}
        models[name] = summary.Model(_target(model, parts, rng, name), described)
    sampled = summary.sample_models(models, seed, settings.confidence)
    for name, parts in parts_of.items():
        # Under separation the likelihood has no peak for a coefficient to escape to.
        if not classical.facts["separated"] and any(p.prior.family == "student_t" for p in parts):
            rng = np.random.default_rng(named_stream(seed, name, "excursions"))
            if moments := _exact_moments(model, parts, sampled.draws[name], rng):
                correct_moments(sampled, name, model.names, moments)
    return sampled


def _exact_moments(
    model: Model, parts: list[Part], draws: dict[str, np.ndarray], rng: np.random.Generator
) -> Moments | None:
    """None where the draws' own can be trusted."""
    top = maximise(model.likelihood, np.zeros(len(model.kept)), known_finite=True)
    whiten = np.linalg.inv(np.linalg.cholesky(top.information)).T
    priors = [part.prior for part in parts for _ in part.functionals]
    rows = np.vstack([part.functionals for part in parts])
    excursions = Excursions.of(priors, rows @ whiten, rows @ top.point)
    if not excursions.possible:
        return None
    terms, estimates = model.functionals @ whiten, model.functionals @ top.point
    departures = np.array([draws[name].ravel() for name in model.names]) - estimates[:, None]
    points = np.linalg.solve(terms, departures).T
    centre = top.point + whiten @ points.mean(axis=0)
    log_likelihood = cheapest_log_likelihood(model.likelihood, centre, whiten @ whiten.T, rng)
    # There is no σ here. A made-up one gives the proposal the likelihood's heavier tails.
    width = (10 + 10 * len(terms)) ** -0.5

    def log_rest(shifts: np.ndarray, log_sigma: np.ndarray) -> np.ndarray:
        made_up = np.square(log_sigma / width) / 2
        return log_likelihood(top.point + shifts @ whiten.T) - made_up

    log_sigma = rng.normal(0, width, len(points)), width
    found = excursions.moments(points, log_sigma, log_rest, terms, rng)
    return replace(found, mean=found.mean + estimates)


@dataclass(frozen=True)
class _Penalised(Likelihood):
    """The log posterior, in the form that `maximise` climbs."""

    parts: list[Part]

    def on(self, basis: np.ndarray) -> "_Penalised":
        parts = [replace(part, functionals=part.functionals @ basis) for part in self.parts]
        return _Penalised(self.rows @ basis, self.counts, parts)

    def expansion(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        value, gradient, information = super().expansion(point)
        for part in self.parts:
            if part.prior.proper:
                *df, mean, scale = part.prior.parameters
                z = (part.functionals @ point - mean) / scale
                # A t prior is a normal one whose weight falls with distance.
                weights = (df[0] + 1) / (df[0] + z * z) if df else np.ones(len(z))
                scaled = part.functionals / scale
                gradient -= (weights * z) @ scaled
                information += (scaled.T * weights) @ scaled
        return value + _log_priors(self.parts, point[None])[0], gradient, information


def _log_priors(parts: list[Part], points: np.ndarray) -> np.ndarray:
    return np.sum([log_prior(p.prior, p.functionals @ points.T).sum(axis=0) for p in parts], axis=0)


def _target(model: Model, parts: list[Part], rng: np.random.Generator, name: str) -> Target:
    """On a basis in which the highest mode has unit covariance."""
    balance = _balance(model, parts)
    posterior = _Penalised(model.likelihood.rows, model.likelihood.counts, parts)
    tops = _tops(posterior.on(balance))
    curvatures, axes = np.linalg.eigh(tops[0].information)
    if not curvatures[0] > 1e-14 * curvatures[-1]:
        raise UserError(
            "These priors are so wide, or so far from the data, that the posterior cannot be "
            "computed. Give priors in the units of the terms as printed, or leave them out.",
            f"priors.{name}",
        )
    whiten, unwhiten = axes / np.sqrt(curvatures), axes * np.sqrt(curvatures)
    modes = [Mode(tops[0].point @ unwhiten, np.eye(len(axes)))]
    for top in tops[1:]:
        if np.linalg.norm(top.point @ unwhiten - modes[0].centre) > 1:
            root = np.linalg.inv(np.linalg.cholesky(whiten.T @ top.information @ whiten))
            modes.append(Mode(top.point @ unwhiten, root.T @ root))
    posterior = posterior.on(balance @ whiten)
    likelihood = Likelihood(posterior.rows, posterior.counts)
    log_likelihood = cheapest_log_likelihood(likelihood, modes[0].centre, modes[0].covariance, rng)
    names, functionals = model.names, model.functionals @ balance @ whiten
    return Target(
        lambda points: log_likelihood(points) + _log_priors(posterior.parts, points),
        modes,
        lambda points, _: dict(zip(names, functionals @ points.T, strict=True)),
    )


def _balance(model: Model, parts: list[Part]) -> np.ndarray:
    """A basis that stays well conditioned when a prior is far tighter than the data."""
    tight = [p.functionals / p.prior.parameters[-1] for p in parts if p.prior.proper]
    stacked = np.vstack([*tight, np.eye(len(model.kept))])
    # Householder's method is accurate on rows of unlike sizes if the largest come first.
    stacked = stacked[np.argsort(-np.abs(stacked).max(axis=1), kind="stable")]
    return np.linalg.inv(np.linalg.qr(stacked, mode="r"))


def _tops(posterior: _Penalised) -> list[Maximum]:
    """The highest first. A t prior that conflicts with the data can make a second mode.

    Or it leaves a shoulder where the data alone would put the coefficients, which comes last.
    """
    start = np.zeros(posterior.rows.shape[1])
    if not any(part.prior.family == "student_t" for part in posterior.parts):
        return [maximise(posterior, start)]
    tight, wide = (
        maximise(replace(posterior, parts=_as_normal(posterior.parts, by)), start)
        for by in (1, 100)
    )
    tops = (maximise(posterior, top.point) for top in (tight, wide))
    return [*sorted(tops, key=lambda top: -top.value), wide]


def _as_normal(parts: list[Part], widening: float) -> list[Part]:
    normal = []
    for part in parts:
        prior = part.prior
        if prior.family == "student_t":
            _, mean, scale = prior.parameters
            prior = replace(prior, family="normal", parameters=(mean, widening * scale))
        normal.append(replace(part, prior=prior))
    return normal
