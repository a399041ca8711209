"""A polynomial in place of a smooth function that costs a pass over every group.

Across a posterior the likelihood of many groups is close to a polynomial of low degree, so some
hundreds of exact values serve for the sampler's tens of thousands.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from scipy import linalg

from twinfer.bayes.modes import Mode
from twinfer.regression.families.mixed.curvature import Batched

# The SD of the log density's error. No posterior mean moves by more than about this many SDs.
_LARGEST_ERROR = 0.02
_MOST_TERMS = 500
_HIGHEST_DEGREE = 8
_POINTS_PER_TERM = 3
# Errors count for less where the density is lower: as if the posterior were twice as wide.
_TEMPERING = 4
_LEAST_WEIGHT = 0.01


@np.errstate(all="ignore")
def interpolated(
    exact: Batched,
    smooth: Batched,
    log_density: Callable[[np.ndarray, np.ndarray], np.ndarray],
    modes: Sequence[Mode],
    most_terms: float,
) -> Batched:
    """`exact` itself, unless a polynomial in `smooth` of the points predicts it well enough.

    It is judged by the `log_density` of points and their values, at each point left out of its
    fit. Beyond the points that it was fitted to, `exact` is still used.
    """
    size, rng = smooth(modes[0].centre[None]).shape[1], np.random.default_rng(0)
    points = np.array([mode.centre for mode in modes])
    values = exact(points)
    for degree in range(2, _HIGHEST_DEGREE + 1):
        if (terms := math.comb(size + degree, degree)) > min(most_terms, _MOST_TERMS):
            break
        more = _around(modes, 60 + _POINTS_PER_TERM * terms - len(points), rng)
        points, values = np.vstack([points, more]), np.concatenate([values, exact(more)])
        heights = np.nan_to_num(log_density(points, values), nan=-np.inf)
        weights = np.exp((heights - heights.max()) / _TEMPERING)
        if np.count_nonzero(near := weights > _LEAST_WEIGHT) < 2 * terms:
            continue
        fit = _Polynomial(smooth(points[near]), values[near], weights[near], degree)
        errors = log_density(points[near], fit.left_out) - heights[near]
        if np.average(errors**2, weights=weights[near] ** 2) < _LARGEST_ERROR**2:
            return partial(fit.at, smooth=smooth, beyond=exact)
    return exact


def _around(modes: Sequence[Mode], count: int, rng: np.random.Generator) -> np.ndarray:
    """From each mode's normal, made one to two times as wide."""
    size, each = len(modes[0].centre), math.ceil(max(count, 1) / len(modes))
    scores = rng.standard_normal((each, size)) * rng.uniform(1, 2, (each, 1))
    return np.vstack([own.centre + scores @ np.linalg.cholesky(own.covariance).T for own in modes])


class _Polynomial:
    """Fitted by weighted least squares, on axes along which its inputs have unit covariance."""

    def __init__(self, inputs: np.ndarray, values: np.ndarray, weights: np.ndarray, degree: int):
        self.centre, self.degree = inputs.mean(axis=0), degree
        factor = np.linalg.qr(inputs - self.centre, "r")
        self.whiten = np.linalg.pinv(factor).T * np.sqrt(len(inputs))
        scores = self.whiten @ (inputs - self.centre).T
        self.reach = np.square(scores).sum(axis=0).max()
        self.level, terms = values[0], self._terms(scores)
        axes, factor = linalg.qr((terms * weights).T, mode="economic", check_finite=False)
        projected = (axes.T * weights) @ (values - self.level)
        self.slopes = linalg.solve_triangular(factor, projected, check_finite=False)
        residuals = values - self.level - terms.T @ self.slopes
        self.left_out = values - (residuals.T / (1 - np.square(axes).sum(axis=1))).T
        """What each value would be predicted as by the others."""

    def _terms(self, scores: np.ndarray) -> np.ndarray:
        """A row for each product of up to `degree` of the scores' rows."""
        size = len(scores)
        terms = np.ones((math.comb(size + self.degree, size), scores.shape[1]))
        places: dict[tuple[int, ...], int] = {(): 0}
        for degree in range(1, self.degree + 1):
            for own in combinations_with_replacement(range(size), degree):
                np.multiply(terms[places[own[:-1]]], scores[own[-1]], out=terms[len(places)])
                places[own] = len(places)
        return terms

    def at(self, points: np.ndarray, smooth: Batched, beyond: Batched) -> np.ndarray:
        scores = self.whiten @ (smooth(points) - self.centre).T
        values = self.level + self._terms(scores).T @ self.slopes
        if (far := ~(np.square(scores).sum(axis=0) < self.reach)).any():
            values[far] = beyond(points[far])
        return values
