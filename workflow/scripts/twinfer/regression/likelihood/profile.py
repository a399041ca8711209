"""Profile likelihoods: limits solved rather than interpolated, and the maxima of submodels.

statsmodels has no such limits, and would refit from nothing for each. Here one pass over the data
moves them all, with the information held at the maximum, and only stragglers climb alone.

References
----------
Venzon and Moolgavkar (1988), Applied Statistics 37, 87-94.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.linalg import null_space

from twinfer.regression.likelihood.function import Likelihood, Maximum, maximise
from twinfer.stats.student import critical_value

# In standard errors.
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Profile:
    """Of a likelihood with a finite maximum. Several tables ask the same, so answers are kept."""

    likelihood: Likelihood
    top: Maximum
    confidence: float
    _shifts: dict[tuple, np.ndarray] = field(default_factory=dict)
    _values: dict[tuple, float] = field(default_factory=dict)

    def limits(self, functionals: np.ndarray) -> np.ndarray:
        """The lower and the upper limits of the elements of `functionals @ point`."""
        whiten = self.top.root
        directions = functionals / np.abs(functionals).max(axis=1, keepdims=True) @ whiten
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        both = np.vstack([-directions, directions])
        shifts = _once(self._shifts, both, lambda new: self._reach(both[new]))
        moves = np.reshape(shifts, (2, *functionals.shape)) @ whiten.T
        return functionals @ self.top.point + (moves * functionals).sum(axis=2)

    @np.errstate(all="ignore")
    def _reach(self, directions: np.ndarray) -> np.ndarray:
        """The shift to the limit along each. The more data, the fewer passes."""
        top, drop = self.top, critical_value(self.confidence) ** 2 / 2
        shifts, last = directions * np.sqrt(2 * drop), np.full(len(directions), np.nan)
        moving, solved = np.arange(len(shifts)), np.zeros(len(shifts), bool)
        while len(moving):
            values, gradients = self.likelihood.slopes(top.point + shifts[moving] @ top.root.T)
            gradients = gradients @ top.root
            slope = (gradients * directions[moving]).sum(axis=1)
            across = gradients - slope[:, None] * directions[moving]
            excess = top.value - values - (across**2).sum(axis=1) / 2 - drop
            steps = across + (excess / np.minimum(slope, -1e-9))[:, None] * directions[moving]
            shifts[moving] += steps
            sizes = np.linalg.norm(steps, axis=1)
            rates, last[moving] = sizes / last[moving], sizes
            # Steps shrink geometrically, so the next is known without taking it.
            solved[moving] = sizes * np.fmin(10 * rates, 1) <= _TOLERANCE
            moving = moving[~solved[moving] & ~(rates >= 0.6) & (sizes < 1.2)]
        for at in np.flatnonzero(~solved):
            shifts[at] = _solve_alone(self.likelihood, top, directions[at], drop)
        return shifts

    def maxima(self, fixed: Sequence[np.ndarray] | np.ndarray, start: np.ndarray) -> np.ndarray:
        """The largest log likelihood with each set of directions held at zero."""
        held = [np.linalg.qr((own @ self.top.root).T)[0] for own in fixed]
        # Where a span takes an arbitrary point names it, however its directions are written.
        keys = [own @ (np.cos(np.arange(len(start))) @ own) for own in held]

        def solve(new: list[int]) -> list[float]:
            values = self._climb([held[at] for at in new])
            return [
                value
                if np.isfinite(value)
                else maximum_alone(self.likelihood, fixed[at], start, known_finite=True)
                for at, value in zip(new, values, strict=True)
            ]

        return np.array(_once(self._values, keys, solve))

    @np.errstate(all="ignore")
    def _climb(self, held: list[np.ndarray]) -> np.ndarray:
        """By steps of Barzilai and Borwein's length. NaN where they stop shrinking."""
        top, centre = self.top, np.linalg.solve(self.top.root, self.top.point)
        points = np.array([centre - own @ (centre @ own) for own in held])
        values, lengths = np.full(len(held), np.nan), np.ones(len(held))
        moving, last = np.arange(len(held)), np.full(points.shape, np.nan)
        while len(moving):
            heights, gradients = self.likelihood.slopes(points[moving] @ top.root.T)
            pairs = zip(moving, gradients @ top.root, strict=True)
            slopes = np.array([slope - held[at] @ (slope @ held[at]) for at, slope in pairs])
            squares, before = np.square(slopes).sum(axis=1), np.square(last[moving]).sum(axis=1)
            left = (slopes * last[moving]).sum(axis=1) / before
            lengths[moving] /= 1 - np.nan_to_num(left).clip(-0.6, 0.6)
            points[moving] += lengths[moving, None] * slopes
            solved = squares <= 1e-10 * np.maximum(top.value - heights, 1)
            values[moving[solved]], last[moving] = (heights + squares / 2)[solved], slopes
            moving = moving[~solved & np.isfinite(squares) & ~(squares >= 0.5 * before)]
        return values


def _once(
    known: dict[tuple, Any], vectors: Sequence[np.ndarray] | np.ndarray, solve: Callable
) -> list[Any]:
    """The answer for each vector. `solve` is given the positions of those not yet `known`."""
    keys = [tuple(vector.round(10)) for vector in vectors]
    if new := {key: at for at, key in enumerate(keys) if key not in known}:
        known.update(zip(new, solve([*new.values()]), strict=True))
    return [known[key] for key in keys]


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


def maximum_alone(
    likelihood: Likelihood, fixed: np.ndarray, start: np.ndarray, *, known_finite: bool = False
) -> float:
    """The maximum with one set of directions held at zero, or under separation the supremum."""
    free = null_space(fixed) if len(fixed) else np.eye(len(start))
    return maximise(likelihood, free @ (start @ free), free, known_finite=known_finite).value
