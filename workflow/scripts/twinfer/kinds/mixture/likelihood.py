"""The likelihood of a normal mixture, with memberships summed out, for many fits at once."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from twinfer.kinds.mixture.nodes import Nodes

# A tied value's density is multiplied by exp(−TIE_PENALTY (width / σ)⁸). That keeps it under
# 1 / width, as for a rounded value it must be, and moves an SD of one width by 0.04%.
TIE_PENALTY = 1e-4
_CACHE_VALUES = 32_000
_LOG_TAU = math.log(math.tau)


@dataclass(frozen=True)
class Mixtures:
    """Each array has shape (components, fits)."""

    means: np.ndarray
    log_sds: np.ndarray
    log_weights: np.ndarray

    @classmethod
    def from_points(cls, points: np.ndarray) -> Self:
        """From rows of means, log SDs, and log odds of each later component against the first."""
        size = (points.shape[1] + 1) // 3
        columns = np.ascontiguousarray(points.T)
        odds = np.concatenate([np.zeros((1, len(points))), columns[2 * size :]])
        return cls(columns[:size], columns[size : 2 * size], odds - log_sum_exp(odds))

    def points(self) -> np.ndarray:
        """The inverse of `from_points`, with the components by rising mean."""
        order = np.argsort(self.means, axis=0)
        parts = self.means, self.log_sds, self.log_weights
        means, log_sds, log_weights = (np.take_along_axis(part, order, 0) for part in parts)
        return np.concatenate([means, log_sds, log_weights[1:] - log_weights[0]]).T

    @cached_property
    def coefficients(self) -> np.ndarray:
        """Times `features`, they give each component's log density plus its log weight."""
        precisions = np.exp(-2 * self.log_sds)
        slopes = self.means * precisions
        found = np.empty((*slopes.shape, 4))
        found[..., 0] = self.log_weights - self.log_sds - (self.means * slopes + _LOG_TAU) / 2
        found[..., 1], found[..., 2] = slopes, precisions / -2
        found[..., 3] = -TIE_PENALTY * np.square(precisions * precisions)
        return found


def features(values: np.ndarray, widths: np.ndarray | float = 0.0) -> np.ndarray:
    ones = np.ones(len(values))
    return np.array([ones, values, values * values, ones * widths**8])


def log_sum_exp(parts: np.ndarray) -> np.ndarray:
    """SciPy's is several times slower."""
    top = parts.max(axis=0)
    return top + np.log(_exp(parts - top).sum(axis=0))


def shares(parts: np.ndarray) -> np.ndarray:
    """Each component's share of the density, in place of their weighted log densities."""
    parts -= parts.max(axis=0)
    parts *= 1 / _exp(parts).sum(axis=0)
    return parts


def _exp(logs: np.ndarray) -> np.ndarray:
    """In place, and clear of underflow, which is many times slower."""
    return np.exp(np.maximum(logs, -300, out=logs), out=logs)


def pointwise(mixtures: Mixtures, nodes: Nodes) -> np.ndarray:
    """The log density of each node, of shape (fits, nodes)."""
    return log_sum_exp(mixtures.coefficients @ features(nodes.values, nodes.widths))


def log_likelihood(mixtures: Mixtures, nodes: Nodes) -> np.ndarray:
    """In the nodes' unit. Nearly all of the sampler's time goes here, so it works in cache."""
    basis, cells = features(nodes.values, nodes.widths), mixtures.means.size * len(nodes.values)
    parts = np.array_split(mixtures.coefficients, 1 + cells // _CACHE_VALUES, axis=1)
    return np.concatenate([log_sum_exp(part @ basis) @ nodes.counts for part in parts])
