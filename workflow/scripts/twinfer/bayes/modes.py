"""Finding the modes of a vectorised log density, and its curvature there."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

LogDensity = Callable[[np.ndarray], np.ndarray]
Derivatives = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_STEP = 0.05
_LINE = 2.0 ** np.arange(3, -13, -1)
# A mode that holds less than e⁻²⁰ of the largest one's mass cannot affect any summary.
_NEGLIGIBLE = 20


@dataclass(frozen=True)
class Mode:
    """A normal approximation to one hump of a density."""

    centre: np.ndarray
    covariance: np.ndarray


def find_modes(log_density: LogDensity, starts: np.ndarray) -> list[Mode]:
    """Climb from each start by Newton's method, and keep the distinct modes, largest first.

    Derivatives are finite differences, about d² points a step, so this suits up to about 30
    parameters. Their posterior SDs should be within a few powers of ten of 0.1.
    """
    centres, roots, heights = climb(log_density, np.array(starts, dtype=float, ndmin=2))
    log_masses = heights + np.linalg.slogdet(roots)[1]
    kept: list[int] = []
    for index in np.argsort(-log_masses, kind="stable"):
        apart = (np.linalg.solve(roots[other], centres[index] - centres[other]) for other in kept)
        if log_masses[index] >= log_masses.max() - _NEGLIGIBLE and all(z @ z > 1 for z in apart):
            kept.append(int(index))
    return [Mode(centres[index], roots[index] @ roots[index].T) for index in kept]


@np.errstate(all="ignore")
def climb(
    log_density: LogDensity, centres: np.ndarray, derivatives: Derivatives | None = None
) -> tuple[np.ndarray, ...]:
    """Move all the starts at once, in place, and give each one's centre, root and height.

    A root whitens its neighbourhood, and so sets the step sizes. `derivatives` gives each point's
    gradient and Hessian, in place of finite differences. A climb ends where they are not finite.
    """

    def evaluate(points: np.ndarray) -> np.ndarray:
        values = log_density(points.reshape(-1, points.shape[-1])).reshape(points.shape[:-1])
        return np.where(np.isfinite(values), values, -np.inf)

    count, size = centres.shape
    roots = np.tile(0.1 * np.eye(size), (count, 1, 1))
    heights = evaluate(centres)
    moving = np.flatnonzero(np.isfinite(heights))
    for _ in range(60):
        if not len(moving):
            break
        here, root = centres[moving], roots[moving]
        if derivatives:
            gradient, hessian = derivatives(here)
            slope, curvature = (gradient[:, None] @ root)[:, 0], root.mT @ hessian @ root
            finite = np.isfinite(curvature).all(axis=(1, 2))
            moving, slope, curvature = moving[finite], slope[finite], curvature[finite]
            if not len(moving):
                break
        else:
            slope, curvature = _differences(evaluate, here, root, heights[moving])
        values, axes = np.linalg.eigh(-curvature)
        stretch = np.clip(np.abs(values), 1e-2, 1e6)[:, None, :] ** -0.5
        whiten = axes * stretch
        roots[moving] = roots[moving] @ whiten
        newton = (slope[:, None, :] @ whiten) @ roots[moving].mT
        trials = centres[moving, None] + _LINE[:, None] * newton
        reached = evaluate(trials)
        best = (np.arange(len(moving)), reached.argmax(axis=1))
        gain = reached[best] - heights[moving]
        centres[moving[gain > 0]] = trials[best][gain > 0]
        heights[moving] += np.maximum(gain, 0)
        moving = moving[(gain > 0.01) | (np.abs(np.log(stretch)).max(axis=(1, 2)) > 2)]
    return centres, roots, heights


def _differences(
    evaluate: LogDensity, centres: np.ndarray, roots: np.ndarray, heights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size = centres.shape[1]
    rows, columns = np.triu_indices(size, 1)
    unit = np.eye(size)
    offsets = _STEP * np.concatenate([unit, -unit, unit[rows] + unit[columns]])
    rise = evaluate(centres[:, None] + offsets @ roots.mT) - heights[:, None]
    up, down, both = np.split(np.maximum(rise, -1e12), [size, 2 * size], axis=1)
    curvature = (up + down)[:, None] * unit
    curvature[:, rows, columns] = curvature[:, columns, rows] = both - up[:, rows] - up[:, columns]
    return (up - down) / (2 * _STEP), curvature / _STEP**2
