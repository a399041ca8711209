"""The posterior of one normal sample's mean and SD, from its sufficient statistics."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from twinfer.bayes.modes import Mode, find_modes
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import log_scale_prior

_LOG_SD_GRID = np.arange(-60, 60, 0.25)


@dataclass(frozen=True)
class NormalSample:
    """The mean is integrated out, and drawn exactly given the SD, so there is no funnel.

    The first parameter is log(σ / sd). A Student t prior on the mean is a normal one whose
    precision has a gamma-distributed multiplier, and the second parameter is its logarithm.
    """

    n: int
    mean: float
    sd: float
    mean_prior: Prior
    sd_prior: Prior

    @property
    def size(self) -> int:
        return 2 if self.mean_prior.family == "student_t" else 1

    @cached_property
    def _priors(self) -> tuple[Prior, Prior]:
        return self.mean_prior.in_units(self.sd, self.mean), self.sd_prior.in_units(self.sd)

    def _mean_prior_at(self, points: np.ndarray) -> tuple[float, np.ndarray | float]:
        *_, centre, scale = self._priors[0].parameters
        return centre, scale * scale * (np.exp(-points[:, 1]) if self.size == 2 else 1)

    def log_density(self, points: np.ndarray) -> np.ndarray:
        log_sd = points[:, 0]
        variance = np.exp(2 * log_sd)
        total = log_scale_prior(self._priors[1], log_sd) - (self.n - 1) * (log_sd + 0.5 / variance)
        if self.mean_prior.proper:
            centre, prior_variance = self._mean_prior_at(points)
            spread = prior_variance + variance / self.n
            total -= 0.5 * (np.log(spread) + centre * centre / spread)
        if self.size == 2:
            total += self.mean_prior.parameters[0] / 2 * (points[:, 1] - np.expm1(points[:, 1]))
        return total

    def modes(self) -> list[Mode]:
        """When prior and data conflict, either can give way, and each way may be a mode."""
        multipliers = [0.0]
        if self.size == 2:
            df, centre, scale = self._priors[0].parameters
            multipliers.append(math.log(df + 1) - 2 * math.log(math.hypot(df**0.5, centre / scale)))
        grid = _LOG_SD_GRID
        sd_prior = self._priors[1]
        if sd_prior.family == "student_t" and sd_prior.parameters[1] > 0:
            grid = np.union1d(grid, [math.log(sd_prior.parameters[1])])
        starts = []
        for multiplier in multipliers:
            line = np.column_stack([grid, np.full(len(grid), multiplier)])[:, : self.size]
            with np.errstate(all="ignore"):
                heights = np.concatenate([[-np.inf], self.log_density(line), [-np.inf]])
            starts.append(line[(heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])])
        return find_modes(self.log_density, np.concatenate(starts))

    def _mean_given(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centre and variance of the mean's normal posterior at each point."""
        variance = np.exp(2 * points[:, 0]) / self.n
        if not self.mean_prior.proper:
            return np.zeros(len(points)), variance
        prior_centre, prior_variance = self._mean_prior_at(points)
        pull = variance / (variance + prior_variance)
        return pull * prior_centre, pull * prior_variance

    def draw(self, points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the SD at each point, in the data's unit."""
        centre, variance = self._mean_given(points)
        mean = centre + np.sqrt(variance) * rng.standard_normal(len(points))
        return self.mean + self.sd * mean, self.sd * np.exp(points[:, 0])

    def mean_moments(self) -> tuple[float, float]:
        """The mean's posterior mean and variance, by quadrature on a grid that is fine at modes."""
        reach = np.linspace(-8, 8, 65)[:, None]
        near = np.vstack([m.centre + reach * np.sqrt(np.diag(m.covariance)) for m in self.modes()])
        axes = [np.union1d(_LOG_SD_GRID, values) for values in near.T]
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, self.size)
        widths = reduce(np.multiply.outer, map(np.gradient, axes)).ravel()
        with np.errstate(all="ignore"):
            heights = np.nan_to_num(self.log_density(points), nan=-np.inf)
            weights = widths * np.exp(heights - heights.max())
        centres, variances = self._mean_given(points)
        centre = np.average(centres, weights=weights)
        variance = np.average(variances + (centres - centre) ** 2, weights=weights)
        return float(self.mean + self.sd * centre), float(self.sd**2 * variance)
