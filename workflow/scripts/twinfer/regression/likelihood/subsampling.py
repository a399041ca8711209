"""An unbiased estimate of a likelihood, at a cost that does not grow with the rows.

Metropolis-Hastings with a positive, unbiased estimate in place of the likelihood has exactly the
same posterior as its target (Andrieu and Roberts 2009, Annals of Statistics 37, 697-725).

The log likelihood is a quadratic plus a small remainder r for each row. If rows are drawn by a
Poisson process with rates m, the product of 1 + r / m over the draws has the mean exp(Σ r). A bound
on the third derivative gives rates above |r|, so that the product is positive.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from twinfer.regression.likelihood.function import Likelihood, Part

# Of the estimate's logarithm. It costs the chains a few per cent of their moves.
_VARIANCE = 0.003
# A drawn row costs as much as this many rows taken in order.
_COST_OF_A_DRAW = 40
# With fewer rows, summing them all is as quick.
_MANY_ROWS = 500
_BLOCK_CELLS = 2**17


def subsampled(
    part: Part, centre: np.ndarray, root: np.ndarray | None, rng: np.random.Generator
) -> Callable[[np.ndarray, np.ndarray | float], np.ndarray]:
    """A function of points and multipliers: so many times the part's value, or its estimate.

    `centre` and the covariance's `root` say where the posterior is. They affect only the cost.
    With no `root`, every row is summed.
    """

    def exact(points: np.ndarray, times: np.ndarray | float) -> np.ndarray:
        return times * part.values(points)

    if root is None:
        return exact
    blocks = (block.rows @ root for block in part.blocks(len(root)))
    lengths = np.concatenate([np.linalg.norm(block, axis=1) for block in blocks])
    bounds = part.loss.cubic(part.predictors(centre)) * lengths**3
    # Rows that would be drawn often, as those of a rare or separated level would, are summed.
    radius = np.sqrt(len(centre) + 1)
    summed = part.counts * bounds * radius**3 * _COST_OF_A_DRAW > 1
    summed |= lengths * (radius + 5) > part.loss.reach
    if np.count_nonzero(~summed & (part.counts > 0)) < max(_MANY_ROWS, summed.sum()):
        return exact
    farthest = part.loss.reach / lengths[~summed].max()
    return _Estimator(part, summed, bounds, farthest, centre, root, rng).values


class _Estimator:
    def __init__(
        self,
        part: Part,
        summed: np.ndarray,
        bounds: np.ndarray,
        farthest: float,
        centre: np.ndarray,
        root: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._part, self._summed, self._bounds, self._rng = part, part[summed], bounds, rng
        self._centre, self._whiten, self._farthest = centre, np.linalg.inv(root).T, farthest
        drawn = replace(part, counts=part.counts * ~summed)
        self._value, self._gradient, self._information = Likelihood((drawn,)).expansion(centre)
        self._predictors = part.predictors(centre)
        self._ends = np.cumsum(drawn.counts * bounds)
        pilot = rng.standard_normal((2000, len(centre)))
        shares = self._drawn_remainders(pilot @ root.T) / np.linalg.norm(pilot, axis=1) ** 3
        self._mean_square = np.mean(np.square(shares))

    def values(self, points: np.ndarray, times: np.ndarray | float) -> np.ndarray:
        shifts, times = points - self._centre, np.broadcast_to(times, len(points))
        radii = np.linalg.norm(shifts @ self._whiten, axis=1)
        bounds = times * self._ends[-1] * radii**3
        rates = bounds * (1.2 + bounds * self._mean_square / _VARIANCE)
        values = self._value + shifts @ self._gradient + self._summed.values(points)
        values -= np.einsum("ij,ij->i", shifts @ self._information, shifts) / 2
        dear = ~(rates * _COST_OF_A_DRAW < len(self._ends)) | (radii > self._farthest)
        values[dear] = self._part.values(points[dear])
        values *= times
        draws = self._rng.poisson(np.where(dear, 0, rates))
        blocks = np.cumsum(draws) * points.shape[1] // _BLOCK_CELLS
        for block in np.split(np.arange(len(points)), np.flatnonzero(np.diff(blocks)) + 1):
            owners = np.repeat(block, draws[block])
            shares = self._drawn_remainders(shifts[owners]) * self._ends[-1] / rates[owners]
            values += np.bincount(owners, np.log1p(shares * times[owners]), len(points))
        return values

    def _drawn_remainders(self, shifts: np.ndarray) -> np.ndarray:
        """For each shift, draw a row in proportion to its bound, and give remainder / bound."""
        rows = np.searchsorted(self._ends, self._rng.random(len(shifts)) * self._ends[-1], "right")
        move, loss = np.einsum("ij,ij->i", self._part.rows[rows], shifts), self._part.loss
        value, slope, curvature = loss.derivatives(self._predictors[rows])
        quadratic = value + move * (slope - curvature * move / 2)
        return (loss.value(self._predictors[rows] + move) - quadratic) / self._bounds[rows]
