"""The likelihood of a logistic model, and its maximum."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_BLOCK_CELLS = 2**16
_MOST_STEPS = 200
# Twice the gain that a Newton step must promise.
_SETTLED = 1e-10


def log_sigmoid(log_odds: np.ndarray) -> np.ndarray:
    """The log of the probability, exact in both tails. Much faster than SciPy's `log_expit`."""
    tail = np.abs(log_odds)
    np.log1p(np.exp(np.negative(tail, out=tail), out=tail), out=tail)
    return np.subtract(np.minimum(log_odds, 0), tail, out=tail)


@dataclass(frozen=True)
class Likelihood:
    """Binary outcomes, with each distinct pair of predictors and outcome held once."""

    rows: np.ndarray
    """Predictors, negated where the event did not occur: `rows @ point` is the log odds of what
    did occur."""
    counts: np.ndarray
    """How many observations each row stands for."""

    def _blocks(self, width: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        step = max(_BLOCK_CELLS // width, 256)
        for start in range(0, len(self.rows), step):
            yield self.rows[start : start + step], self.counts[start : start + step]

    @cached_property
    def _total(self) -> np.ndarray:
        return self.counts @ self.rows

    @cached_property
    def _unrepeated(self) -> bool:
        return bool((self.counts == 1).all())

    def values(self, points: np.ndarray) -> np.ndarray:
        """The log likelihood at each row of `points`."""
        # log sigmoid(t) = t/2 - |t|/2 - log(1 + exp(-|t|)), and the first part sums in advance.
        values = points @ self._total / 2
        for at in range(0, len(points), 128):
            some, sums = points[at : at + 128].T, values[at : at + 128]
            for rows, counts in self._blocks(128):
                work = rows @ some
                sums += counts @ np.copysign(work, -1.0, out=work) / 2
                np.exp(work, out=work)
                work += 1
                # No factor exceeds 2, so a block's product is finite and needs one logarithm.
                sums -= np.log(work.prod(axis=0)) if self._unrepeated else counts @ np.log(work)
        return values

    def squared_lengths(self, basis: np.ndarray) -> np.ndarray:
        """Of each row on this basis, where a unit step moves its log odds by at most its length."""
        blocks = (basis.T @ rows.T for rows, _ in self._blocks(len(basis)))
        return np.concatenate([np.einsum("ij,ij->j", block, block) for block in blocks])

    def slopes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood and its gradient at each row of `points`."""
        values, gradients = np.zeros(len(points)), np.zeros(points.shape)
        for rows, counts in self._blocks(len(points)):
            log_odds = points @ rows.T
            fitted = log_sigmoid(log_odds)
            values += fitted @ counts
            missed = np.exp(np.subtract(fitted, log_odds, out=fitted), out=fitted)
            gradients += (missed if self._unrepeated else missed * counts) @ rows
        return values, gradients

    def expansion(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log likelihood, its gradient and the information at one point."""
        value, gradient, information = 0.0, np.zeros(len(point)), np.zeros((len(point),) * 2)
        for rows, counts in self._blocks(len(point) or 1):
            log_odds = rows @ point
            fitted = log_sigmoid(log_odds)
            missed = np.exp(fitted - log_odds) * counts
            value += fitted @ counts
            gradient += missed @ rows
            # A matrix times its own transpose takes half the work of any other product.
            weighted = rows.T * np.sqrt(missed * np.exp(fitted))
            information += weighted @ weighted.T
        return value, gradient, information


@dataclass(frozen=True)
class Maximum:
    point: np.ndarray
    value: float
    gradient: np.ndarray
    information: np.ndarray
    proven_finite: bool
    """Whether a Newton step proved that the likelihood has a maximum: there is no separation."""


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

    A Newton step that moves no row's log odds by 1 gives positive weights under which the rows
    sum to zero. By Stiemke's lemma no direction then separates the outcomes.
    """
    free = np.eye(len(start)) if free is None else free
    point, proven = start, False
    value, gradient, information = likelihood.expansion(point)
    if not free.shape[1]:
        return Maximum(point, value, gradient, information, True)
    for _ in range(_MOST_STEPS):
        curvatures, axes = np.linalg.eigh(free.T @ information @ free)
        axes = free @ axes
        floor = max(1e-15 * curvatures[-1], 1e-100)
        step = axes @ (gradient @ axes / np.maximum(curvatures, floor))
        gain = step @ gradient
        reach = np.abs(likelihood.rows @ step).max()
        proven |= bool(reach < 0.5 and curvatures[0] > 1e5 * floor)
        if gain < _SETTLED and (reach < 1e-3 or not (known_finite or proven)):
            break
        # Where every fitted probability is near 0 or 1, the step is absurdly long.
        step *= min(1, (30 + 2 * np.abs(likelihood.rows @ point).max()) / reach) if gain > 1 else 1
        while (ahead := likelihood.expansion(point + step))[0] < value - 1e-12 * (1 - value):
            step /= 2
        point, (value, gradient, information) = point + step, ahead
    return Maximum(point, value, gradient, information, proven)
