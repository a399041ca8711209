"""The sampler's proposal: a mixture of multivariate Student t distributions.

References
----------
Cappé, Douc, Guillin, Marin and Robert (2008), Statistics and Computing 18, 447-459.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from twinfer.bayes.modes import Mode

# The share of proposals from a wide, heavy-tailed copy of the whole, which covers what EM missed.
_GUARD_WEIGHT = 0.04
_GUARD_DF = 3.0


@dataclass(frozen=True)
class Proposal:
    """Points are columns here, so that every operation runs along the long axis."""

    weights: np.ndarray
    centres: np.ndarray
    """Of shape (components, parameters, 1)."""
    scales: np.ndarray
    df: np.ndarray

    @classmethod
    def at_modes(cls, modes: Sequence[Mode], heights: np.ndarray) -> "Proposal":
        """One component per mode, weighted by its Laplace mass, but none so low as to go unseen."""
        scales = np.array([mode.covariance for mode in modes])
        log_masses = heights + np.linalg.slogdet(scales)[1] / 2
        masses = np.exp(log_masses - log_masses.max()) + 0.3
        centres = np.array([mode.centre for mode in modes])[:, :, None]
        # In many dimensions a heavy tail puts most proposals at the wrong distance from the mode.
        df = np.full(len(modes), 5.0 + scales.shape[1])
        return cls(masses / masses.sum(), centres, scales, df)

    @cached_property
    def _roots(self) -> np.ndarray:
        # Rounding can leave a very thin component just short of positive definite.
        return np.linalg.cholesky(self.scales * (1 + 1e-10 * np.eye(self.scales.shape[1])))

    @cached_property
    def _whiteners(self) -> np.ndarray:
        return np.linalg.inv(self._roots)

    def guarded(self) -> "Proposal":
        centre = np.tensordot(self.weights, self.centres, 1)
        offsets = self.centres - centre
        scale = np.tensordot(self.weights, self.scales + offsets @ offsets.mT, 1)
        return Proposal(
            np.append((1 - _GUARD_WEIGHT) * self.weights, _GUARD_WEIGHT),
            np.concatenate([self.centres, [centre]]),
            np.concatenate([self.scales, [(1 + 4 / len(centre)) * scale]]),
            np.append(self.df, _GUARD_DF),
        )

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        parts = []
        for index, size in enumerate(rng.multinomial(count, self.weights)):
            normal = rng.standard_normal((self.centres.shape[1], size))
            normal *= np.sqrt(self.df[index] / rng.chisquare(self.df[index], size))
            parts.append(self.centres[index] + self._roots[index] @ normal)
        return np.concatenate(parts, axis=1).take(rng.permutation(count), axis=1)

    def log_density(self, points: np.ndarray) -> np.ndarray:
        parts, _ = self._log_parts(points)
        top = parts.max(axis=0)
        return top + np.log(np.exp(parts - top).sum(axis=0))

    def _log_parts(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each component's weighted log density, and 1 + distance² / df."""
        size = len(points)
        spread = np.empty((len(self.weights), points.shape[1]))
        for index, whitener in enumerate(self._whiteners):
            z = whitener @ (points - self.centres[index])
            spread[index] = 1 + np.einsum("ij,ij->j", z, z) / self.df[index]
        power = (self.df + size) / 2
        constant = np.log(self.weights) + gammaln(power) - gammaln(self.df / 2)
        constant -= size / 2 * np.log(np.pi * self.df)
        constant -= np.log(np.diagonal(self._roots, axis1=1, axis2=2)).sum(axis=1)
        return constant[:, None] - power[:, None] * np.log(spread), spread

    def refitted(self, points: np.ndarray, counts: np.ndarray) -> "Proposal":
        """One EM step on weighted points. `counts` add up to their effective number."""
        size = len(points)
        parts, spread = self._log_parts(points)
        shares = np.exp(parts - parts.max(axis=0))
        shares *= counts / shares.sum(axis=0)
        totals = shares.sum(axis=1)
        pulls = shares * (1 + size / self.df[:, None]) / spread
        # The present fit counts as some points too, so a thinly fed component cannot collapse.
        inertia = 2 + size * size / 8
        centres = (pulls @ points.T)[:, :, None] + 2 * self.centres
        centres /= (pulls.sum(axis=1) + 2)[:, None, None]
        scales = inertia * self.scales
        for index, centre in enumerate(centres):
            offsets = points - centre
            scales[index] += (offsets * pulls[index]) @ offsets.T
        scales /= (totals + inertia)[:, None, None]
        weights = totals + 0.02 * totals.mean()
        return Proposal(weights / weights.sum(), centres, scales, self.df)

    def with_components_at(self, points: np.ndarray) -> "Proposal":
        """Add a component at each point, shaped like the one that is nearest to it."""
        nearest = self._log_parts(points)[0].argmax(axis=0)
        weights = np.append(self.weights, np.full(len(nearest), 0.5 / len(self.weights)))
        return Proposal(
            weights / weights.sum(),
            np.concatenate([self.centres, points.T[:, :, None]]),
            np.concatenate([self.scales, self.scales[nearest]]),
            np.append(self.df, self.df[nearest]),
        )
