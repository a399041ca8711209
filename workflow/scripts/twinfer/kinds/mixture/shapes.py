"""One population that is flat or long-tailed, which several normal components would also trace.

Each family has a single peak, and is fitted by maximum likelihood. The densities are written out
because SciPy's have no skewed generalised t, and its `fit` takes neither weights nor rounding.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from twinfer.kinds.mixture.nodes import Nodes

Family = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The log density at values that are scaled to run from 0 to 1, given the parameters.
Each parameter may be an array, of several fits, that broadcasts against the values."""

_WITHIN_STEP, _STEP_WEIGHTS = special.roots_legendre(3)
_OVER_RANGE, _RANGE_WEIGHTS = special.roots_sh_legendre(60)
_NUDGE = 1e-8


def _beta(u: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    a, b, before, after = np.exp(parameters)
    span = 1 + before + after
    x = (u + before) / span
    return (a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - special.betaln(a, b) - np.log(span)


def _truncated_normal(u: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """As when ages are limited by who was eligible. It includes the uniform and the exponential."""
    slope, bend = parameters
    x, over = u - 0.5, _OVER_RANGE - 0.5
    area = np.exp(over * (slope[..., None] + over * bend[..., None])) @ _RANGE_WEIGHTS
    return np.where(np.abs(x) <= 0.5, x * (slope + x * bend) - np.log(area), np.nan)


def _generalised_t(u: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """With a scale for each side. It includes Student's t, the Laplace and flat-topped bells."""
    left, right, peak, tail = np.exp(parameters[1:])
    z = u - parameters[0] * np.sqrt(left * right)
    z = np.abs(z) / np.where(z < 0, left, right)
    log_area = np.log((left + right) / peak) + np.log(tail) / peak + special.betaln(1 / peak, tail)
    return -(tail + 1 / peak) * np.log1p(z**peak / tail) - log_area


@dataclass(frozen=True)
class Shape:
    family: Family
    parameters: np.ndarray
    low: float
    span: float
    size: int
    """How many parameters were estimated, with the ends of a truncated range."""

    @np.errstate(all="ignore")
    def density(self, values: np.ndarray) -> np.ndarray:
        logs = self.family((values - self.low) / self.span, self.parameters)
        return np.fmax(np.exp(logs), 0) / self.span

    def pointwise(self, nodes: Nodes) -> np.ndarray:
        """A tied value gets at most its interval's mean density: no peak gains from rounding."""
        densities, tied = self.density(nodes.values), np.flatnonzero(nodes.widths)
        if len(tied):
            within = nodes.values[tied] + nodes.widths[tied] * _WITHIN_STEP[:, None] / 2
            means = _STEP_WEIGHTS / 2 @ self.density(within.ravel()).reshape(-1, 3, len(tied))
            densities[..., tied] = np.minimum(densities[..., tied], means)
        return np.log(densities + 1e-300)

    def fitted(self, nodes: Nodes, bounds: list) -> "Shape":
        """From these parameters. One call takes all of a gradient's differences."""
        nudges = np.eye(len(bounds), len(bounds) + 1, 1)[..., None] * _NUDGE

        def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            nearby = replace(self, parameters=parameters[:, None, None] + nudges)
            costs = nearby.pointwise(nodes) @ nodes.counts / -nodes.n
            return costs[0], (costs[1:] - costs[0]) / _NUDGE

        found = optimize.minimize(cost, self.parameters, jac=True, bounds=bounds)
        return replace(self, parameters=found.x)


def best_shape(nodes: Nodes) -> Shape:
    """The family with the lowest AIC."""
    values = np.unique(nodes.values)
    low = values[0] - max(values[1] - values[0], nodes.widths[0]) / 2
    span = values[-1] + max(values[-1] - values[-2], nodes.widths[-1]) / 2 - low
    # A beta may rise to a pole at the end where the values crowd, but not at both: two peaks.
    crowd_low = nodes.values @ nodes.counts > 0
    least_a, least_b = (-1.5, 0) if crowd_low else (0, -1.5)
    # The median is the origin, and a scale under the rounding step cannot be measured.
    scale = np.log(np.median(np.abs(values)))
    scales = [(np.log(max(np.median(nodes.widths) / 2, np.exp(scale - 6))), 5)] * 2
    # The t has local maxima, so it starts as a bell, as a cliff at that end, and as a box.
    narrow, edge = scales[0][0], values[0 if crowd_low else -1]
    sides = (narrow, scale) if crowd_low else (scale, narrow)
    cliff = [edge / np.exp(np.mean(sides)), *sides, 0, 1]
    ts = np.array([[0, scale, scale, 0.6, 1], cliff, [0, *np.log([-low, low + span]), 3, 4]])
    t_bounds = [(None, None), *scales, (0, 3), (-0.8, 5)]
    beta = Shape(_beta, np.array([0.3, 0.3, -5, -5]), low, span, 4)
    fits = [
        beta.fitted(nodes, [(least_a, 5), (least_b, 5), (-12, 3), (-12, 3)]),
        Shape(_truncated_normal, np.zeros(2), low, span, 4).fitted(nodes, [(-60, 60), (-60, 0)]),
        *(Shape(_generalised_t, start, 0, 1, 5).fitted(nodes, t_bounds) for start in ts),
    ]
    return max(fits, key=lambda shape: shape.pointwise(nodes) @ nodes.counts - shape.size)
