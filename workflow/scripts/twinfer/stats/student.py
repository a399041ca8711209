"""Two-sided limits and tests by Student's t, which is the normal where `df` is infinite."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


def critical_value(confidence: float, df: ArrayLike = math.inf) -> Any:
    """How many standard errors a limit lies from its estimate: 1.96, for the normal at 95%."""
    return special.stdtrit(df, (1 + confidence) / 2)


def two_sided_p(statistic: ArrayLike, df: ArrayLike = math.inf) -> Any:
    return 2 * special.stdtr(df, -np.abs(statistic))


def wald(estimate: Any, error: Any, confidence: float, df: ArrayLike = math.inf) -> dict[str, Any]:
    """An estimate with its limits, as columns of a result table."""
    reach = critical_value(confidence, df) * error
    lower, upper = estimate - reach, estimate + reach
    return {"estimate": estimate, "std_error": error, "lower": lower, "upper": upper}


def satterthwaite(variances: np.ndarray, df: ArrayLike) -> Any:
    """The df of a sum of independent variances, along the first axis."""
    return 1 / ((variances / variances.sum(axis=0)) ** 2 / df).sum(axis=0)
