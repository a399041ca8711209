"""Least squares for many cross-product matrices at once, by the sweep operator.

References
----------
Goodnight (1979), The American Statistician 33, 149-158.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

# A pivot below this is zero. The columns must have sums of squares near 1.
TOLERANCE = 1e-11

_Pivots = int | np.ndarray
_Problems = slice | np.ndarray


@dataclass
class Sweeps:
    """Regressions of the last column on any of the others. The last axis counts the problems."""

    matrix: np.ndarray
    """Cross-products, (columns + 1, columns + 1, problems), swept in place."""
    swept: np.ndarray
    """Which columns each regression holds, (columns, problems)."""
    aliased: np.ndarray
    """Those that it was asked to hold, but that add nothing to the others."""

    @classmethod
    def of(cls, cross_products: np.ndarray, columns: np.ndarray) -> "Sweeps":
        """Fit the given columns. The cross-products are overwritten."""
        nothing = np.zeros((len(cross_products) - 1, cross_products.shape[2]), dtype=bool)
        fits = cls(cross_products, nothing, nothing)
        fits.hold(columns | nothing)
        return fits

    @property
    def residual(self) -> np.ndarray:
        """The residual sums of squares."""
        return self.matrix[-1, -1]

    @property
    def rank(self) -> np.ndarray:
        return _count(self.swept).astype(np.intp)

    @property
    def coefficients(self) -> np.ndarray:
        """Zero for a column that is not held."""
        return self.matrix[:-1, -1] * self.swept

    def inverse(self) -> np.ndarray:
        """A generalised inverse of the held columns' cross-products."""
        inverse = -self.matrix[:-1, :-1]
        return inverse if self.swept.all() else inverse * (self.swept & self.swept[:, None])

    def take(self, problems: np.ndarray) -> "Sweeps":
        """A copy of some of the problems, given by position."""
        return Sweeps(*(part.take(problems, axis=-1) for part in vars(self).values()))

    def hold(self, columns: np.ndarray) -> None:
        """Refit each problem on its own set of columns."""
        leaving, entering = self.swept & ~columns, columns & ~self.swept
        self.swept = self.swept & columns
        for pivot, problems, asked in _rounds(leaving):
            self._sweep(pivot, problems, asked, -1.0)
        for pivot, problems, asked in _rounds(entering):
            adds = asked & (self.matrix[pivot, pivot, problems] > TOLERANCE)
            self._sweep(pivot, problems, adds, 1.0)
            self.swept[pivot, problems] |= adds
        self.aliased = columns & ~self.swept
        for row in range(1, len(self.matrix)):
            self.matrix[:row, row] = self.matrix[row, :row]

    def without(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The residual sums of squares and ranks if the listed columns left every problem.

        An aliased column may take the place of one that leaves. No other part of the matrix counts.
        """
        if len(columns) == 1 and not self.aliased.any():
            column, held = columns[0], self.swept[columns[0]]
            variance = np.where(held, -self.matrix[column, column], np.inf)
            return self.residual + self.matrix[column, -1] ** 2 / variance, self.rank - held
        staying = self.aliased.copy()
        staying[columns] = False
        inside = np.union1d(columns, np.flatnonzero(staying.any(axis=1)))
        edge = np.append(inside, -1)
        part = Sweeps(self.matrix[np.ix_(edge, edge)], self.swept[inside], self.aliased[inside])
        outside = self.rank - part.rank
        part.hold((part.swept | part.aliased) & ~np.isin(inside, columns)[:, None])
        return part.residual, outside + part.rank

    def estimable(self, functionals: np.ndarray) -> np.ndarray:
        """Whether each problem determines each element of `functionals @ coefficients`."""
        estimable = np.ones((len(functionals), self.swept.shape[1]), dtype=bool)
        sizes = np.linalg.norm(functionals, axis=1, keepdims=True)
        for column in np.flatnonzero(self.aliased.any(axis=1)):
            null = self.matrix[:-1, column] * self.swept
            null[column] = -1
            moved = np.abs(functionals @ null) > 1e-7 * sizes * np.linalg.norm(null, axis=0)
            estimable &= ~(moved & self.aliased[column])
        return estimable

    def _sweep(self, pivot: _Pivots, problems: _Problems, asked: np.ndarray, sign: float) -> None:
        """Reads and writes only the lower triangle."""
        if not asked.any():
            return
        across = np.arange(len(self.matrix))
        across = across if isinstance(pivot, int) else across[:, None]
        line = np.maximum(across, pivot), np.minimum(across, pivot), problems
        column = self.matrix[line]
        diagonal = column[pivot, problems]
        reciprocal = np.divide(1, diagonal, out=np.zeros(len(asked)), where=asked)
        scaled = column * reciprocal
        # Row by row, the temporary stays in the processor's cache.
        for end, (row, factor) in enumerate(zip(self.matrix, column, strict=True), 1):
            row[:end] -= scaled[:end] * factor
        scaled *= sign
        scaled[pivot, problems] = -reciprocal
        if not asked.all():
            scaled += column * ~asked
        self.matrix[line] = scaled


def _count(mask: np.ndarray) -> np.ndarray:
    """Of at most 255 columns. Adding bytes is several times faster than casting them first."""
    return mask.view(np.uint8).sum(axis=0, dtype=np.uint8)


def _rounds(pending: np.ndarray) -> Iterator[tuple[_Pivots, _Problems, np.ndarray]]:
    """The sweeps to make: the pivots, an index of the problems, and which of them take part."""
    columns = np.flatnonzero(pending.any(axis=1))
    depth = int(_count(pending).max(initial=0))
    if len(columns) <= 2 * depth:
        for column in columns:
            yield int(column), slice(None), pending[column]
        return
    # A pivot of its own for each problem costs twice as much, but takes far fewer rounds.
    problems = np.arange(pending.shape[1])
    for _ in range(depth):
        pivots = pending.argmax(axis=0)
        yield pivots, problems, pending[pivots, problems]
        pending[pivots, problems] = False
