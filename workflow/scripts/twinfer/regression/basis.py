"""A design's rows on an orthonormal basis, where every fit is perfectly conditioned.

A *direction* is a linear function of the coefficients, written in that basis.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import linalg

from twinfer.errors import UserError
from twinfer.formula.aliasing import column_span, triangular_factor
from twinfer.formula.design import Coding, Design
from twinfer.formula.terms import Term

NEGLIGIBLE = 1e-7
# A result this small beside the values that it comes from is rounding error.
ROUNDING = 1e-14
_SAMPLED_ROWS = 20_000


class Basis:
    """Aliased columns are left out, as in R. Rows with the same predictors are held once."""

    def __init__(self, design: Design, frame: pd.DataFrame, coding: Coding = "treatment") -> None:
        self.design, self.frame, self.n = design, frame, len(frame)
        self.index, self.patterns = _patterns(frame, design.formula.predictors)
        self.counts = np.bincount(self.index)
        self.repeats = len(self.counts) < self.n
        matrix = design.matrix(self.patterns, coding)
        self.centres = np.append(0, self.counts @ matrix[:, 1:] / self.n) * design.formula.intercept
        matrix -= self.centres
        factor = triangular_factor(matrix * self.counts[:, None] ** 0.5 if self.repeats else matrix)
        # The columns' norms before centring, which set their rounding error.
        self.sizes = np.hypot(np.linalg.norm(factor, axis=0), np.sqrt(self.n) * self.centres)
        span = column_span(factor, self.sizes)
        self.kept, self.rank = span.kept, int(span.kept.sum())
        if not self.rank:
            raise UserError("Every term is 0 in every row. Check the formula.", "formula")
        self.coordinates = span.basis.T @ factor
        triangle = self.coordinates[:, self.kept]
        self.inverse = linalg.solve_triangular(triangle, np.eye(self.rank))
        # A solve keeps the span of nearly collinear columns, which the inverse would blur.
        kept = matrix if self.kept.all() else matrix[:, self.kept]
        self.rows = linalg.blas.dtrsm(1.0, triangle, kept, side=1, overwrite_b=True)

    @property
    def names(self) -> list[str]:
        """Of the coefficients that are not aliased."""
        return [name for name, kept in zip(self.design.names, self.kept, strict=True) if kept]

    @cached_property
    def functionals(self) -> np.ndarray:
        """The directions of those coefficients."""
        return self.directions(np.eye(self.design.width)[self.kept])

    def expanded(self) -> np.ndarray:
        """A row for each observation."""
        return self.rows.T.take(self.index, axis=1).T if self.repeats else self.rows

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Sums of one value per observation, by distinct row."""
        return np.bincount(self.index, values) if self.repeats else values

    def project(self, values: np.ndarray) -> np.ndarray:
        """The least-squares point of one value per observation."""
        return self.totals(values) @ self.rows

    def constant(self, value: float) -> np.ndarray:
        """The point whose predictor is nearest to this in every row."""
        return value * (self.counts @ self.rows)

    def predict(self, point: np.ndarray) -> np.ndarray:
        """The linear predictor of each observation."""
        return (self.rows @ point[: self.rank])[self.index]

    @cached_property
    def norms(self) -> np.ndarray:
        norms = np.linalg.norm(self.coordinates, axis=0)
        return np.where(norms > 0, norms, 1)

    @cached_property
    def _aliases(self) -> np.ndarray:
        """Each aliased column as a combination of the kept ones, all centred and of unit length."""
        weights = self.inverse @ (self.coordinates / self.norms)[:, ~self.kept]
        weights *= self.norms[self.kept, None]
        return np.where(np.abs(weights) > NEGLIGIBLE, weights, 0)

    def _centred(self, rows: np.ndarray) -> np.ndarray:
        return rows - rows[:, :1] * self.centres

    def directions(self, rows: np.ndarray) -> np.ndarray:
        """Those of `rows @ coefficients`."""
        return self._centred(rows)[:, self.kept] @ self.inverse

    def estimable(self, rows: np.ndarray) -> np.ndarray:
        """Which of `rows @ coefficients` do not depend on the choice of columns to leave out."""
        scaled = self._centred(rows) / self.norms
        kept, aliased = scaled[:, self.kept], scaled[:, ~self.kept]
        gap = np.abs(aliased - kept @ self._aliases)
        size = np.abs(kept) @ np.abs(self._aliases) + np.abs(aliased)
        rounding = ROUNDING * np.abs(rows / self.norms).sum(axis=1, keepdims=True)
        return (gap <= NEGLIGIBLE * size + rounding).all(axis=1)

    def lost_without(self, terms: Iterable[Term]) -> np.ndarray:
        """Orthonormal directions that the model could not fit without these terms."""
        dropped = np.zeros(self.design.width, dtype=bool)
        for term in terms:
            dropped[self.design.columns[term]] = True
        directions = (self.inverse * self.norms[self.kept, None])[dropped[self.kept]]
        # Aliased columns of the remaining terms take over part of what the dropped ones fitted.
        taken_over = self._aliases[np.ix_(dropped[self.kept], ~dropped[~self.kept])]
        if taken_over.any():
            directions = linalg.null_space(taken_over.T, rcond=NEGLIGIBLE).T @ directions
        return np.linalg.qr(directions.T)[0].T


def _patterns(frame: pd.DataFrame, columns: Sequence[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's pattern, numbered in order of first appearance, and each pattern's first row."""
    arrays = [frame[name].array for name in columns]
    if len(frame) > 5 * _SAMPLED_ROWS and any(own.dtype.kind == "f" for own in arrays):
        some = np.random.default_rng(0).choice(len(frame), _SAMPLED_ROWS, replace=False)
        repeats = _SAMPLED_ROWS - len(_patterns(frame.iloc[some], columns)[1])
        # A pair of equal rows is seen only if both are drawn. So few would not repay the search.
        if repeats < 2 * _SAMPLED_ROWS**2 / len(frame):
            return np.arange(len(frame)), frame
    index = np.zeros(len(frame), dtype=np.intp)
    for own in arrays:
        codes = own.codes if isinstance(own, pd.Categorical) else pd.factorize(np.asarray(own))[0]
        index, distinct = pd.factorize(index * (int(codes.max(initial=0)) + 1) + codes)
        if len(distinct) == len(frame):
            return index, frame
    return index, frame.take(np.flatnonzero(np.diff(np.maximum.accumulate(index), prepend=-1)))
