"""Whether values rise or fall along others."""

import numpy as np
import pandas as pd

from twinfer.stats.student import two_sided_p

_MOST_RANKED = 20_000


def sampled_rows(n: int) -> np.ndarray | slice:
    """Enough to show any trend that matters. Every k-th row could follow a design's cycle."""
    if n <= _MOST_RANKED:
        return slice(None)
    return np.random.default_rng(0).choice(n, _MOST_RANKED, replace=False)


def trend(along: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """Spearman's correlation and its p; 0 and 1 for a constant. SciPy's is slow to import."""
    rows = sampled_rows(len(along))
    pairs = np.c_[along[rows], values[rows]]
    rho = np.nan_to_num(pd.DataFrame(pairs).corr("spearman").iloc[0, 1])
    df = len(pairs) - 2
    return float(rho), float(two_sided_p(rho * np.sqrt(df / max(1 - rho**2, 1e-30)), df))
