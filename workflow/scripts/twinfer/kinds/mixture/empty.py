"""Posterior mass on empty components, which vague priors favour and no fit to the data is near.

With some components empty, the rest are a smaller mixture and the empty ones follow their priors.
So that mass is the smaller mixture's own, times constants of the priors.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from twinfer import formatting as fmt
from twinfer.bayes.modes import Mode, find_modes
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import log_area
from twinfer.bayes.sampler import Posterior
from twinfer.errors import UserError
from twinfer.kinds.mixture.em import local_maxima
from twinfer.kinds.mixture.likelihood import Mixtures, features, log_likelihood, shares
from twinfer.kinds.mixture.model import MixtureModel

# Less than one draw in all those reported.
_NEGLIGIBLE = 1e-4
# Enough to move a 95% limit by its Monte Carlo error.
_MATERIAL = 3e-3
_EMPTY_DRAWS = 20_000


@dataclass(frozen=True, kw_only=True)
class RarelyEmpty(Posterior):
    """Draws that leave out empty components, which are too rare to move a limit."""

    chance: float
    moments: dict[str, tuple[float, float]]
    """The mean and SD of each term, with empty components counted where it then has them."""


def with_empty_components(
    model: MixtureModel,
    sample_roughly: Callable[[MixtureModel], Posterior],
    sample_in_full: Callable[[MixtureModel], Posterior],
    name: str,
) -> Posterior:
    """Sample, make up for any mass on empty components that was missed, or refuse."""
    posterior = sample_in_full(model)
    mass, smaller = _empty_mass(model, posterior.log_mass, sample_roughly)
    if mass < _NEGLIGIBLE:
        return posterior
    seen = _chances_empty(model, posterior).mean()
    chance = mass / (1 - seen + mass)
    # A few draws from a prior that is much wider than the posterior carry much of its variance.
    spread = max(posterior.draws[f"mean[{index + 1}]"].std() for index in range(model.size))
    sway = max(chance / _MATERIAL, chance * (_widest(model).parameters[-1] / spread) ** 2)
    if _lack_variance(model.priors.mean or []):
        if sway < 1:
            return posterior
    elif _sd_lacks_variance(model):
        if chance < _MATERIAL:
            moments = _moments(model, posterior, smaller[0], chance)
            return RarelyEmpty(**vars(posterior), chance=chance, moments=moments)
    elif sway < 0.1 or (posterior.converged and abs(seen - chance) < 0.2 * chance):
        return posterior
    else:
        again = sample_in_full(replace(model, more_modes=_modes_with_one_empty(model, smaller)))
        if again.converged and (sway < 1 or _chances_empty(model, again).mean() > chance / 2):
            return again
    odds = "over 95%" if chance > 0.95 else f"about {fmt.number(100 * chance, digits=1)}%"
    raise UserError(
        f'The priors "{name}" are too vague for {model.size} components, or not in the data\'s '
        "unit, so the posterior is unresolved and is not reported. They leave a probability of "
        f"{odds} that a component holds no rows, and its mean and SD then range as widely as the "
        "priors do. Leave these priors out, give light-tailed ones on the scale of the data "
        "(normal and half_normal), or ask for fewer components.",
        f"priors.{name}",
    )


def _empty_mass(
    model: MixtureModel, log_mass: float, sample: Callable[[MixtureModel], Posterior]
) -> tuple[float, list[Mixtures]]:
    """As a multiple of the mass that the sampler found, with draws of each smaller mixture."""
    nodes, priors = model.nodes, model.priors.model_copy(update={"mean": [_widest(model)]})
    each = _log_component_area(model) + math.lgamma(model.concentration)
    whole = math.lgamma(model.size * model.concentration + nodes.n) + log_mass
    mass, fits = 0.0, []
    for size in range(model.size - 1, 0, -1):
        spare, weight = model.size - size, size * model.concentration
        factor = spare * each - math.lgamma(spare + 1) + math.lgamma(weight + nodes.n) - whole
        starts = local_maxima(nodes, size, np.random.default_rng(size))
        highest = log_likelihood(Mixtures.from_points(starts[:1]), nodes)[0]
        if factor + highest + size * each - math.lgamma(weight) < math.log(_NEGLIGIBLE):
            break
        smaller = replace(model, size=size, priors=priors, starts=starts)
        posterior = sample(smaller)
        mass += math.exp(min(factor + posterior.log_mass, 50))
        fits.append(smaller.mixtures(posterior.draws))
    return mass, fits


def _modes_with_one_empty(model: MixtureModel, smaller: list[Mixtures]) -> tuple[Mode, ...]:
    """Add a component from the priors to each draw, and summarise by its place in the order."""
    rng, fits, nodes = np.random.default_rng(model.size), smaller[0], model.nodes
    picks = rng.integers(fits.means.shape[1], size=4000)
    [spread, *_] = find_modes(lambda x: model.log_spread_prior(x[:, 0]), np.zeros(1))
    centre, scale = _widest(model).in_units(nodes.unit, nodes.origin).parameters[-2:]
    means = rng.normal(centre, scale, len(picks))
    log_sds = rng.normal(spread.centre, np.sqrt(spread.covariance[0]), len(picks))
    log_weights = np.log(rng.gamma(model.concentration + 0.5, 1 / nodes.n, len(picks)))
    points = Mixtures(
        np.vstack([fits.means[:, picks], means]),
        np.vstack([fits.log_sds[:, picks], log_sds]),
        np.vstack([fits.log_weights[:, picks], log_weights]),
    ).points()
    places = (fits.means[:, picks] < means).sum(axis=0)
    groups = [points[places == place] for place in range(model.size)]
    return tuple(Mode(own.mean(axis=0), np.cov(own.T)) for own in groups if len(own) > 100)


def _moments(
    model: MixtureModel, posterior: Posterior, smaller: Mixtures, chance: float
) -> dict[str, tuple[float, float]]:
    """Pool the draws in which every component holds rows with draws in which one is empty.

    An empty component's SD has no variance, so the SDs' moments come from the first kind alone.
    """
    full = 1 - _chances_empty(model, posterior)
    full *= (1 - chance) / full.sum()
    empty = _draws_with_one_empty(model, smaller)
    moments = {}
    for term, draws in posterior.draws.items():
        values, mass = draws.ravel(), full
        if term in empty:
            values = np.append(values, empty[term])
            mass = np.append(full, np.full(len(empty[term]), chance / _EMPTY_DRAWS))
        mean = np.average(values, weights=mass)
        moments[term] = mean, math.sqrt(np.average(np.square(values - mean), weights=mass))
    return moments


def _draws_with_one_empty(model: MixtureModel, smaller: Mixtures) -> dict[str, np.ndarray]:
    """Means and weights. Each place in the order has its own prior."""
    rng, nodes, priors = np.random.default_rng(model.size), model.nodes, model.priors.mean or []
    means, weights = [], []
    for place in range(model.size):
        *df, centre, scale = priors[place % len(priors)].parameters
        z = rng.standard_t(df[0], _EMPTY_DRAWS) if df else rng.standard_normal(_EMPTY_DRAWS)
        picks = rng.integers(smaller.means.shape[1], size=_EMPTY_DRAWS)
        others, own = nodes.in_unit(smaller.means[:, picks]), centre + scale * z
        in_place = (others < own).sum(axis=0) == place
        means.append(np.insert(others, place, own, axis=0)[:, in_place])
        weights.append(np.insert(np.exp(smaller.log_weights[:, picks[in_place]]), place, 0, axis=0))
    return {
        f"{name}[{index}]": row
        for name, parts in (("mean", means), ("weight", weights))
        for index, row in enumerate(np.hstack(parts), 1)
    }


def _widest(model: MixtureModel) -> Prior:
    return max(model.priors.mean or [], key=lambda prior: prior.parameters[-1])


def _log_component_area(model: MixtureModel) -> float:
    """Under the priors of one component's mean and log SD, as the model leaves them unscaled."""
    priors, unit = model.priors, model.nodes.unit
    area = log_area(_widest(model).in_units(unit), positive=False)
    if priors.sd:
        area += log_area(priors.sd.in_units(unit), positive=True)
    if priors.precision:
        area += log_area(priors.precision.in_units(unit**-2), positive=True) - math.log(2)
    return area


def _lack_variance(priors: list[Prior]) -> bool:
    return any(prior.tail_power <= 3 for prior in priors)


def _sd_lacks_variance(model: MixtureModel) -> bool:
    """Under a prior on its precision, it has one only if that prior vanishes at zero."""
    if precision := model.priors.precision:
        return precision.family != "gamma" or precision.parameters[0] <= 1
    return _lack_variance([cast(Prior, model.priors.sd)])


def _chances_empty(model: MixtureModel, posterior: Posterior) -> np.ndarray:
    """At each draw, the chance that some component is given no row."""
    nodes, fits = model.nodes, model.mixtures(posterior.draws)
    basis, chances = features(nodes.values, nodes.widths), np.zeros(fits.means.shape[1])
    # A component that is due many rows is never given none.
    slight = np.flatnonzero(nodes.n * np.exp(fits.log_weights.min(axis=0)) < 25)
    for block in np.array_split(slight, 1 + len(slight) // 1000):
        held = shares(fits.coefficients[:, block] @ basis)
        empty = np.exp(np.log(np.maximum(1 - held, 1e-300)) @ nodes.counts)
        chances[block] = 1 - np.prod(1 - empty, axis=0)
    return chances
