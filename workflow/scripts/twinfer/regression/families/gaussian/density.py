"""The posterior density of a regression, at a cost that is free of the number of rows.

Everything is in units of the residual SD. A *shift* is the coefficients' departure from least
squares in the fit's orthonormal basis, where the likelihood is a round normal of SD σ.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg

from twinfer.bayes.heavy_tails import Excursions
from twinfer.bayes.modes import Mode, find_modes
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import log_scale_prior

_LOG_SIGMA_GRID = np.arange(-60, 60, 0.25)
_MOST_REWEIGHTINGS = 30
_MOST_CONFLICTS = 8
_MOST_SHOULDERS = 24


@dataclass(frozen=True)
class NormalPriors:
    """`rows @ shift - gaps` is standard normal, and any direction left over is flat.

    The shift is integrated out, and drawn exactly given σ. The one parameter is log σ.
    """

    df: int
    sigma_prior: Prior
    rows: np.ndarray
    gaps: np.ndarray

    @cached_property
    def rotated(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Axes along which the priors are independent, and each one's 1/SD and gap."""
        # Largest rows first, which keeps the SVD accurate when priors differ hugely in width.
        order = np.argsort(-np.linalg.norm(self.rows, axis=1), kind="stable")
        left, strengths, axes = np.linalg.svd(self.rows[order])
        flat = (0, len(axes) - len(strengths))
        return axes, np.pad(strengths, flat), np.pad(self.gaps[order] @ left, flat)

    def log_density(self, points: np.ndarray) -> np.ndarray:
        _, strengths, gaps = self.rotated
        log_sigma, proper = points[:, 0], slice(len(self.rows))
        variance = np.exp(2 * log_sigma)
        spread = 1 + variance * strengths[proper, None] ** 2
        conflict = np.log(spread).sum(axis=0) + gaps[proper] ** 2 @ (1 / spread)
        likelihood = -self.df * (log_sigma + 0.5 / variance)
        return log_scale_prior(self.sigma_prior, log_sigma) + likelihood - conflict / 2

    def modes(self) -> list[Mode]:
        """A prior that conflicts with the data gives a second mode, at a large σ."""
        grid = _LOG_SIGMA_GRID
        if self.sigma_prior.family == "student_t" and self.sigma_prior.parameters[1] > 0:
            grid = np.union1d(grid, np.log(self.sigma_prior.parameters[1]))
        with np.errstate(all="ignore"):
            heights = np.r_[-np.inf, self.log_density(grid[:, None]), -np.inf]
        peaks = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
        return find_modes(self.log_density, grid[peaks, None])

    def given(self, log_sigma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shift's mean and SD along each axis, with a column for each σ."""
        _, strengths, gaps = self.rotated
        variances = np.exp(-2 * log_sigma) + strengths[:, None] ** 2
        np.reciprocal(variances, out=variances)
        return variances * (strengths * gaps)[:, None], np.sqrt(variances, out=variances)

    def of_shifts(
        self, weights: np.ndarray, log_sigma: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """`weights @ shift`, with a column for each σ, from columns of standard normal scores."""
        means, sds = self.given(log_sigma)
        # In place, because fresh arrays of this size cost more than the arithmetic.
        sds *= scores
        means += sds
        return np.matmul(weights @ self.rotated[0].T, means, out=sds[: len(weights)])

    def draw(self, weights: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        scores = rng.standard_normal((self.rows.shape[1], len(points)))
        return self.of_shifts(weights, points[:, 0], scores)


@dataclass(frozen=True)
class _Hump:
    """Normal priors that stand in for Student t ones near one mode."""

    weights: np.ndarray
    normal: NormalPriors
    log_sigma: Mode


@dataclass(frozen=True)
class StudentPriors:
    """The first rows of `base` have Student t priors, with these degrees of freedom.

    The parameters are log σ and the shift's normal scores under the closest normal priors, so the
    posterior is nearly a round normal, with no funnel.
    """

    base: NormalPriors
    freedom: np.ndarray

    @property
    def _heavy(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows and gaps of the Student t priors."""
        return self.base.rows[: len(self.freedom)], self.base.gaps[: len(self.freedom), None]

    def _weighted(self, weights: np.ndarray) -> NormalPriors:
        roots = np.pad(np.sqrt(weights), (0, len(self.base.gaps) - len(weights)), constant_values=1)
        return replace(self.base, rows=self.base.rows * roots[:, None], gaps=self.base.gaps * roots)

    def _weights_at(self, squares: np.ndarray) -> np.ndarray:
        return (self.freedom + 1) / (self.freedom + squares)

    def _settle(self, weights: np.ndarray) -> _Hump:
        """A t is a normal of uncertain precision: set each to its expectation until none moves."""
        rows, gaps = self._heavy
        for _ in range(_MOST_REWEIGHTINGS):
            normal = self._weighted(weights)
            mode = normal.modes()[0]
            axes, (means, sds) = normal.rotated[0], normal.given(mode.centre)
            variances = np.square(rows @ axes.T) @ sds**2
            hump = _Hump(weights, normal, mode)
            weights = self._weights_at(((rows @ axes.T @ means - gaps) ** 2 + variances)[:, 0])
            if np.allclose(weights, hump.weights, rtol=0.05, atol=0):
                break
        return hump

    @cached_property
    def excursions(self) -> Excursions:
        return Excursions(self.base.rows, self.base.gaps, self.freedom)

    @cached_property
    def _humps(self) -> list[_Hump]:
        """In a conflict either the prior or the data can give way, coefficient by coefficient."""
        count = len(self.freedom)
        data, prior = self._settle(self.excursions.data_weights), self._settle(np.ones(count))
        humps = [data, prior]
        for at in np.argsort(data.weights, kind="stable")[:_MOST_CONFLICTS]:
            if data.weights[at] < 0.3:
                own = np.arange(count) == at
                humps.append(self._settle(np.where(own, 1, data.weights)))
                humps.append(self._settle(np.where(own, data.weights, prior.weights)))
        distinct: list[_Hump] = []
        for hump in sorted(humps, key=self._log_mass, reverse=True):
            if not any(np.allclose(hump.weights, h.weights, rtol=0.5, atol=0) for h in distinct):
                distinct.append(hump)
        return [
            hump for hump in distinct if self._log_mass(hump) > self._log_mass(distinct[0]) - 20
        ]

    def _log_mass(self, hump: _Hump) -> float:
        """The variational lower bound, up to a constant."""
        weights = hump.weights
        mixing = np.sum((self.freedom + 1) * np.log(weights) - self.freedom * weights) / 2
        return float(hump.normal.log_density(hump.log_sigma.centre[None])[0] + mixing)

    def log_density(self, points: np.ndarray) -> np.ndarray:
        main, scores = self._humps[0], points[:, 1:].T
        rows, gaps = self._heavy
        squares = (main.normal.of_shifts(rows, points[:, 0], scores) - gaps) ** 2
        student = (self.freedom + 1) @ np.log1p(squares / self.freedom[:, None])
        rest = np.square(scores).sum(axis=0) + student - main.weights @ squares
        return main.normal.log_density(points) - rest / 2

    def _shoulders(self) -> Iterator[NormalPriors]:
        """A coefficient that its prior holds back escapes now and then, without forming a mode."""
        weights = self._humps[0].weights
        release = self.excursions.data_weights / weights
        for at in np.argsort(release, kind="stable")[:_MOST_SHOULDERS]:
            if release[at] < 0.1:
                yield self._weighted(
                    np.where(np.arange(len(weights)) == at, self.excursions.data_weights, weights)
                )

    def modes(self) -> list[Mode]:
        main, modes = self._humps[0].normal, []
        for normal in [*(hump.normal for hump in self._humps), *self._shoulders()]:
            turn = main.rotated[0] @ normal.rotated[0].T
            for mode in normal.modes():
                means, sds = normal.given(mode.centre)
                origin, scale = main.given(mode.centre)
                root = turn * sds.T / scale
                centre = np.append(mode.centre, (turn @ means - origin) / scale)
                modes.append(Mode(centre, linalg.block_diag(mode.covariance, root @ root.T)))
        return modes

    def draw(self, weights: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._humps[0].normal.of_shifts(weights, points[:, 0], points[:, 1:].T)
