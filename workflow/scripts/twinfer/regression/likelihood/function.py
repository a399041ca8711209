"""A log likelihood as a sum of losses over counted rows, and its maximum.

statsmodels evaluates one point at a time. The sampler and the profile limits need thousands, and
separation needs a climb that stays finite where statsmodels' Newton steps overflow.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from twinfer.regression.likelihood.losses import Loss

_BLOCK_CELLS = 2**16
_POINTS_AT_ONCE = 128
_MOST_STEPS = 200
# Twice the gain that a Newton step must promise.
_SETTLED = 1e-10

Expansion = tuple[float, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Part:
    """`counts @ loss(rows @ point + offsets)`. In a likelihood, every loss rises with its row."""

    rows: np.ndarray
    counts: np.ndarray
    loss: Loss
    offsets: np.ndarray | None = None

    def __getitem__(self, chosen: np.ndarray | slice) -> "Part":
        offsets = None if self.offsets is None else self.offsets[chosen]
        return Part(self.rows[chosen], self.counts[chosen], self.loss, offsets)

    def blocks(self, width: int) -> Iterator["Part"]:
        """Pieces that fit in the processor's cache with this many values for each row."""
        step = max(_BLOCK_CELLS // max(width, 1), 256)
        return (self[at : at + step] for at in range(0, len(self.rows), step))

    def predictors(self, points: np.ndarray) -> np.ndarray:
        """For one point, or with a row for each of several."""
        moved = points @ self.rows.T
        return moved if self.offsets is None else moved + self.offsets

    def values(self, points: np.ndarray) -> np.ndarray:
        values = np.zeros(len(points))
        for at in range(0, len(points), _POINTS_AT_ONCE):
            some = slice(at, at + _POINTS_AT_ONCE)
            for block in self.blocks(_POINTS_AT_ONCE):
                values[some] += self.loss.value(block.predictors(points[some])) @ block.counts
        return values

    def slopes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, gradients = np.zeros(len(points)), np.zeros(points.shape)
        for block in self.blocks(len(points)):
            value, slope, _ = self.loss.derivatives(block.predictors(points))
            values += value @ block.counts
            gradients += (slope * block.counts) @ block.rows
        return values, gradients

    def expansion(self, point: np.ndarray) -> Expansion:
        total, gradient, information = 0.0, np.zeros(len(point)), np.zeros((len(point),) * 2)
        for block in self.blocks(len(point)):
            value, slope, curvature = self.loss.derivatives(block.predictors(point))
            total += value @ block.counts
            gradient += (slope * block.counts) @ block.rows
            # A matrix times its own transpose takes half the work of any other product.
            weighted = block.rows.T * np.sqrt(curvature * block.counts)
            information += weighted @ weighted.T
        return total, gradient, information

    def penalty(self, point: np.ndarray, whiten: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What Firth's adds to the gradient, and to the information as logistf counts it."""
        gradient, information = np.zeros(len(point)), np.zeros((len(point),) * 2)
        for block in self.blocks(len(point)):
            t = block.predictors(point)
            curvature = self.loss.derivatives(t)[2]
            leverage = np.square(block.rows @ whiten).sum(axis=1) * curvature * block.counts
            gradient += (leverage * self.loss.bend(t) / 2) @ block.rows
            information += (block.rows.T * leverage * curvature.clip(max=1)) @ block.rows
        return gradient, information

    def reach(self, step: np.ndarray) -> float:
        """The farthest that a step moves any predictor."""
        return np.abs(self.rows @ step).max()


@dataclass(frozen=True)
class Likelihood:
    """The first part holds the observations. Any others are short."""

    parts: tuple[Part, ...]

    @property
    def rows(self) -> np.ndarray:
        return np.vstack([part.rows for part in self.parts])

    def predictors(self, point: np.ndarray) -> np.ndarray:
        return np.concatenate([part.predictors(point) for part in self.parts])

    def where(self, kept: np.ndarray) -> Self:
        """With only these of `rows`."""
        masks = np.split(kept, np.cumsum([len(part.rows) for part in self.parts[:-1]]).astype(int))
        return replace(self, parts=tuple(map(Part.__getitem__, self.parts, masks)))

    def on(self, axes: np.ndarray) -> Self:
        """As a function of the coordinates along these columns."""
        return replace(self, parts=tuple(replace(p, rows=p.rows @ axes) for p in self.parts))

    @np.errstate(all="ignore")
    def values(self, points: np.ndarray) -> np.ndarray:
        """The log likelihood at each row of `points`."""
        return sum((part.values(points) for part in self.parts), np.zeros(len(points)))

    @np.errstate(all="ignore")
    def slopes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same, and its gradient."""
        return _added(part.slopes(points) for part in self.parts)

    @np.errstate(all="ignore")
    def expansion(self, point: np.ndarray) -> Expansion:
        """The log likelihood, its gradient and the information at one point."""
        return _added(part.expansion(point) for part in self.parts)


def _added(terms: Iterable[tuple[Any, ...]]) -> tuple[Any, ...]:
    return tuple(map(sum, zip(*terms, strict=True)))


class Firth(Likelihood):
    """Penalised by half the log determinant of the information, so the maximum is finite.

    References
    ----------
    Firth (1993), Biometrika 80, 27-38; Heinze and Schemper (2002), Stat. Med. 21, 2409-2419.
    """

    counted = 1
    """How many of the parts the penalty counts. A gap's would pull thresholds together."""

    def values(self, points: np.ndarray) -> np.ndarray:
        return self.slopes(points)[0]

    def slopes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, gradients, _ = zip(*map(self.expansion, points), strict=True)
        return np.array(values), np.array(gradients)

    @np.errstate(all="ignore")
    def expansion(self, point: np.ndarray) -> Expansion:
        parts = [part.expansion(point) for part in self.parts]
        value, gradient, information = _added(parts)
        try:
            root = np.linalg.cholesky(_added(parts[: self.counted])[2])
        except np.linalg.LinAlgError:
            return -np.inf, gradient, information
        slope, bend = self.parts[0].penalty(point, np.linalg.inv(root).T)
        return value + np.log(root.diagonal()).sum(), gradient + slope, information + bend


@dataclass(frozen=True)
class Maximum:
    point: np.ndarray
    value: float
    gradient: np.ndarray
    information: np.ndarray
    proven_finite: bool
    """Whether a Newton step proved that the likelihood has a maximum: there is no separation."""

    @cached_property
    def root(self) -> np.ndarray:
        """Of the covariance. Along its columns the likelihood is nearly a standard normal."""
        return np.linalg.inv(np.linalg.cholesky(self.information)).T


def maximise(
    likelihood: Likelihood,
    start: np.ndarray,
    free: np.ndarray | None = None,
    *,
    known_finite: bool = False,
) -> Maximum:
    """Climb by Newton's method with step halving, along the orthonormal columns of `free`.

    Under separation the value returned is the supremum, and the point means nothing.
    `known_finite` climbs on over the plateau that one far-out row makes.

    A Newton step that moves no row's predictor by 1 gives positive weights under which the rows
    sum to zero. By Stiemke's lemma no direction then separates the outcomes.
    """
    free = np.eye(len(start)) if free is None else free
    point, proven, observed = start, False, likelihood.parts[0]
    value, gradient, information = likelihood.expansion(point)
    if not (free.shape[1] and np.isfinite(value)):
        return Maximum(point, value, gradient, information, not free.shape[1])
    for _ in range(_MOST_STEPS):
        curvatures, axes = np.linalg.eigh(free.T @ information @ free)
        axes = free @ axes
        floor = max(1e-15 * curvatures[-1], 1e-100)
        step = axes @ (gradient @ axes / np.maximum(curvatures, floor))
        gain = step @ gradient
        reach = observed.reach(step)
        proven |= bool(reach < 0.5 and curvatures[0] > 1e5 * floor)
        if gain < _SETTLED and (reach < 1e-3 or not (known_finite or proven)):
            break
        if gain > 1 and reach > 30:
            # Where every fitted probability is near 0 or 1, the step is absurdly long.
            step *= min(1, (30 + 2 * np.abs(observed.predictors(point)).max()) / reach)
        least = value - 1e-12 * (1 + abs(value))
        while not (ahead := likelihood.expansion(point + step))[0] >= least and step.any():
            step /= 2
        point, (value, gradient, information) = point + step, ahead
    return Maximum(point, value, gradient, information, proven)
