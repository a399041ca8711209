"""Numbering the groups that rows fall into."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def codes_of(frame: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Each row's combination of these columns, numbered from 0 in their order."""
    if not columns:
        return np.zeros(len(frame), dtype=int)
    return frame.groupby(list(columns), observed=True).ngroup().to_numpy()


def as_factor(column: pd.Series) -> pd.Categorical:
    """With a level for each value that it has, and numbers as text in their own order."""
    found = pd.Categorical(column).remove_unused_categories()
    return found.rename_categories(lambda own: own if isinstance(own, str) else f"{own:.12g}")


def distinct(*keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first place of each combination of the keys, in their order; and each place's number."""
    order = np.lexsort(keys[::-1])
    is_new = np.append(True, np.any([np.diff(key[order]) != 0 for key in keys], axis=0))
    return order[is_new], (np.cumsum(is_new) - 1)[np.argsort(order)]


def nested(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each inner group lies within one outer group."""
    parents = np.zeros(inner.max() + 1, outer.dtype)
    parents[inner] = outer
    return bool((parents[inner] == outer).all())
