"""The covariance V of a normal outcome's rows: from random effects, or between visits.

All that a fit or a posterior needs of V is log |V| and the form C'V⁻¹C, where the columns of C
are the predictors and the outcome. Subjects with the same pattern of rows share one inverse, so
the cost of a point does not grow with their number. statsmodels' MixedLM loops over subjects, has
no unstructured covariance, and takes crossed terms only as one dense group.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from twinfer.progress import Progress

MOST_SUMS = 2e7
"""How many sums of products by pattern are held, to spare each point a pass over the rows."""
_CELLS_AT_ONCE = 200_000

Roots = list[np.ndarray]
"""For each covariance matrix, a square root of it at each point."""


def cholesky(matrices: np.ndarray) -> np.ndarray:
    """NaN for any that rounding has left indefinite, as it may far out in a proposal's tail."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return matrices * np.nan
        return np.concatenate([cholesky(half) for half in np.array_split(matrices, 2)])


def log_determinant(factors: np.ndarray) -> np.ndarray:
    return 2 * np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)


def integrated(forms: np.ndarray) -> np.ndarray:
    """What these add to a deviance once the coefficients are integrated out."""
    factors = cholesky(forms)
    return log_determinant(factors[:, :-1, :-1]) + factors[:, -1, -1] ** 2


def triangles(entries: np.ndarray) -> np.ndarray:
    """A lower triangle from each row."""
    size = int(np.sqrt(2 * entries.shape[1]))
    found = np.zeros((len(entries), size, size))
    found[:, *np.tril_indices(size)] = entries
    return found


def in_batches(function: Callable[..., np.ndarray], cells: int, *arrays: np.ndarray) -> np.ndarray:
    """On as many rows of the arrays at once as the processor's cache holds, at `cells` for each."""
    step = max(_CELLS_AT_ONCE // cells, 1)
    advance, found = Progress(len(arrays[0]), f"{len(arrays[0]):,} values of the likelihood"), []
    for at in range(0, len(arrays[0]), step):
        found.append(function(*(own[at : at + step] for own in arrays)))
        advance(step)
    return np.concatenate(found)


class Covariance(ABC):
    """V is σ² times a matrix R. The parameters are unconstrained; C's outcome has unit variance."""

    start: np.ndarray
    bends: np.ndarray
    """Roughly, the deviance's second derivative in each parameter."""
    n: int
    width: int
    cells: int
    """How many numbers one point keeps in the processor's cache."""

    @abstractmethod
    def parts(self, points: np.ndarray) -> tuple[np.ndarray, Roots]:
        """σ, and the roots in units of it."""

    @abstractmethod
    def _summaries(self, *roots: np.ndarray) -> np.ndarray: ...

    def summaries(self, roots: Roots) -> np.ndarray:
        """A row for each point: log |R|, and then the entries of C'R⁻¹C."""
        return in_batches(self._summaries, self.cells, *roots)

    def forms(self, sigma: np.ndarray, summaries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log |V| and C'V⁻¹C."""
        forms = summaries[:, 1:] / np.square(sigma)[:, None]
        logs = summaries[:, 0] + 2 * self.n * np.log(sigma)
        return logs, forms.reshape(-1, self.width, self.width)
