"""One skewed population, a rival of every mixture: normal after a shifted power transform.

The family holds the normal and the lognormal, skewed either way, and comes close to the gamma,
Weibull and half-normal. Because the shift is free, it ignores the data's origin and unit.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, log_ndtr

from twinfer.bayes.modes import find_modes
from twinfer.bayes.sampler import Target
from twinfer.kinds.mixture.choice import SKEWED
from twinfer.kinds.mixture.likelihood import TIE_PENALTY
from twinfer.kinds.mixture.nodes import Nodes

PARAMETERS = 4
# A long tail is wider than the middle, and its coarser rounding should not count against it.
_MOST_PENALTY = 0.1
_POWERS = -0.25, 0.75
# The transform is smooth through a bend or power of zero, but its formula is not.
_OFF_ZERO = 1e-12
_STARTS = np.array([[-4.0, 0], [-1, -1], [1, -1], [4, 0]])


def _transform(x: np.ndarray, bend: np.ndarray, power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """((1 + bend x)^power − 1) / (power bend), and the logarithm of its slope."""
    logs = np.log1p(bend[:, None] * x)
    return np.expm1(power[:, None] * logs) / (power * bend)[:, None], (power[:, None] - 1) * logs


def log_densities(draws: dict[str, np.ndarray], x: np.ndarray) -> np.ndarray:
    """Of shape (draws, values), in the nodes' unit."""
    bend, power, mean, sd = (draws[name] for name in ("bend", "power", "mean", "sd"))
    with np.errstate(all="ignore"):
        y, log_slopes = _transform(x, bend, power)
        # The transform reaches only one side of −1 / (power bend).
        reached = log_ndtr((1 + power * bend * mean) / np.abs(power * bend * sd))
        constants = np.log(sd * math.sqrt(math.tau)) + reached
        values = log_slopes - np.square((y - mean[:, None]) / sd[:, None]) / 2 - constants[:, None]
    return np.where(np.isnan(values), -np.inf, values)


@dataclass(frozen=True)
class SkewedModel:
    """Bend and power have uniform priors. The transformed mean and log SD are integrated out."""

    nodes: Nodes
    name = SKEWED

    @cached_property
    def _bends(self) -> tuple[float, float]:
        """The distribution must start at least half a step outside the data."""
        values = np.unique(self.nodes.values)
        return -2 / (3 * values[-1] - values[-2]), -2 / (3 * values[0] - values[1])

    def _fit(self, points: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The most likely mean and SD at each bend and power, and the log likelihood there."""
        nodes, (low, high) = self.nodes, self._bends
        bend = low * expit(-points[:, 0]) + high * expit(points[:, 0]) + _OFF_ZERO
        power = _POWERS[0] + (_POWERS[1] - _POWERS[0]) * expit(points[:, 1]) + _OFF_ZERO
        y, log_slopes = _transform(nodes.values, bend, power)
        mean = y @ nodes.counts / nodes.n
        sd = np.sqrt(np.square(y - mean[:, None]) @ nodes.counts / nodes.n)
        profile = log_slopes @ nodes.counts - nodes.n * np.log(sd)
        return {"bend": bend, "power": power, "mean": mean, "sd": sd}, profile

    def log_density(self, points: np.ndarray) -> np.ndarray:
        fit, profile = self._fit(points)
        return profile + np.log(fit["sd"]) + (log_expit(points) + log_expit(-points)).sum(axis=1)

    def terms(self, points: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        fit, n = self._fit(points)[0], self.nodes.n
        sd = fit["sd"] * np.sqrt(n / rng.chisquare(n - 1, len(points)))
        return fit | {"mean": rng.normal(fit["mean"], sd / math.sqrt(n)), "sd": sd}

    def target(self, budget: int, _: np.random.Generator) -> Target:
        return Target(self.log_density, find_modes(self.log_density, _STARTS), self.terms, budget)

    def pointwise(self, draws: dict[str, np.ndarray]) -> np.ndarray:
        """Ties cost as much as under a normal of the same width, or rounding would favour this."""
        penalties = TIE_PENALTY * np.outer(draws["sd"] ** -8, self.nodes.widths**8)
        return log_densities(draws, self.nodes.values) - np.minimum(penalties, _MOST_PENALTY)

    def most_likely(self) -> dict[str, np.ndarray]:
        """The maximum, as one draw. A faint pull keeps the search finite where it is at an edge."""

        def profile(points: np.ndarray) -> np.ndarray:
            return self._fit(points)[1] - 1e-3 * np.square(points).sum(axis=1)

        summits = np.array([mode.centre for mode in find_modes(profile, _STARTS)])
        return self._fit(summits[[profile(summits).argmax()]])[0]
