"""p-values adjusted for how many were looked at."""

import numpy as np


def adjusted(p_values: np.ndarray, method: str | None) -> np.ndarray:
    """By `holm` or `fdr` (Benjamini and Hochberg), as R's `p.adjust`: a NaN does not count.

    They are written out because importing statsmodels' takes longer than analysing a panel.
    """
    found, order = p_values.copy(), np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    ranked, remaining = p_values[order], np.arange(len(order), 0, -1)
    if method == "holm":
        found[order] = np.maximum.accumulate(ranked * remaining)
    elif method == "fdr":
        found[order] = np.minimum.accumulate(ranked[::-1] * len(order) / remaining)[::-1]
    return found.clip(max=1)
