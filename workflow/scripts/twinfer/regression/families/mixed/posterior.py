"""The posteriors of mixed models. The random effects are integrated out, and never sampled."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from twinfer.bayes.heavy_tails import Excursions
from twinfer.bayes.modes import climb, find_modes
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import default_sd_prior, log_prior, log_scale_prior
from twinfer.bayes.sampler import Target
from twinfer.config.mixed import MixedPriors, MixedSettings, NormalMixedPriors
from twinfer.errors import UserError
from twinfer.formula.terms import INTERCEPT
from twinfer.regression.families.gaussian.posterior import Sufficient, coefficient_priors
from twinfer.regression.families.mixed.covariance import (
    Roots,
    cholesky,
    in_batches,
    integrated,
    triangles,
)
from twinfer.regression.families.mixed.curvature import Batched, jacobian
from twinfer.regression.families.mixed.grouping import RESIDUAL, spread_name
from twinfer.regression.families.mixed.intercept import NODES, InterceptFit
from twinfer.regression.families.mixed.interpolation import interpolated
from twinfer.regression.families.mixed.normal import AtVisits, Restricted, WithEffects
from twinfer.regression.fitted import Fitted
from twinfer.regression.likelihood.posterior import SCALE_PRIOR
from twinfer.regression.posterior import Draws, Sampled
from twinfer.regression.priors import require_proper
from twinfer.regression.weak_priors import PriorSet

MOST_CROSSED = 600
_INTERCEPT_SD = Prior("student_t", (3, 0, 2.5))
_FEWER_NODES = (3, 5, 7, 9, 12, 16)
# An error in the log likelihood that varies by less than this moves no summary visibly.
_QUADRATURE_ERROR = 0.03

_Parts = Callable[[np.ndarray], tuple[np.ndarray, Roots, np.ndarray]]
"""From points to the residual SD, the roots, and the log prior with its Jacobians."""
_Variances = tuple[_Parts, np.ndarray]


def mixed_targets(fit: Fitted, settings: MixedSettings) -> dict[str, Sampled]:
    assert isinstance(fit, Restricted | InterceptFit)
    sets = {}
    for name, priors in settings.prior_sets().items():
        own = _linear(fit, priors, name) if isinstance(fit, Restricted) else _general(fit, priors)
        sets[name] = Sampled(own, fit.basis.names)
    return sets


def _at_visits(fit: AtVisits, sigma: Prior) -> _Variances:
    own, size = fit.covariance, len(fit.varying.visits)
    prior = sigma.in_units(fit.scale)

    def parts(points: np.ndarray) -> tuple[np.ndarray, Roots, np.ndarray]:
        ones, [root] = own.parts(points)
        logs = np.log(np.linalg.norm(root, axis=2))
        # From SDs and correlations to the covariance, to its root, and to that root's inverse.
        jacobian = np.log(root.diagonal(axis1=1, axis2=2)) @ (2 * size - np.arange(size))
        return ones, [root], np.sum(log_prior(prior, np.exp(logs)) - size * logs, axis=1) + jacobian

    return parts, fit.top.point


def _with_effects(fit: WithEffects, sigma: Prior, given: Prior | None, spread: float) -> _Variances:
    """A term's parameters are the logs of its SDs, on the diagonal, and its correlations' below.

    The default prior is on the orthonormal effects, so that no unit or origin affects it.
    """
    own, sd = fit.covariance, given or Prior("student_t", (3, 0, spread))
    if own.extra > MOST_CROSSED:
        raise UserError(
            f"Outside its largest grouping the model has {own.extra:,} random effects, and a "
            f"posterior takes at most {MOST_CROSSED}. Set `bayes: false`, or remove a random term.",
            "formula",
        )
    turns = [np.linalg.inv(axes) if given else np.eye(len(axes)) for axes in own.axes]

    def parts(points: np.ndarray) -> tuple[np.ndarray, Roots, np.ndarray]:
        first, *entries = np.split(points, own.cuts, axis=1)
        total, roots = log_scale_prior(sigma.in_units(fit.scale), first[:, 0]), []
        for turn, values in zip(turns, map(triangles, entries), strict=True):
            logs, below = values.diagonal(axis1=1, axis2=2), np.tril(values, -1)
            rows = np.sinh(below) + np.eye(len(turn))
            lengths = np.linalg.norm(rows, axis=2)
            roots.append(turn @ (rows * (np.exp(logs - first) / lengths)[:, :, None]))
            each = log_scale_prior(sd.in_units(fit.scale), logs) - (len(turn) + 1) * np.log(lengths)
            total = total + each.sum(axis=1) + np.log(np.cosh(below)).sum(axis=(1, 2))
        return np.exp(first[:, 0]), roots, total

    starts, roots = [fit.top.point[:1]], own.parts(fit.top.point[None])[1]
    for turn, [root], unit in zip(turns, roots, own.units, strict=True):
        inside = root @ root.T + np.eye(len(root)) * (unit / 3) ** 2
        factor = np.linalg.cholesky(np.linalg.solve(turn, np.linalg.solve(turn, inside).T))
        values = np.arcsinh(factor / factor.diagonal()[:, None])
        np.fill_diagonal(values, np.log(np.linalg.norm(factor, axis=1)) + fit.top.point[0])
        starts.append(values[np.tril_indices(len(root))])
    return parts, np.concatenate(starts)


def _linear(fit: Restricted, priors: NormalMixedPriors, name: str) -> Target:
    """Only the variances are sampled, and the coefficients are then drawn exactly.

    A Student t prior is a normal one whose weight has a gamma prior, and its log is sampled too.
    """
    basis, plain, rank = fit.basis, fit.plain, fit.basis.rank
    require_proper(name, priors, basis.names, basis.n)
    least = Sufficient.of_fit(plain)
    estimates, spread = least.estimates, least.outcome_sd
    sigma = priors.sigma or default_sd_prior(spread)
    if isinstance(fit, WithEffects):
        parts, start = _with_effects(fit, sigma, priors.sd, spread)
    else:
        assert isinstance(fit, AtVisits)
        parts, start = _at_visits(fit, sigma)
    chosen, values = coefficient_priors(plain, priors)
    own = Excursions.of(chosen.priors, fit.scale * chosen.functionals, values)
    # The forms' outcome is a residual from least squares, as these gaps are.
    rows, freedom = np.c_[own.rows, own.gaps], own.freedom
    heavy, light = rows[: len(freedom)], rows[len(freedom) :]
    covariance, size = fit.covariance, len(start)

    def exact(points: np.ndarray) -> np.ndarray:
        return covariance.summaries(parts(points[:, :size])[1])

    def with_priors(points: np.ndarray, summaries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log density but for the coefficients' integral, and the form that gives that."""
        (sigma, _, total), logs = parts(points[:, :size]), points[:, size:]
        volume, forms = covariance.forms(sigma, summaries)
        forms += light.T @ light + (heavy.T * np.exp(logs)[:, None]) @ heavy
        return total + (logs @ (freedom + 1) - np.exp(logs) @ freedom - volume) / 2, forms

    def given(points: np.ndarray, summaries: np.ndarray) -> np.ndarray:
        total, forms = with_priors(points, summaries)
        return total - integrated(forms) / 2

    def log_density(points: np.ndarray) -> np.ndarray:
        return in_batches(lambda some: given(some, summaries(some)), covariance.width**2, points)

    def terms(points: np.ndarray, rng: np.random.Generator) -> Draws:
        def shifts(points: np.ndarray) -> np.ndarray:
            found = cholesky(with_priors(points, summaries(points))[1])
            moved = found[:, -1, :-1] + rng.standard_normal((len(found), rank))
            return np.linalg.solve(found[:, :-1, :-1].mT, moved[:, :, None])[:, :, 0]

        moves = fit.scale * basis.functionals @ in_batches(shifts, covariance.width**2, points).T
        found = dict(zip(basis.names, estimates[:, None] + moves, strict=True))
        for key, values in fit.spreads(*parts(points[:, :size])[:2]).items():
            # Correlations between visits are too many to report.
            if key[0] != RESIDUAL or len(key) == 2:
                found[spread_name(*key)] = values
        return found

    def entries(points: np.ndarray) -> np.ndarray:
        """In these the likelihood is smooth, even where an SD is near 0."""
        roots = parts(points[:, :size])[1]
        return np.hstack([(own @ own.mT)[:, *np.tril_indices(own.shape[1])] for own in roots])

    # A t prior that conflicts with the data can hold its coefficient, or let it go.
    released = np.log((freedom + 1) / (freedom + heavy[:, -1] ** 2))
    starts = np.unique([np.r_[start, 0 * freedom], np.r_[start, released]], axis=0)
    summaries: Batched = exact
    if isinstance(fit, AtVisits):
        starts = _nearer(log_density, starts, fit.top.root)
    modes = find_modes(log_density, starts)
    if isinstance(fit, WithEffects):
        affordable = fit.covariance.work / (covariance.width**2 + 30) / 10
        summaries = interpolated(exact, entries, given, modes, affordable)
    return Target(log_density, modes, terms)


def _nearer(log_density: Batched, starts: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Climb by the fit's own curvature, which it takes thousands of points to measure."""
    bend = -linalg.block_diag(np.linalg.pinv(root @ root.T), np.eye(starts.shape[1] - len(root)))

    def derivatives(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.array([jacobian(log_density, own) for own in points]), bend

    return climb(log_density, starts, derivatives)[0]


def _general(fit: InterceptFit, priors: MixedPriors) -> Target:
    """Events or counts. After the coefficients come the logs of the SD and of any dispersion."""
    basis, rank, chosen = fit.basis, fit.basis.rank, PriorSet.of(fit.plain.model, priors)
    scales = {spread_name(fit.groups.name, INTERCEPT): priors.sd or _INTERCEPT_SD}
    if fit.plain.model.scale:
        scales["dispersion"] = getattr(priors, "dispersion", None) or SCALE_PRIOR
    axes = np.linalg.cholesky(fit.root @ fit.root.T)

    def natural(points: np.ndarray) -> np.ndarray:
        return np.c_[fit.point + points[:, :rank] @ axes.T, np.exp(points[:, rank:])]

    def priors_at(points: np.ndarray) -> np.ndarray:
        values = chosen.functionals @ natural(points)[:, :rank].T
        scaled = map(log_scale_prior, scales.values(), points[:, rank:].T)
        return np.sum([*map(log_prior, chosen.priors, values), *scaled], axis=0)

    def log_density(points: np.ndarray, nodes: int = NODES) -> np.ndarray:
        return fit.likelihood(natural(points), nodes) + priors_at(points)

    def terms(points: np.ndarray, _: np.random.Generator) -> Draws:
        values = linalg.block_diag(basis.functionals, np.eye(len(scales))) @ natural(points).T
        return dict(zip([*basis.names, *scales], values, strict=True))

    start = np.r_[np.zeros(rank), np.log([fit.latent_sd + 0.1, fit.dispersion + 0.05])]
    modes = find_modes(log_density, start[None, : rank + len(scales)])
    steps = 2 * np.linalg.cholesky(modes[0].covariance).T
    trial = modes[0].centre + np.r_[steps, -steps]
    exact = log_density(trial)
    enough = (n for n in _FEWER_NODES if np.ptp(log_density(trial, n) - exact) < _QUADRATURE_ERROR)
    nodes = next(enough, NODES)
    # The likelihood is smoothest in a scale's log, unless the scale may well be 0.
    near_zero = (np.arange(len(steps)) >= rank) & (modes[0].covariance.diagonal() > 0.1)
    likelihood = interpolated(
        lambda points: fit.likelihood(natural(points), nodes),
        lambda points: np.where(near_zero, np.exp(points * near_zero), points),
        lambda points, values: values + priors_at(points),
        modes,
        2 * len(fit.likelihood.rows),
    )
    return Target(lambda points: likelihood(points) + priors_at(points), modes, terms)
