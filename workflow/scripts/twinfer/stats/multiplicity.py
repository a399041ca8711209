"""p-values adjusted for how many were looked at."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd


def adjusted(p_values: np.ndarray, method: str | None) -> np.ndarray:
    """By `holm` or `fdr`, as R's `p.adjust`: a NaN does not count.

    Holm's is written out because importing statsmodels' takes longer than analysing a panel.
    """
    if method == "fdr":
        return 10 ** benjamini_hochberg(np.log10(p_values.clip(1e-320)))
    found, order = p_values.copy(), np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    if method == "holm":
        found[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return found.clip(max=1)


def with_holm(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    return table.assign(p_adjusted=adjusted(table["p_value"].to_numpy(), "holm"))


def benjamini_hochberg(log10_p: np.ndarray) -> np.ndarray:
    """log₁₀ of the adjusted p-values. NaN stays NaN, and does not count as a test.

    The libraries' take the p-values themselves, which may have underflowed.
    """
    tests = int(np.isfinite(log10_p).sum())
    order = np.argsort(log10_p)[:tests]
    scaled = log10_p[order] + np.log10(tests / np.arange(1, tests + 1))
    adjusted = np.full(len(log10_p), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
