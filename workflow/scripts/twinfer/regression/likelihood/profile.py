"""Profile likelihoods: limits solved rather than interpolated, and the maxima of submodels.

statsmodels has no such limits, and would refit from nothing for each. Here one pass over the data
moves them all, with the information held at the maximum, and only stragglers climb alone.

References
----------
Venzon and Moolgavkar (1988), Applied Statistics 37, 87-94.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import null_space

from twinfer.regression.likelihood.function import Likelihood, Maximum, maximise
from twinfer.stats.student import critical_value

# In standard errors.
_TOLERANCE = 1e-6


def limits(
    likelihood: Likelihood, maximum: Maximum, functionals: np.ndarray, confidence: float
) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper limits of each element of `functionals @ point`.

    The likelihood must have a finite maximum.
    """
    whiten = maximum.root
    directions = functionals / np.abs(functionals).max(axis=1, keepdims=True) @ whiten
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    directions = np.vstack([-directions, directions])
    drop = critical_value(confidence) ** 2 / 2
    shifts, solved = _solve_together(likelihood, maximum, directions, drop)
    for index in np.flatnonzero(~solved):
        shifts[index] = _solve_alone(likelihood, maximum, directions[index], drop)
    moves = (shifts @ whiten.T).reshape(2, *functionals.shape)
    lower, upper = functionals @ maximum.point + (moves * functionals).sum(axis=2)
    return lower, upper


@np.errstate(all="ignore")
def _solve_together(
    likelihood: Likelihood, maximum: Maximum, directions: np.ndarray, drop: float
) -> tuple[np.ndarray, np.ndarray]:
    """The more data, the fewer passes. A limit whose steps stop shrinking is left unsolved."""
    whiten = maximum.root
    shifts = directions * np.sqrt(2 * drop)
    last = np.full(len(shifts), 2.0)
    moving = np.arange(len(shifts))
    while len(moving):
        values, gradients = likelihood.slopes(maximum.point + shifts[moving] @ whiten.T)
        gradients = gradients @ whiten
        slope = (gradients * directions[moving]).sum(axis=1)
        across = gradients - slope[:, None] * directions[moving]
        excess = maximum.value - values - (across**2).sum(axis=1) / 2 - drop
        steps = across + (excess / np.minimum(slope, -1e-9))[:, None] * directions[moving]
        shifts[moving] += steps
        sizes = np.linalg.norm(steps, axis=1)
        shrinking = sizes < 0.6 * last[moving]
        last[moving] = sizes
        moving = moving[shrinking & (sizes > _TOLERANCE)]
    return shifts, last <= _TOLERANCE


def _solve_alone(
    likelihood: Likelihood, maximum: Maximum, direction: np.ndarray, drop: float
) -> np.ndarray:
    """Newton's method on the profile itself, which is concave, so that it always arrives."""
    whiten = maximum.root
    free = np.linalg.qr(whiten @ null_space(direction[None]))[0]
    distance = np.sqrt(2 * drop)
    move = whiten @ direction * distance
    # Near separation the Wald limit lies far down a cliff.
    while not maximum.value - likelihood.values(maximum.point + move[None])[0] < 4 * drop:
        distance, move = distance / 2, move / 2
    for _ in range(100):
        best = maximise(likelihood, maximum.point + move, free)
        move = best.point - maximum.point
        slope = min(best.gradient @ move / distance, -1e-300)
        step = min((maximum.value - best.value - drop) / slope, distance)
        while not np.isfinite(likelihood.values(best.point + move[None] * step / distance)[0]):
            step /= 2
        move, distance = move * (1 + step / distance), distance + step
        if abs(step) < _TOLERANCE * distance:
            break
    return np.linalg.solve(whiten, move)


@np.errstate(all="ignore")
def maxima(
    likelihood: Likelihood,
    top: Maximum,
    fixed: Sequence[np.ndarray] | np.ndarray,
    start: np.ndarray,
) -> np.ndarray:
    """The largest log likelihood with each set of directions held at zero."""
    centre = np.linalg.solve(top.root, top.point)
    held = [np.linalg.qr((own @ top.root).T)[0] for own in fixed]
    points = np.reshape([centre - own @ (centre @ own) for own in held], (-1, len(centre)))
    values, last = np.zeros(len(held)), np.full(len(held), np.inf)
    moving = np.arange(len(held))
    while len(moving):
        values[moving], gradients = likelihood.slopes(points[moving] @ top.root.T)
        pairs = zip(moving, gradients @ top.root, strict=True)
        steps = np.array([slope - held[at] @ (slope @ held[at]) for at, slope in pairs])
        sizes = np.linalg.norm(steps, axis=1)
        shrinking, last[moving] = sizes < 0.6 * last[moving], sizes
        points[moving] += steps
        moving = moving[shrinking & (sizes > 10 * _TOLERANCE)]
    for at in np.flatnonzero(~(last <= 10 * _TOLERANCE) | ~np.isfinite(values)).tolist():
        values[at] = maximum_alone(likelihood, fixed[at], start, known_finite=True)
    return values


def maximum_alone(
    likelihood: Likelihood, fixed: np.ndarray, start: np.ndarray, *, known_finite: bool = False
) -> float:
    """The same for one set, or under separation its supremum."""
    free = null_space(fixed) if len(fixed) else np.eye(len(start))
    return maximise(likelihood, free @ (start @ free), free, known_finite=known_finite).value
