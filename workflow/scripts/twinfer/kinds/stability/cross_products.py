"""Weighted cross-products of one set of columns, for many sets of weights in one multiplication."""

from collections.abc import Callable

import numpy as np

from twinfer.resampling.totals import tiles


class CrossProducts:
    def __init__(self, columns: np.ndarray) -> None:
        """`columns` has the shape (columns, rows)."""
        self.columns = columns
        self._first, self._second = np.nonzero(np.tri(len(columns), dtype=bool))
        self._pair = np.empty((len(columns),) * 2, dtype=np.intp)
        pairs = np.arange(len(self._first))
        self._pair[self._first, self._second] = self._pair[self._second, self._first] = pairs
        self._latest_rows, self._latest = slice(0), np.empty(0)

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """From weights (problems, rows) to matrices (columns, columns, problems)."""
        return self.weighted_by(lambda some, rows: weights[some, rows], len(weights))

    def weighted_by(self, weights: Callable[[slice, slice], np.ndarray], count: int) -> np.ndarray:
        """The same, asking once for each tile of the weights of `count` problems."""
        sums = np.zeros((len(self._first), count))
        for some, rows in tiles((count, self.columns.shape[1]), len(sums)):
            sums[:, some] += self._products(rows) @ weights(some, rows).astype(float, copy=False).T
        return sums[self._pair]

    def quadratic_forms(self, matrices: np.ndarray) -> np.ndarray:
        """x'Mx as (rows, problems), for symmetric matrices M on the leading columns."""
        pairs = len(matrices) * (len(matrices) + 1) // 2
        first, second = self._first[:pairs], self._second[:pairs]
        packed = matrices[first, second] * np.where(first == second, 1.0, 2.0)[:, None]
        forms = np.empty((self.columns.shape[1], packed.shape[1]))
        for some, rows in tiles(forms.shape[::-1], pairs):
            forms[rows, some] = self._products(rows)[:pairs].T @ packed[:, some]
        return forms

    def _products(self, rows: slice) -> np.ndarray:
        """Only the latest are kept: making them again is as fast as reading them from memory."""
        if rows != self._latest_rows:
            some = self.columns[:, rows]
            self._latest_rows, self._latest = rows, np.empty((len(self._first), some.shape[1]))
            for index, start in enumerate(self._pair[:, 0]):
                out = self._latest[start : start + index + 1]
                np.multiply(some[: index + 1], some[index], out=out)
        return self._latest
