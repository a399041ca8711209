"""What the fits of all mixed models share: their tests, and the limits of their variances."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from twinfer.errors import UserError
from twinfer.regression.basis import NEGLIGIBLE
from twinfer.regression.families.gaussian.anova import hypotheses
from twinfer.regression.families.mixed.curvature import Batched, Minimum, jacobian
from twinfer.regression.families.mixed.grouping import Grouping, Varying
from twinfer.regression.fitted import TEST, Fitted, f_test
from twinfer.results import Results, as_facts

SINGULAR = 2e-3
"""An SD this small, beside the error in a group's mean, is 0."""


class MixedFit(Fitted):
    """Wald's tests with estimated degrees of freedom, and limits for the variances."""

    top: Minimum
    varying: Varying

    @abstractmethod
    def joint_freedom(self, units: np.ndarray) -> float:
        """The denominator's, in a test of several directions whose estimates are uncorrelated."""

    def facts(self) -> Results:
        return Results(facts=as_facts(self.varying))

    def test(self, rows: np.ndarray) -> dict[str, float]:
        return self._f_test(self.directions(rows))

    def _f_test(self, directions: np.ndarray) -> dict[str, float]:
        if not directions.any():
            return dict.fromkeys(TEST, np.nan) | {"df": 0}
        axes, errors, _ = np.linalg.svd(directions @ self.root, full_matrices=False)
        kept = errors > 1e-12 * errors[0]
        own = (axes[:, kept] / errors[kept]).T @ directions
        statistic, df = np.mean(np.square(own @ self.point)), len(own)
        error = self.joint_freedom(own / np.linalg.norm(own, axis=1, keepdims=True))
        return f_test(float(statistic), df, error)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The hypotheses are those of least squares, as in lmerTest."""
        basis, design = self.basis, self.basis.design
        coefficients = self.estimates(np.eye(design.width), exist=basis.kept)
        coefficients.insert(0, "term", design.names)
        rows = []
        for kind, term, own, _ in hypotheses(basis):
            # Satterthwaite's df depend a little on how a hypothesis is written. These are SAS's.
            weights = own @ basis.coordinates[:, design.columns[term]]
            if kind == 1 and len(own) == weights.shape[1]:
                turn, triangle = np.linalg.qr(weights)
                weights = turn * triangle.diagonal()
            own = np.linalg.pinv(weights, NEGLIGIBLE) @ own
            rows.append({"type": kind, "term": term.name} | self._f_test(own))
        return {
            "coefficients": coefficients,
            "anova": pd.DataFrame(rows, columns=["type", "term", *TEST]),
        }

    def with_errors(self, function: Batched) -> tuple[np.ndarray, np.ndarray]:
        """Its values at the estimates, and their standard errors by the delta method."""
        spread = jacobian(function, self.top.point).T @ self.top.root
        return function(self.top.point[None])[0], np.linalg.norm(spread, axis=1)

    def limits(self, variances: Batched, offset: float = 0) -> np.ndarray:
        """Rows of estimates, lower and upper limits. One that is estimated as 0 has no limits.

        A variance plus its offset, the error in a group's mean, is a mean square in a balanced
        design. So that sum is taken to be chi-square, on Satterthwaite's df.
        """
        (values, errors), tail = self.with_errors(variances), (1 - self.confidence) / 2
        zero, total = values < SINGULAR**2 * offset, values + offset
        df = 2 * np.square(total / np.where(zero | (errors == 0), np.nan, errors))
        ends = total * df / special.chdtri(df, np.array([[tail], [1 - tail]])) - offset
        return np.c_[np.where(zero, 0, values), *ends.clip(0)]

    def summary(self, **own: float) -> pd.DataFrame:
        """The table `fit`."""
        df = self.basis.rank - self.basis.design.formula.intercept
        return pd.DataFrame([{"n": self.basis.n, "df": df, **own}])

    def require_separable(self, own: Grouping) -> None:
        """A variance between groups needs differences that the other terms do not fit."""
        if own.size <= self.basis.rank:
            effect, rows = own.values[:, 0], self.basis.expanded()
            fitted = np.square([np.bincount(own.codes, effect * x) for x in rows.T]).sum()
            if fitted > (1 - NEGLIGIBLE) * (effect @ effect):
                raise UserError(
                    f'The ordinary terms fit each level of "{own.name}" by itself, which leaves no '
                    "variation between levels to estimate. If it is in the formula twice, keep "
                    "one. If each treatment had only one level of it, they cannot be told apart.",
                    "formula",
                )


def interval_table(keys: Sequence[tuple[str, ...]], limits: np.ndarray) -> pd.DataFrame:
    """A key is a group, with any term."""
    table = pd.DataFrame(keys, columns=["group", "term"][: len(keys[0])])
    return table.join(pd.DataFrame(limits, columns=["estimate", "lower", "upper"]))
