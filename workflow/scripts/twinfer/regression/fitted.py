"""What a family's fit tells the rest of the engine: a point, its covariance, and tests."""

import math
from abc import ABC, abstractmethod
from dataclasses import fields, is_dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy import linalg, special

from twinfer.estimates import NUMBERS
from twinfer.regression.basis import Basis
from twinfer.stats.student import critical_value, two_sided_p
from twinfer.stats.tails import chi_square_test, f_log10_p, t_log10_p

TEST = ("statistic", "df", "df_residual", "p_value", "log10_p_value")


class Scores(NamedTuple):
    """A log likelihood's terms: each has a row, a slope, a curvature and an observation."""

    rows: np.ndarray
    slopes: np.ndarray
    weights: np.ndarray
    owners: np.ndarray | slice = slice(None)


class Fitted(ABC):
    """The point is on the basis. Any further parameters, such as thresholds, follow its rank."""

    basis: Basis
    confidence: float
    point: np.ndarray
    root: np.ndarray
    """The point's covariance is `root @ root.T`."""
    df = math.inf
    sigma = math.nan
    """The residual SD, where the family has one."""
    centre = 0.0
    """What was taken from the outcome before the fit."""
    penalised = False
    """Whether the point is Firth's, because the likelihood has no maximum."""
    latent_sd = 0.0
    """That of a random intercept, over which a population's risk is averaged."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """At least `coefficients` and `anova`."""

    def directions(self, rows: np.ndarray) -> np.ndarray:
        return self.padded(self.basis.directions(rows))

    def padded(self, directions: np.ndarray) -> np.ndarray:
        """From directions on the basis, with zeros for the further parameters."""
        return np.pad(directions, [(0, 0), (0, len(self.point) - self.basis.rank)])

    @property
    def observed(self) -> pd.DataFrame:
        """The rows that are counted, which leaves out any with an imputed outcome."""
        return self.basis.frame

    @property
    def population(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The rows that a prediction is averaged over, and how often each occurs."""
        return self.basis.patterns, self.basis.counts

    def finite(self, directions: np.ndarray) -> np.ndarray:
        """Which have a finite estimate without Firth's penalty."""
        return np.full(len(directions), not self.penalised)

    @property
    def unpenalised(self) -> "Fitted":
        """The fit by maximum likelihood, which holds for the directions that are `finite`."""
        return self

    def errors(self, units: np.ndarray) -> np.ndarray:
        """The standard errors of directions of unit length, and NaN where there is none."""
        return np.linalg.norm(units @ self.root, axis=1)

    def freedom(self, units: np.ndarray) -> float | np.ndarray:
        """Their degrees of freedom, which in some models differ from one estimate to another."""
        return self.df

    def estimates(self, rows: np.ndarray, exist: np.ndarray | None = None) -> pd.DataFrame:
        """`rows @ coefficients` with Wald's limits and tests; empty where not estimable."""
        exist = self.basis.estimable(rows) if exist is None else exist
        directions = self.directions(rows)
        values = directions @ self.point + rows[:, 0] * self.centre
        return self.along(directions, np.where(exist, values, np.nan))

    def along(self, directions: np.ndarray, values: np.ndarray) -> pd.DataFrame:
        """Wald's limits and tests for values that vary as these directions do."""
        lengths = np.linalg.norm(directions, axis=1)
        lengths[lengths == 0] = np.nan
        units = directions / lengths[:, None]
        return wald(values, self.errors(units) * lengths, self.freedom(units), self.confidence)

    def leading(self, rows: np.ndarray) -> pd.DataFrame:
        """The same by the family's best method, for the few that the report leads with."""
        return self.estimates(rows)

    def correlation(self, rows: np.ndarray) -> np.ndarray:
        spread = self.directions(rows) @ self.root
        spread /= np.linalg.norm(spread, axis=1, keepdims=True)
        return spread @ spread.T

    def spanned(self, rows: np.ndarray) -> np.ndarray:
        """Orthonormal directions for these rows, of which some may follow from the others."""
        directions = self.directions(rows)
        lengths = np.linalg.norm(directions, axis=1).clip(1e-300)
        return linalg.orth(directions.T / lengths, rcond=1e-9).T

    def test(self, rows: np.ndarray) -> dict[str, float]:
        """That all of `rows @ coefficients` are zero: Wald's F, or chi-square if no `df`."""
        return self.joint(self.spanned(rows))

    def joint(self, units: np.ndarray) -> dict[str, float]:
        """The same for orthonormal directions."""
        size, lengths = len(units), np.linalg.svd(units @ self.root, compute_uv=False)
        if not size or np.isnan(self.errors(units)).any() or lengths[-1] <= 1e-6 * lengths[0]:
            return dict.fromkeys(TEST, math.nan) | {"df": size}
        f, df = self.squares(units)
        if math.isinf(df):
            return chi_square(f * size, size) | {"df_residual": math.nan}
        return f_test(f, size, df)

    def squares(self, units: np.ndarray) -> tuple[float, float]:
        """Their F, and its denominator's degrees of freedom."""
        values, spread = units @ self.point, units @ self.root
        f = values @ np.linalg.solve(spread @ spread.T, values) / len(units)
        return f, float(np.min(self.freedom(units)))


class Family(Protocol):
    """An outcome, and how it depends on a linear predictor."""

    def fit(self, basis: Basis, confidence: float, *, brief: bool = False) -> Fitted:
        """A `brief` fit is asked only for estimates and a `test`, and for no `tables`."""


def subset(family: Any, keep: np.ndarray) -> Any:
    """The family for some of its rows: whatever has an entry for each row is cut to those."""
    if hasattr(family, "subset"):
        return family.subset(keep)
    if is_dataclass(family) and not isinstance(family, type):
        parts = {f.name: subset(getattr(family, f.name), keep) for f in fields(family) if f.init}
        return replace(family, **parts)
    return family[keep] if getattr(family, "shape", ())[:1] == keep.shape else family


def root_of(covariance: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh(covariance)
    return axes * np.sqrt(variances.clip(0))


def chi_square(statistic: float, df: int) -> dict[str, float]:
    test = chi_square_test(np.array([statistic]).clip(0), np.array([df]))
    return {name: values[0] for name, values in test.items()}


def f_test(statistic: float, df: int, df_residual: float) -> dict[str, float]:
    p, log10_p = special.fdtrc(df, df_residual, statistic), f_log10_p(statistic, df, df_residual)
    return dict(zip(TEST, (statistic, df, df_residual, p, log10_p[0]), strict=True))


def wald(
    values: np.ndarray, errors: np.ndarray, df: float | np.ndarray, confidence: float
) -> pd.DataFrame:
    """Limits and tests by Student's t, or by the normal where `df` is infinite."""
    errors = np.where(np.isnan(values), np.nan, errors)
    reach, statistic = critical_value(confidence, df) * errors, values / errors
    freedom = np.where(np.isnan(statistic) | np.isinf(df), np.nan, df)
    p = two_sided_p(statistic, df)
    columns = values, errors, values - reach, values + reach, statistic, freedom, p
    return pd.DataFrame(np.c_[*columns, t_log10_p(statistic, df)], columns=NUMBERS)
