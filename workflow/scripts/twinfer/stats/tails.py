"""P-values as logarithms, so that none is too small to hold. SciPy's `logsf` underflows too."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

_TERMS = np.arange(1, 100)


def chi_square_log10_p(statistic: float, df: float) -> float:
    """log₁₀ of the upper tail of chi-square, however far out."""
    p = special.chdtrc(df, statistic)
    if not p < 1e-290:
        return math.log10(p)
    # The asymptotic series of the incomplete gamma function (Abramowitz and Stegun 6.5.32).
    a, x = df / 2, statistic / 2
    series = 1 + np.cumprod((a - np.arange(1, 400)) / x).sum()
    return ((a - 1) * math.log(x) - x - math.lgamma(a) + math.log(series)) / math.log(10)


def chi_square_test(statistic: np.ndarray, df: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of a table of tests. One with no degrees of freedom is empty."""
    statistic = np.where(df > 0, statistic, np.nan)
    log10 = np.array([*map(chi_square_log10_p, statistic, df)], dtype=float)
    p = special.chdtrc(df, statistic)
    return {"statistic": statistic, "df": df, "p_value": p, "log10_p_value": log10}


def f_log10_p(statistic: ArrayLike, df: ArrayLike, df_error: ArrayLike) -> np.ndarray:
    """log₁₀ of the upper tail of F, however far out."""
    f, b, a = np.broadcast_arrays(
        np.atleast_1d(statistic), np.divide(df, 2), np.divide(df_error, 2)
    )
    p = special.fdtrc(2 * b, 2 * a, f)
    far = p < 1e-290
    logs = np.log(np.where(far, 1, p))
    a, b, odds = a[far], b[far], b[far] * f[far] / a[far]
    # The incomplete beta function's series (DLMF 8.17.9), whose terms fall fast this far out.
    ratios = (b[:, None] - _TERMS) / (a[:, None] + _TERMS) / odds[:, None]
    series = np.cumprod(ratios, axis=1).sum(axis=1)
    logs[far] = (b - 1) * np.log(odds) - (a + b - 1) * np.log1p(odds) + np.log1p(series)
    logs[far] -= np.log(a) + special.betaln(a, b)
    return logs / np.log(10)


def t_log10_p(statistic: np.ndarray, df: ArrayLike) -> np.ndarray:
    """log₁₀ of the two tails of Student's t, or of the normal where `df` is infinite."""
    if np.isinf(df).all():
        return (special.log_ndtr(-np.abs(statistic)) + math.log(2)) / math.log(10)
    return f_log10_p(statistic**2, 1, df)
