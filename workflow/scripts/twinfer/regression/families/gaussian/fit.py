"""A normal outcome: least squares by statsmodels, under the classical or the HC3 covariance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.regression.basis import NEGLIGIBLE, ROUNDING, Basis
from twinfer.regression.families.gaussian.anova import anova_table
from twinfer.regression.fitted import Fitted, Scores, root_of
from twinfer.stats.tails import f_log10_p

# Rows × coefficients². Beyond this, statsmodels' SVD of the rows takes as long as R's `lm`.
_MOST_WORK = 5e7
_MOST_REFINED = 1e6
# HC3 gives a variance of zero, but for rounding, where a group's values are all the same.
_LEAST_VARIANCE = 1e-12
_TEST = ["statistic", "p_value", "log10_p_value"]


@dataclass(frozen=True)
class Gaussian:
    outcome: np.ndarray
    robust: bool = False

    def fit(self, basis: Basis, confidence: float, *, brief: bool = False) -> "LeastSquares":
        return LeastSquares(self, basis, confidence, brief)

    def scores(self, fit: "LeastSquares") -> Scores:
        return Scores(fit.basis.expanded(), fit.residuals, np.ones(fit.basis.n))


class LeastSquares(Fitted):
    """With an intercept the outcome is centred, which keeps its digits when it lies far from 0."""

    def __init__(self, family: Gaussian, basis: Basis, confidence: float, brief: bool) -> None:
        self.family, self.basis, self.confidence = family, basis, confidence
        self.robust, self.df = family.robust, basis.n - basis.rank
        if self.df < 1:
            raise UserError(
                f"The model has {count(basis.design.width, 'coefficient')} for "
                f"{count(basis.n, 'row')}, which leaves nothing to estimate the error "
                "from. Remove terms, starting with interactions and any column that names rows.",
                "formula",
            )
        self.centre = float(family.outcome.mean()) * basis.design.formula.intercept
        self.response = family.outcome - self.centre
        self._on_rows = not brief and basis.n * basis.rank**2 <= _MOST_WORK
        if self._on_rows:
            self.ols = OLS(self.response, basis.expanded(), hasconst=False).fit()
        else:
            self.ols = self._reduced().fit()
        self.point = self.ols.params
        self.sum_sq = 0.0 if np.sqrt(self.ols.ssr) <= self._rounding else float(self.ols.ssr)
        self.sigma = float(np.sqrt(self.sum_sq / self.df))
        self.root = self.hc3_root if self.robust else self.sigma * np.eye(basis.rank)

    def _reduced(self) -> OLS:
        """A short problem with the same estimates, sums of squares and degrees of freedom."""
        basis = self.basis
        point = basis.project(self.response)
        residuals = self.response - basis.predict(point)
        point += basis.project(residuals)
        rest = np.linalg.norm(self.response - basis.predict(point))
        model = OLS(np.append(point, rest), np.eye(basis.rank + 1, basis.rank), hasconst=False)
        model.df_resid = self.df
        return model

    @property
    def _rounding(self) -> float:
        """The norm that rounding error alone could give the residuals."""
        basis, slopes = self.basis, np.abs(self.basis.inverse @ self.point)
        size = np.linalg.norm(self.family.outcome) + slopes @ basis.norms[basis.kept]
        return float(ROUNDING * size + np.finfo(float).eps * slopes @ basis.sizes[basis.kept])

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.ols.resid if self._on_rows else self.response - self.basis.predict(self.point)

    @cached_property
    def leverage(self) -> np.ndarray:
        """Exactly 1 for a row that the model fits whatever its value."""
        if self._on_rows:
            hat = self.ols.get_influence().hat_matrix_diag
        else:
            hat = np.einsum("ij,ij->i", self.basis.rows, self.basis.rows)[self.basis.index]
        return np.where(hat > 1 - NEGLIGIBLE, 1, hat)

    @cached_property
    def hc3_root(self) -> np.ndarray:
        """MacKinnon and White (1985). A row of leverage 1 would make all of statsmodels' NaN."""
        alone, rows = self.leverage == 1, self.basis.rows
        if self._on_rows and not alone.any():
            covariance = self.ols.cov_HC3
        else:
            scaled = self.residuals / np.where(alone, np.inf, 1 - self.leverage)
            covariance = (rows.T * self.basis.totals(scaled**2)) @ rows
        return root_of(covariance)

    def errors(self, units: np.ndarray) -> np.ndarray:
        errors = super().errors(units)
        known = errors**2 > (_LEAST_VARIANCE * self.sigma**2 or np.inf)
        if self.robust:
            known &= (np.abs(units @ self._unreplicated.T) < NEGLIGIBLE).all(axis=1)
        return np.where(known, errors, np.nan)

    @cached_property
    def _unreplicated(self) -> np.ndarray:
        return self.basis.rows[self.basis.index[self.leverage == 1]]

    def estimates(self, rows: np.ndarray, exist: np.ndarray | None = None) -> pd.DataFrame:
        table = super().estimates(rows, exist)
        if not self.sigma:
            noise = self._rounding * np.linalg.norm(self.directions(rows), axis=1)
            table.loc[table["estimate"].abs() < noise, "estimate"] = 0
            table.loc[table["estimate"].notna(), "std_error"] = 0
        return table

    def f_test(self, tested: np.ndarray, ignored: np.ndarray | None = None) -> dict[str, float]:
        """F and p for orthonormal directions, given that those `ignored` are zero.

        Under HC3 the two sets are correlated. As in car's type 2 tests, the part of the first
        that the second predicts is taken out.
        """
        covariance = self.root @ self.root.T
        involved = np.vstack([tested, ignored]) if self.robust and ignored is not None else tested
        if not len(tested) or np.isnan(self.errors(involved)).any():
            return dict.fromkeys(_TEST, np.nan)
        if self.robust:
            joint = involved @ covariance @ involved.T
            if np.linalg.eigvalsh(joint)[0] < _LEAST_VARIANCE * self.sigma**2:
                return dict.fromkeys(_TEST, np.nan)
            own, rest = slice(len(tested)), slice(len(tested), None)
            predicted = np.linalg.solve(joint[rest, rest], joint[rest, own]).T
            tested = tested - predicted @ involved[rest]
        test = self.ols.f_test(tested, cov_p=covariance)
        [log10] = f_log10_p(test.fvalue, len(tested), self.df)
        return dict(zip(_TEST, map(float, (test.fvalue, test.pvalue, log10)), strict=True))

    def _correction(self, coefficients: np.ndarray) -> np.ndarray:
        """A step of refinement in extended precision wins back the digits that the basis cost."""
        basis = self.basis
        matrix = basis.design.matrix(basis.frame)[:, basis.kept].astype(np.longdouble)
        residuals = self.family.outcome - matrix @ coefficients
        products = residuals @ (matrix - basis.centres[basis.kept])
        return basis.functionals @ (products.astype(float) @ basis.inverse)

    def tables(self) -> dict[str, pd.DataFrame]:
        basis, design = self.basis, self.basis.design
        coefficients = self.estimates(np.eye(design.width), exist=basis.kept)
        if basis.n * basis.rank <= _MOST_REFINED:
            values = coefficients.loc[basis.kept, "estimate"].to_numpy()
            correction = self._correction(values) * (values != 0)
            coefficients.loc[basis.kept, ["estimate", "lower", "upper"]] += correction[:, None]
        coefficients.insert(0, "term", design.names)
        first = int(design.formula.intercept)
        # About the mean, or about zero with no intercept, as in R.
        total = np.sum(self.point[first:] ** 2) + self.sum_sq
        summary = {
            "n": basis.n,
            "r_squared": np.sum(self.point[first:] ** 2) / total,
            "adj_r_squared": 1 - self.sum_sq / total * (basis.n - first) / self.df,
            "sigma": self.sigma,
            "df": basis.rank - first,
            "df_residual": self.df,
            **self.f_test(np.eye(basis.rank)[first:]),
        }
        tables = {"coefficients": coefficients, "anova": anova_table(self)}
        return tables | {"fit": pd.DataFrame([summary])}
