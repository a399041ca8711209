"""A table's distinct rows."""

import numpy as np
import pandas as pd


def row_patterns(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's pattern, numbered in order of first appearance, and each pattern's first row."""
    pattern = np.zeros(len(frame), dtype=np.intp)
    for _, column in frame.items():
        codes, values = pd.factorize(column)
        pattern, distinct = pd.factorize(pattern * len(values) + codes)
        if len(distinct) == len(frame):
            break
    return pattern, np.flatnonzero(np.diff(np.maximum.accumulate(pattern), prepend=-1))
