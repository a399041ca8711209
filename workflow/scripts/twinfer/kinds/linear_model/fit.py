"""Least squares, in an orthonormal basis so that statsmodels sees a perfectly conditioned problem.

A *direction* is a linear function of the coefficients, written in that basis.
"""

from functools import cached_property

import numpy as np
from scipy import linalg
from statsmodels.regression.linear_model import OLS

from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.formula.aliasing import column_span
from twinfer.kinds.linear_model.compression import Compressed

NEGLIGIBLE = 1e-7
# Residuals this small beside the values that they come from are rounding error.
_ROUNDING = 1e-14


class Fit:
    """Aliased columns are left out, as in R."""

    def __init__(self, compressed: Compressed) -> None:
        self.compressed = compressed
        self.observations = compressed.observations
        self.design = self.observations.design
        columns, response = compressed.factor[:, :-1], compressed.factor[:, -1]
        span = column_span(columns, compressed.sizes[:-1])
        self.kept = span.kept
        self.rank = int(self.kept.sum())
        self.df = self.observations.n - self.rank
        self._refuse_if_degenerate()
        self.coordinates = span.basis.T @ columns
        self.inverse = linalg.solve_triangular(self.coordinates[:, self.kept], np.eye(self.rank))
        model = OLS(response, span.basis, hasconst=False)
        model.df_resid = self.df
        self.ols = model.fit(method="qr")
        self.effects: np.ndarray = self.ols.params
        self.sum_sq = 0.0 if np.sqrt(self.ols.ssr) <= self.rounding else float(self.ols.ssr)
        self.sigma = float(np.sqrt(self.sum_sq / self.df))

    def _refuse_if_degenerate(self) -> None:
        if not self.rank:
            raise UserError("Every term is 0 in every row. Check the formula.", "formula")
        if self.df < 1:
            raise UserError(
                f"The model has {count(self.design.width, 'coefficient')} for "
                f"{count(self.observations.n, 'row')}, which leaves nothing to estimate the error "
                "from. Remove terms, starting with interactions and any column that names rows.",
                "formula",
            )

    @cached_property
    def rounding(self) -> float:
        """The norm that rounding error alone could give the residuals."""
        sizes, slopes = self.compressed.sizes, np.abs(self.inverse @ self.effects)
        stored = np.finfo(float).eps * slopes @ sizes[:-1][self.kept]
        return float(_ROUNDING * (sizes[-1] + slopes @ self.norms[self.kept]) + stored)

    @cached_property
    def norms(self) -> np.ndarray:
        norms = np.linalg.norm(self.coordinates, axis=0)
        return np.where(norms > 0, norms, 1)

    @cached_property
    def aliases(self) -> np.ndarray:
        """Each aliased column as a combination of the kept ones, all centred and of unit length."""
        weights = self.inverse @ (self.coordinates / self.norms)[:, ~self.kept]
        weights *= self.norms[self.kept, None]
        return np.where(np.abs(weights) > NEGLIGIBLE, weights, 0)

    def _centred(self, rows: np.ndarray) -> np.ndarray:
        return rows - rows[:, :1] * self.compressed.centres

    def directions(self, rows: np.ndarray) -> np.ndarray:
        """Those of `rows @ coefficients`."""
        return self._centred(rows)[:, self.kept] @ self.inverse

    def offsets(self, rows: np.ndarray) -> np.ndarray:
        """What centring the response took from `rows @ coefficients`."""
        return rows[:, 0] * self.observations.centre

    def estimable(self, rows: np.ndarray) -> np.ndarray:
        """Which of `rows @ coefficients` do not depend on the choice of columns to leave out."""
        scaled = self._centred(rows) / self.norms
        kept, aliased = scaled[:, self.kept], scaled[:, ~self.kept]
        gap = np.abs(aliased - kept @ self.aliases)
        size = np.abs(kept) @ np.abs(self.aliases) + np.abs(aliased)
        rounding = _ROUNDING * np.abs(rows / self.norms).sum(axis=1, keepdims=True)
        return (gap <= NEGLIGIBLE * size + rounding).all(axis=1)

    @property
    def explained(self) -> float:
        """The model's sum of squares: about the mean, or about zero with no intercept, as in R."""
        return float(np.sum(self.effects[int(self.design.formula.intercept) :] ** 2))
