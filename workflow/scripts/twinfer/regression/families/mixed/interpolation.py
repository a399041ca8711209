"""A polynomial in place of a smooth function that costs a pass over every group.

Across a posterior the likelihood of many groups is close to a polynomial of low degree, so some
hundreds of exact values serve for the sampler's tens of thousands.
"""

import math
from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

import numpy as np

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
            return exact
        more = _around(modes, 60 + _POINTS_PER_TERM * terms - len(points), rng)
        points, values = np.vstack([points, more]), np.concatenate([values, exact(more)])
        heights = np.nan_to_num(log_density(points, values), nan=-np.inf)
        weights = np.exp((heights - heights.max()) / _TEMPERING)
        if np.count_nonzero(near := weights > _LEAST_WEIGHT) < 2 * terms:
            continue
        predict, left_out = _polynomial(smooth(points[near]), values[near], weights[near], degree)
        errors = log_density(points[near], left_out) - heights[near]
        if np.average(errors**2, weights=weights[near] ** 2) < _LARGEST_ERROR**2:
            break
    else:
        return exact

    def quick(points: np.ndarray) -> np.ndarray:
        values, far = predict(smooth(points))
        if far.any():
            values[far] = exact(points[far])
        return values

    return quick


def _around(modes: Sequence[Mode], count: int, rng: np.random.Generator) -> np.ndarray:
    """From each mode's normal, made one to two times as wide."""
    size, each = len(modes[0].centre), math.ceil(max(count, 1) / len(modes))
    scores = rng.standard_normal((each, size)) * rng.uniform(1, 2, (each, 1))
    return np.vstack([own.centre + scores @ np.linalg.cholesky(own.covariance).T for own in modes])


def _polynomial(
    inputs: np.ndarray, values: np.ndarray, weights: np.ndarray, degree: int
) -> tuple[Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], np.ndarray]:
    """What predicts values, marking inputs beyond these; and each value as the others have it."""
    centre = inputs.mean(axis=0)
    whiten = np.linalg.pinv(np.linalg.qr(inputs - centre, "r")).T * np.sqrt(len(inputs))

    def terms(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = whiten @ (inputs - centre).T
        products = combinations_with_replacement([np.ones(len(inputs)), *scores], degree)
        return np.array([math.prod(own) for own in products]).T, np.square(scores).sum(axis=0)

    design, radii = terms(inputs)
    axes, factor = np.linalg.qr(design * weights[:, None])
    slopes = np.linalg.solve(factor, (axes.T * weights) @ (values - values[0]))

    def predict(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        design, own = terms(inputs)
        return values[0] + design @ slopes, ~(own <= radii.max())

    residuals = values - predict(inputs)[0]
    return predict, values - (residuals.T / (1 - np.square(axes).sum(axis=1))).T
