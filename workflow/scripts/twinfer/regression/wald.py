"""A family's fit under another covariance, from which Wald's limits and tests all follow."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from twinfer.formula.terms import INTERCEPT
from twinfer.regression.families.gaussian.anova import hypotheses
from twinfer.regression.fitted import TEST, Fitted
from twinfer.regression.likelihood.fit import LikelihoodFit


class Wald(Fitted):
    def __init__(self, inner: Fitted) -> None:
        self.inner, self.basis, self.confidence = inner, inner.basis, inner.confidence
        self.point, self.centre, self.sigma = inner.point, inner.centre, inner.sigma
        self.penalised, self.latent_sd = inner.penalised, inner.latent_sd
        self.plain: Fitted = inner.plain if isinstance(inner, Wald) else inner
        """The family's own fit on this basis."""
        self.described = self.plain
        """The fit whose tables stand where they hold no test, such as the measures of fit."""

    @property
    def facts(self) -> dict[str, Any]:
        return self.inner.facts if isinstance(self.inner, Wald) else {}

    @property
    def observed(self) -> pd.DataFrame:
        return self.described.basis.frame

    def estimates(self, rows: np.ndarray, exist: np.ndarray | None = None) -> pd.DataFrame:
        exist = self.plain.estimates(rows, exist)["estimate"].notna().to_numpy()
        return super().estimates(rows, exist)

    def overall(self) -> dict[str, float]:
        """The test of all the terms together."""
        return self.joint(self.padded(self.basis.lost_without(self.basis.design.formula.terms)))

    def _tests(self, types: set[int]) -> Iterator[dict[str, object]]:
        """A term is estimated as the model would estimate it without the terms to be ignored.

        car weighs those by the robust covariance, whose own errors then make false findings.
        """
        for kind, term, own, ignored in hypotheses(self.basis):
            if kind in types:
                tested, others = self.padded(own), self.padded(ignored)
                if len(tested) and len(others):
                    shares = tested @ self.plain.root @ np.linalg.pinv(others @ self.plain.root)
                    tested = np.linalg.qr((tested - shares @ others).T)[0].T
                yield {"type": kind, "term": term.name, **self.joint(tested)}

    def reported(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The terms that are not aliased, their directions and their estimates."""
        names, directions = self.basis.names, self.padded(self.basis.functionals)
        if isinstance(self.plain, LikelihoodFit):
            model = self.plain.model
            names, directions = model.names, model.reported(self.basis.functionals)
        centres = [self.centre * (name == INTERCEPT) for name in names]
        return names, directions, directions @ self.point + centres

    def coefficients(self) -> pd.DataFrame:
        """Indexed by term."""
        names, directions, values = self.reported()
        return self.along(directions, values).set_axis(names)

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = self.described.tables()
        terms = pd.Index(tables["coefficients"]["term"])
        tests = self._tests(set(tables["anova"]["type"]))
        return tables | {
            "coefficients": self.coefficients().reindex(terms).reset_index(),
            "anova": pd.DataFrame(tests, columns=["type", "term", *TEST]),
            "overall": pd.DataFrame([self.overall()]).rename(columns={"df_residual": "df_test"}),
        }
