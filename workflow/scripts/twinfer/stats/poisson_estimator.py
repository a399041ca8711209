"""An unbiased estimate of a logistic likelihood, at a cost that does not grow with the rows.

Metropolis-Hastings with a positive, unbiased estimate in place of the likelihood has exactly the
same posterior as its target (Andrieu and Roberts 2009, Annals of Statistics 37, 697-725).

The log likelihood is a quadratic plus a small remainder r for each row. If rows are drawn by a
Poisson process with rates m, the product of 1 + r / m over the draws has the mean exp(Σ r). A bound
on the third derivative gives rates above |r|, so that the product is positive.
"""

from collections.abc import Callable

import numpy as np

from twinfer.stats.logistic import Likelihood, log_sigmoid

# The largest third derivative of the log sigmoid, over 3!.
_CUBIC = 1 / (36 * np.sqrt(3))
# Of the estimate's logarithm. It costs the chains a few per cent of their moves.
_VARIANCE = 0.003
# A drawn row costs as much as this many rows taken in order.
_COST_OF_A_DRAW = 40
# With fewer rows, summing them all is as quick.
_MANY_ROWS = 500
_BLOCK_CELLS = 2**17


def cheapest_log_likelihood(
    likelihood: Likelihood, centre: np.ndarray, covariance: np.ndarray, rng: np.random.Generator
) -> Callable[[np.ndarray], np.ndarray]:
    """The log likelihood at each row of an array, or the log of an unbiased estimate.

    `centre` and `covariance` say where the posterior is. They affect only the cost.
    """
    root = np.linalg.cholesky(covariance)
    bounds = _CUBIC * likelihood.squared_lengths(root) ** 1.5
    # Rows that would be drawn often, as those of a rare or separated level would, are summed.
    typical_cube = (len(centre) + 1) ** 1.5
    summed = likelihood.counts * bounds * typical_cube * _COST_OF_A_DRAW > 1
    if np.count_nonzero(~summed) < max(_MANY_ROWS, summed.sum()):
        return likelihood.values
    return _Estimator(likelihood, summed, bounds, centre, root, rng).values


class _Estimator:
    def __init__(
        self,
        likelihood: Likelihood,
        summed: np.ndarray,
        bounds: np.ndarray,
        centre: np.ndarray,
        root: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._likelihood, self._bounds, self._centre, self._rng = likelihood, bounds, centre, rng
        self._summed = Likelihood(likelihood.rows[summed], likelihood.counts[summed])
        drawn = Likelihood(likelihood.rows, likelihood.counts * ~summed)
        self._value, self._gradient, self._information = drawn.expansion(centre)
        self._whiten = np.linalg.inv(root).T
        self._log_odds = likelihood.rows @ centre
        self._ends = np.cumsum(drawn.counts * bounds)
        pilot = rng.standard_normal((2000, len(centre))) @ root.T
        self._mean_square = np.mean(np.square(self._drawn_remainders(pilot) / self._cubes(pilot)))

    def values(self, points: np.ndarray) -> np.ndarray:
        shifts = points - self._centre
        bounds = self._ends[-1] * self._cubes(shifts)
        rates = bounds * (1.2 + bounds * self._mean_square / _VARIANCE)
        values = self._value + shifts @ self._gradient + self._summed.values(points)
        values -= np.einsum("ij,ij->i", shifts @ self._information, shifts) / 2
        dear = ~(rates * _COST_OF_A_DRAW < len(self._ends))
        values[dear] = self._likelihood.values(points[dear])
        draws = self._rng.poisson(np.where(dear, 0, rates))
        blocks = np.cumsum(draws) * points.shape[1] // _BLOCK_CELLS
        for block in np.split(np.arange(len(points)), np.flatnonzero(np.diff(blocks)) + 1):
            owners = np.repeat(block, draws[block])
            shares = self._drawn_remainders(shifts[owners]) * self._ends[-1] / rates[owners]
            values += np.bincount(owners, np.log1p(shares), len(points))
        return values

    def _cubes(self, shifts: np.ndarray) -> np.ndarray:
        whitened = shifts @ self._whiten
        squares = np.einsum("ij,ij->i", whitened, whitened)
        return squares * np.sqrt(squares)

    def _drawn_remainders(self, shifts: np.ndarray) -> np.ndarray:
        """For each shift, draw a row in proportion to its bound, and give remainder / bound."""
        rows = np.searchsorted(self._ends, self._rng.random(len(shifts)) * self._ends[-1], "right")
        move = np.einsum("ij,ij->i", self._likelihood.rows[rows], shifts)
        before = log_sigmoid(self._log_odds[rows])
        hit = np.exp(before)
        quadratic = before + (1 - hit) * move * (1 - hit * move / 2)
        remainder = log_sigmoid(self._log_odds[rows] + move) - quadratic
        return remainder / self._bounds[rows]
