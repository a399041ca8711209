"""Leave-one-out predictive densities by Pareto-smoothed importance sampling.

ArviZ, which has the same, takes longer to import than a whole mixture takes to fit.

References
----------
Vehtari, Gelman and Gabry (2017), Statistics and Computing 27, 1413-1432.
Zhang and Stephens (2009), Technometrics 51, 316-325.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import exprel, softmax


@dataclass(frozen=True)
class Loo:
    """One value for each observation."""

    elpd: np.ndarray
    pareto_k: np.ndarray
    """Above 0.7, the observation has so much influence that its `elpd` is too hopeful."""


def psis_loo(log_likelihood: np.ndarray) -> Loo:
    """From log densities of shape (draws, observations), as R's `loo` with `r_eff = 1`."""
    ratios = np.sort(-log_likelihood.T, axis=1)
    count = ratios.shape[1]
    length = math.ceil(min(count / 5, 3 * math.sqrt(count)))
    raw = ratios - ratios[:, -1:]
    weights = raw.copy()
    cutoff = np.exp(weights[:, -length - 1, None])
    with np.errstate(all="ignore"):
        shape, scale = _fit_pareto(np.exp(weights[:, -length:]) - cutoff)
        depth = -np.log1p(-(np.arange(length) + 0.5) / length)
        smoothed = np.log(cutoff + scale[:, None] * depth * exprel(shape[:, None] * depth))
    fitted = np.isfinite(shape)
    weights[fitted, -length:] = np.minimum(smoothed[fitted], 0)
    # Smoothing changes the tail alone. Elsewhere weight times density is the same for each draw.
    changes = np.logaddexp.reduce((weights - raw)[:, -length:], axis=1)
    elpd = np.logaddexp(math.log(count - length), changes) - ratios[:, -1]
    elpd -= np.log(np.exp(weights).sum(axis=1))
    # Repeated draws can leave a tail with no spread to fit, which matters only if it is heavy.
    return Loo(elpd, np.where(fitted, shape, np.where(cutoff[:, 0] < 0.1, np.inf, 0)))


def _fit_pareto(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The generalised Pareto shape, shrunk toward 0.5, and scale of each rising row."""
    length = excess.shape[1]
    size = 30 + math.isqrt(length)
    quartile = excess[:, int(length / 4 + 0.5) - 1, None]
    grid = 1 / excess[:, -1:] + (1 - np.sqrt(size / (np.arange(size) + 0.5))) / (3 * quartile)
    shapes = np.column_stack([np.log1p(-rate[:, None] * excess).mean(axis=1) for rate in grid.T])
    profile = length * (np.log(-grid / shapes) - shapes - 1)
    rate = (grid * softmax(profile, axis=1)).sum(axis=1)
    shape = np.log1p(-rate[:, None] * excess).mean(axis=1)
    return (length * shape + 5) / (length + 10), -shape / rate
