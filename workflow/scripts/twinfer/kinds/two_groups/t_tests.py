"""Differences of means with Student's t. A positive difference means that `other` is higher."""

from dataclasses import dataclass

import numpy as np
from scipy import special


@dataclass(frozen=True)
class Difference:
    estimate: float
    std_error: float
    df: float

    def statistic(self, null: float = 0.0) -> float:
        return (self.estimate - null) / self.std_error

    def p_above(self, null: float) -> float:
        """The one-sided p for the claim that the true difference is above `null`."""
        return float(special.stdtr(self.df, -self.statistic(null)))

    def p_below(self, null: float) -> float:
        return float(special.stdtr(self.df, self.statistic(null)))

    @property
    def p_value(self) -> float:
        return 2 * min(self.p_above(0), self.p_below(0))

    def limits(self, level: float) -> tuple[float, float]:
        reach = float(special.stdtrit(self.df, (1 + level) / 2)) * self.std_error
        return self.estimate - reach, self.estimate + reach


def one_sample(values: np.ndarray) -> Difference:
    n = len(values)
    return Difference(float(values.mean()), float(values.std(ddof=1) / np.sqrt(n)), n - 1)


def _mean_difference(other: np.ndarray, reference: np.ndarray) -> float:
    # Shifting first keeps the digits that a large common offset would cancel.
    return float((other - reference[0]).mean() - (reference - reference[0]).mean())


def welch(other: np.ndarray, reference: np.ndarray) -> Difference:
    """Variances may differ. Welch (1947), Biometrika 34, 28-35."""
    sizes = np.array([len(other), len(reference)])
    parts = np.array([other.var(ddof=1), reference.var(ddof=1)]) / sizes
    df = 1 / ((parts / parts.sum()) ** 2 / (sizes - 1)).sum()
    return Difference(_mean_difference(other, reference), float(np.sqrt(parts.sum())), float(df))


def student(other: np.ndarray, reference: np.ndarray) -> Difference:
    """Variances are taken to be equal."""
    m, n = len(other), len(reference)
    pooled = (m * other.var() + n * reference.var()) / (m + n - 2)
    std_error = float(np.sqrt(pooled * (1 / m + 1 / n)))
    return Difference(_mean_difference(other, reference), std_error, m + n - 2)
