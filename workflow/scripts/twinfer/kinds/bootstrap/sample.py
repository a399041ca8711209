"""The values to resample, and how they were sampled."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from twinfer.kinds.bootstrap.settings import Settings
from twinfer.progress import Progress
from twinfer.resampling.engine import Units
from twinfer.stats import normality
from twinfer.stats.extremes import binary_unit

APPROXIMATED_ABOVE = 10_000
"""With more units than this, a resample need not visit each of them."""


@dataclass(frozen=True)
class Sample:
    values: np.ndarray
    """Of shape (columns, rows). Rows are in order of stratum, and so are units."""
    groups: list[np.ndarray]
    """The rows of the reference group and then of the other, or else all the rows."""
    units: Units
    lines: np.ndarray
    scale: float
    """What the outcome was divided by."""

    @property
    def signs(self) -> list[int]:
        """What each group's statistic is multiplied by in the estimate."""
        return [-1, 1][-len(self.groups) :]

    @cached_property
    def stratum_sizes(self) -> np.ndarray:
        return np.bincount(self.units.stratum)

    @cached_property
    def unit_of_row(self) -> np.ndarray:
        return self.units.by_row(np.arange(len(self.units)))

    @cached_property
    def looks_normal(self) -> bool:
        strata = self.by_stratum(self.values)
        columns = [np.sort(column) for stratum in strata for column in stratum if np.ptp(column)]
        misfit = [normality.anderson_darling(normality.unrounded(column)) for column in columns]
        return bool(np.mean(misfit) < normality.CRITICAL_VALUE)

    def units_in(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.unit_of_row[rows])))

    def by_unit(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Sum within each unit the values of these rows."""
        return np.bincount(self.unit_of_row[rows], values, len(self.units))

    def by_stratum(self, values: np.ndarray) -> list[np.ndarray]:
        """Split units' values along their last axis."""
        return np.split(values, np.cumsum(self.stratum_sizes)[:-1], axis=-1)

    def variance(self, influence: np.ndarray) -> float:
        """The unbiased variance of the sum of units' values."""
        sizes = self.stratum_sizes[self.units.stratum]
        return float(np.square(self.centred(influence)) @ (sizes / (sizes - 1)))

    def centred(self, influence: np.ndarray) -> np.ndarray:
        """Units' values as departures from their stratum's mean."""
        means = np.bincount(self.units.stratum, influence) / self.stratum_sizes
        return influence - means[self.units.stratum]


@dataclass(frozen=True)
class Replicates:
    """A statistic and its standard error, in the sample and in each resample."""

    estimate: float
    error: float
    estimates: np.ndarray
    errors: np.ndarray
    influence: np.ndarray
    """Each unit's first-order effect on the estimate."""
    acceleration: float
    by_group: list[float]
    approximated: bool


def joined(batches: Iterable[np.ndarray], resamples: int) -> np.ndarray:
    """Batches that have a column for each resample, side by side."""
    found, advance = [], Progress(resamples, f"{resamples:,} resamples")
    for batch in batches:
        found.append(batch)
        advance(batch.shape[1])
    return np.hstack(found)


def groups_are_strata(frame: pd.DataFrame, settings: Settings) -> bool:
    """Groups keep their sizes, unless a cluster, such as a patient seen twice, is in both."""
    if not settings.group or not settings.cluster:
        return bool(settings.group)
    return frame.groupby(settings.cluster, observed=True)[settings.group].nunique().max() == 1


def arrange(frame: pd.DataFrame, settings: Settings) -> Sample:
    keys = [settings.strata] if settings.strata else []
    if settings.group and groups_are_strata(frame, settings):
        keys.insert(0, settings.group)
    keys = list(dict.fromkeys(keys))
    frame = frame.sort_values(keys, kind="stable") if keys else frame
    strata = " within ".join(reversed(keys)) or None
    if len(keys) == 2:
        cells = frame[keys[1]].astype(str) + " within " + frame[keys[0]].astype(str)
        frame = frame.assign(**{str(strata): cells})
    columns = [settings.outcome, settings.second] if settings.second else [settings.outcome]
    side = frame[settings.group].cat.codes.to_numpy() if settings.group else np.zeros(len(frame))
    scales = [binary_unit(frame[column].to_numpy()) for column in columns]
    return Sample(
        values=(frame[columns].to_numpy() / scales).T.copy(),
        groups=[np.flatnonzero(side == code) for code in range(2 if settings.group else 1)],
        units=Units.of(frame, strata, settings.cluster),
        lines=frame.index.to_numpy(),
        scale=scales[0],
    )
