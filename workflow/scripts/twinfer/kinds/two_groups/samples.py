"""The two groups as arrays, on the scale analysed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.kinds.two_groups.settings import Settings


@dataclass(frozen=True)
class Samples:
    """Each list has the reference first. With `paired`, the two arrays are aligned pair by pair."""

    levels: list[str]
    groups: list[np.ndarray]
    lines: list[np.ndarray]
    paired: bool

    @property
    def differences(self) -> np.ndarray:
        return self.groups[1] - self.groups[0]

    @property
    def independent(self) -> list[np.ndarray]:
        """The samples that each have a mean and an SD: the groups, or the paired differences."""
        return [self.differences] if self.paired else self.groups


def is_constant(values: np.ndarray) -> bool:
    return bool(np.ptp(values) <= 8 * np.finfo(float).eps * np.abs(values).max())


def is_binary(data: Data, settings: Settings) -> bool:
    return data.frame[settings.outcome].dtype != float


def group_rows(data: Data, settings: Settings) -> list[np.ndarray]:
    """The positions of the reference's rows and the other's, for pairs in the same order."""
    codes = data.frame[settings.group].cat.codes.to_numpy()
    groups = [np.flatnonzero(codes == code) for code in (0, 1)]
    return [*_partners(data, data.frame[settings.pair_by], *groups)] if settings.pair_by else groups


def split(data: Data, settings: Settings) -> Samples:
    frame, sides = data.frame, group_rows(data, settings)
    values, lines = frame[settings.outcome].to_numpy(), frame.index.to_numpy()
    values = np.log(values) if settings.on_ratio_scale else values
    levels, paired = frame[settings.group].cat.categories.tolist(), settings.pair_by is not None
    return Samples(levels, [values[at] for at in sides], [lines[at] for at in sides], paired)


def _partners(data: Data, pairs: pd.Series, *groups: np.ndarray) -> np.ndarray:
    """The rows of each complete pair, as one array per group."""
    codes = pairs.cat.codes.to_numpy()
    row_of_pair = np.full((2, len(pairs.cat.categories)), -1)
    for side, rows in enumerate(groups):
        row_of_pair[side, codes[rows]] = rows
        if len(displaced := rows[row_of_pair[side, codes[rows]] != rows]):
            first = displaced[0]
            places = map(data.place, (first, row_of_pair[side, codes[first]]))
            raise UserError(
                f'"{pairs.iloc[first]}" in column "{pairs.name}" has two rows in the same group '
                f"({'; '.join(places)}). A pair is one row of each group: correct the file, "
                "average repeated measurements, or choose with `where`.",
                "pair_by",
            )
    return row_of_pair[:, (row_of_pair >= 0).all(axis=0)]
