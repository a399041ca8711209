"""p-values adjusted for how many were looked at."""

import numpy as np

from twinfer.stats.tails import benjamini_hochberg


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
