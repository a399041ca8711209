"""The groups of a sample, and a group as its different values and how often each occurs."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.kinds.reference_interval.settings import EVERYONE, Settings
from twinfer.resampling.pools import pool, pool_starts

POOLED_ABOVE = 600


def members(data: Data, settings: Settings) -> dict[str, np.ndarray]:
    """The rows of everyone, and then of each combination of the levels of `partition_by`.

    Only routine results may hold several from one person, and then the first counts.
    """
    first = np.arange(len(data.frame))
    if data.person is not None:
        first = first[~pd.Index(data.person).duplicated()]
    rows = {EVERYONE: first}
    if by := settings.partition_by:
        for levels, own in data.frame[by].iloc[first].set_axis(first).groupby(by, observed=True):
            name = ", ".join(map(str, levels))
            while name in rows:
                name += " (level)"
            rows[name] = own.index.to_numpy()
    return rows


@dataclass(frozen=True)
class Tally:
    values: np.ndarray
    """In rising order. −∞ stands for those below a detection limit."""
    sizes: np.ndarray

    @classmethod
    def of(cls, ordered: np.ndarray) -> "Tally":
        starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
        return cls(ordered[starts], np.diff(starts, append=len(ordered)))

    @classmethod
    def to_resample(cls, ordered: np.ndarray, fine_near: Iterable[float]) -> "Tally":
        """The sample itself, or where it has many different values, narrow pools of them."""
        exact = cls.of(ordered)
        if len(exact.values) <= POOLED_ABOVE:
            return exact
        return cls(*pool(ordered, pool_starts(ordered, fine_near)))

    @property
    def n(self) -> int:
        return int(self.sizes.sum())

    @property
    def median(self) -> float:
        """The lower of the two middle values."""
        return float(self.values[np.searchsorted(self.sizes.cumsum(), self.n / 2)])

    @property
    def counts(self) -> np.ndarray:
        """The sample as a batch of one resample."""
        return self.sizes[None].astype(float)
