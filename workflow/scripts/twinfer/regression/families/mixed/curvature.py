"""The minimum of a smooth deviance that takes many points at once, and its derivatives there.

statsmodels' finite differences evaluate one point at a time, which is most of their cost here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import optimize

from twinfer.progress import Progress

Batched = Callable[[np.ndarray], np.ndarray]

_STEP = 1e-4
_WIDE_STEP = 2e-3
# A deviance that bends less than this does not depend on the direction.
_FLAT = 1e-4


@dataclass(frozen=True)
class Minimum:
    point: np.ndarray
    deviance: float
    root: np.ndarray
    """The point's covariance is `root @ root.T`, which leaves out any flat direction."""


def jacobian(function: Batched, point: np.ndarray) -> np.ndarray:
    """Its first axis is that of the parameters."""
    steps = _STEP * np.eye(len(point))
    above, below = np.split(function(point + np.r_[steps, -steps]), 2)
    return (above - below) / (2 * _STEP)


def _hessian(deviance: Batched, point: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(len(point))
    unit = _WIDE_STEP * np.eye(len(point))
    steps = unit[first] + unit[second] * (first != second)[:, None]
    values = deviance(point + np.r_[steps, -steps, 0 * unit[:1]])
    bends = np.zeros_like(unit)
    bends[first, second] = bends[second, first] = (values[:-1] - values[-1]).reshape(2, -1).sum(0)
    own = bends.diagonal()
    return ((bends - own - own[:, None]) / 2 + 1.5 * np.diag(own)) / _WIDE_STEP**2


@np.errstate(all="ignore")
def minimise(
    deviance: Batched, start: np.ndarray, bends: np.ndarray, slopes: Batched | None = None
) -> Minimum | None:
    """None if there is none. Parameters are of order 1, and `bends` are rough second derivatives.

    BFGS does the work cheaply. A trust region then proves it, or leaves a saddle, such as the one
    where a standard deviation is 0. `slopes` gives the gradients, in place of differences.
    """

    # The second part is where a deviance's rounding error hides any further gain.
    size = bends.max()
    tolerance = 1e-5 * bends.min() ** 0.5 + 1e-7 * size
    # The gradient falls from about `size` to that, at a steady rate in its logarithm.
    advance = Progress(np.log(size / tolerance), "the fit")

    def value(point: np.ndarray) -> float:
        return np.nan_to_num(deviance(point[None])[0], nan=np.inf, neginf=np.inf)

    def slope(point: np.ndarray) -> np.ndarray:
        found = slopes(point[None])[0] if slopes else jacobian(deviance, point)
        found = np.nan_to_num(found, posinf=0, neginf=0)
        advance(max(np.log(size / np.abs(found).max()) - advance.done, 0))
        return found

    @lru_cache(maxsize=1)
    def bend(*point: float) -> np.ndarray:
        found = jacobian(slopes, np.array(point)) if slopes else _hessian(deviance, np.array(point))
        return np.nan_to_num((found + found.T) / 2, posinf=0, neginf=0)

    guess = {"hess_inv0": np.diag(1 / bends), "gtol": tolerance}
    point = optimize.minimize(value, start, jac=slope, method="BFGS", options=guess).x
    for _ in range(4):
        curvatures, axes = np.linalg.eigh(bend(*point))
        root = axes[:, curvatures > _FLAT] * np.sqrt(2 / curvatures[curvatures > _FLAT])
        gradient = slope(point)
        if curvatures[0] > -100 * _FLAT and np.linalg.norm(gradient @ root) < 0.01:
            point = min(point, point - root @ (gradient @ root) / 2, key=value)
            return Minimum(point, value(point), root) if root.size else None
        point = optimize.minimize(
            value,
            point + 0.01 * axes[:, 0],
            jac=slope,
            hess=lambda at: bend(*at),
            method="trust-exact",
            options={"maxiter": 1 + 600 // (10 + len(start)), "gtol": tolerance},
        ).x
    return None
