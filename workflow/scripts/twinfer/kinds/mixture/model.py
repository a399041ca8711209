"""The posterior of a normal mixture, with components ordered by mean."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from twinfer.bayes.modes import Mode, find_modes
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import log_prior, log_scale_prior
from twinfer.bayes.sampler import Target
from twinfer.kinds.mixture.em import iterate
from twinfer.kinds.mixture.likelihood import Mixtures, features, log_likelihood, pointwise, shares
from twinfer.kinds.mixture.nodes import Nodes
from twinfer.kinds.mixture.settings import Priors

_MOST_STARTS = 10


def _centre(prior: Prior) -> float:
    return prior.parameters[-2]


def with_defaults(priors: Priors, nodes: Nodes) -> Priors:
    """Scale to the range, which a small and distant population widens and an SD would miss.

    The priors on SDs and weights vanish at zero, so no component is a spike or empty.
    """
    low, high = nodes.in_unit(nodes.values[[0, -1]])
    means = priors.mean or [Prior("normal", ((low + high) / 2, (high - low) / 2))]
    return Priors.model_construct(
        mean=sorted(means, key=_centre),
        sd=priors.sd or (None if priors.precision else Prior("gamma", (2, 8 / (high - low)))),
        precision=priors.precision,
        weight=priors.weight or Prior("dirichlet", (2,)),
    )


@dataclass(frozen=True)
class MixtureModel:
    nodes: Nodes
    size: int
    priors: Priors
    """With none left out."""
    starts: np.ndarray
    """Points near the likelihood's maxima."""
    more_modes: tuple[Mode, ...] = ()
    """Humps of the posterior that lie near no such maximum."""

    @property
    def name(self) -> str:
        return str(self.size)

    @property
    def concentration(self) -> float:
        return cast(Prior, self.priors.weight).concentration

    @cached_property
    def _mean_priors(self) -> list[Prior]:
        given = self.priors.mean or []
        scaled = [prior.in_units(self.nodes.unit, self.nodes.origin) for prior in given]
        return scaled * (self.size // len(scaled))

    def log_spread_prior(self, log_sds: np.ndarray) -> np.ndarray:
        if precision := self.priors.precision:
            return log_scale_prior(precision.in_units(self.nodes.unit**-2), -2 * log_sds)
        return log_scale_prior(cast(Prior, self.priors.sd).in_units(self.nodes.unit), log_sds)

    def _log_joint(self, mixtures: Mixtures, rising_means: np.ndarray) -> np.ndarray:
        each = np.array([*map(log_prior, self._mean_priors, rising_means)])
        each += self.log_spread_prior(mixtures.log_sds) + self.concentration * mixtures.log_weights
        return each.sum(axis=0) + log_likelihood(mixtures, self.nodes)

    def _in_any_order(self, points: np.ndarray) -> np.ndarray:
        mixtures = Mixtures.from_points(points)
        return self._log_joint(mixtures, np.sort(mixtures.means, axis=0))

    def log_density(self, points: np.ndarray) -> np.ndarray:
        ordered = (points[:, 1 : self.size] > points[:, : self.size - 1]).all(axis=1)
        mixtures = Mixtures.from_points(points[ordered])
        values = np.full(len(points), -np.inf)
        values[ordered] = self._log_joint(mixtures, mixtures.means)
        return values

    @cached_property
    def modes(self) -> list[Mode]:
        """Means may cross on the way up, so the summits are put in order and measured again."""
        starts = self.starts[:_MOST_STARTS]
        at_prior = starts[0].copy()
        at_prior[: self.size] = [*map(_centre, self._mean_priors)]
        at_prior[: self.size] += 1e-3 * np.arange(self.size)
        found = find_modes(self._in_any_order, np.vstack([starts, at_prior]))
        summits = Mixtures.from_points(np.array([mode.centre for mode in found])).points()
        return find_modes(self._in_any_order, summits)

    def terms(self, points: np.ndarray, _: np.random.Generator) -> dict[str, np.ndarray]:
        mixtures = Mixtures.from_points(points)
        parts = {
            "mean": self.nodes.in_unit(mixtures.means),
            "sd": self.nodes.unit * np.exp(mixtures.log_sds),
            "weight": np.exp(mixtures.log_weights) if self.size > 1 else np.empty(0),
        }
        return {
            f"{name}[{index}]": row
            for name, rows in parts.items()
            for index, row in enumerate(rows, 1)
        }

    def _along_ridges(self, rng: np.random.Generator) -> list[Mode]:
        """Components that overlap can share out the rows in many ways, along ridges with no peak.

        A few EM steps from a random start reach a ridge, and stop at a random place on it.
        """
        nodes, wanted = self.nodes, min(4 * self.size * (self.size - 1), 64)
        shape = self.size, 3 * wanted
        means = rng.choice(nodes.values, shape, p=nodes.counts / nodes.counts.sum())
        means *= rng.uniform(0.3, 1, shape[1])
        log_weights = np.log(rng.dirichlet([2] * self.size, shape[1]).T)
        points = iterate(
            Mixtures(means, rng.uniform(-1, 0.3, shape), log_weights), nodes, 15
        ).points()
        heights = self.log_density(np.vstack([self.modes[0].centre, points]))
        points = points[heights[1:] > heights[0] - 3 * points.shape[1] - 5][:wanted]
        # Built from its root, a covariance stays positive however unequal the components' SDs are.
        values, axes = np.linalg.eigh(self._information(Mixtures.from_points(points)))
        roots = axes / np.sqrt(np.maximum(values, 2))[:, None]
        return [*map(Mode, points, roots @ roots.mT)]

    def _information(self, mixtures: Mixtures) -> np.ndarray:
        """The scores' outer product, which unlike the Hessian is positive away from a peak too."""
        nodes, size = self.nodes, self.size
        held = shares(mixtures.coefficients @ features(nodes.values, nodes.widths))
        sds = np.exp(mixtures.log_sds)[..., None]
        z = (nodes.values - mixtures.means[..., None]) / sds
        excess = held - np.exp(mixtures.log_weights)[..., None]
        scores = np.concatenate([held * z / sds, held * (z * z - 1), excess[1:]]).swapaxes(0, 1)
        confinement = np.diag(np.repeat([2.0, 6.0, 2.0], [size, size, size - 1]))
        return (scores * nodes.counts) @ scores.mT + confinement

    def target(self, budget: int, rng: np.random.Generator) -> Target:
        with np.errstate(all="ignore"):
            ridges = self._along_ridges(rng) if self.size > 1 else []
        modes = [*self.modes, *ridges, *self.more_modes]
        return Target(self.log_density, modes, self.terms, budget)

    def mixtures(self, draws: dict[str, np.ndarray]) -> Mixtures:
        """The inverse of `terms`, in the nodes' unit."""
        indices = range(1, self.size + 1)
        draws = {term: values.ravel() for term, values in draws.items()}
        means, sds = (np.array([draws[f"{name}[{i}]"] for i in indices]) for name in ("mean", "sd"))
        weights = np.array([draws.get(f"weight[{i}]", np.ones(means.shape[1])) for i in indices])
        origin, unit = self.nodes.origin, self.nodes.unit
        return Mixtures((means - origin) / unit, np.log(sds / unit), np.log(weights))

    def pointwise(self, draws: dict[str, np.ndarray]) -> np.ndarray:
        return pointwise(self.mixtures(draws), self.nodes)
