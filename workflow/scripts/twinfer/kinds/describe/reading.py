"""The saved results, arranged as both the figures and the wording need them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer.formatting import count, number
from twinfer.kinds.describe.settings import Settings
from twinfer.present.levels import named
from twinfer.present.view import View


@dataclass(frozen=True)
class Described:
    """One column of the table. Its rows run by group, everyone first, and then by level."""

    name: str
    type: str
    rows: pd.DataFrame
    groups: int

    def by_group(self, statistic: str) -> np.ndarray:
        """An array by group and level. Numbers have one level."""
        return self.rows[statistic].to_numpy(dtype=float).reshape(self.groups, -1)

    @property
    def varies(self) -> bool:
        return len(self.rows) > self.groups or self.rows["sd"].iloc[0] > 0

    @property
    def thin(self) -> bool:
        """Whether so many levels share so few rows that chance alone gives a large difference."""
        counts = self.by_group("n")[1:]
        return counts.shape[1] > 5 and bool(counts.sum() < 10 * counts.size)

    @property
    def divides_groups(self) -> bool:
        """Whether two groups differ too completely to have a standardised difference."""
        if self.type == "factor":
            held = self.by_group("n")[1:] > 0
            held = held[held.any(axis=1)]
            return not self.thin and not (held @ held.T).all()
        constants = self.by_group("mean")[1:][self.by_group("sd")[1:] == 0]
        return len(set(constants)) > 1

    def levels(self, most: int, kept: int) -> tuple[list[str], np.ndarray]:
        """Names, and counts by group and level. Beyond `most`, all but `kept` levels are merged."""
        counts = self.by_group("n")
        names: Sequence[str] = self.rows["level"].tolist()[: counts.shape[1]]
        if len(names) <= most:
            return list(names), counts
        order = np.argsort(-counts[0], kind="stable")
        common, rare = np.sort(order[:kept]), order[kept:]
        merged = np.c_[counts[:, common], counts[:, rare].sum(axis=1)]
        return [*(names[index] for index in common), count(len(rare), "other")], merged


def described(view: View[Settings]) -> list[Described]:
    """The columns that have a place in the table, in order."""
    rows = dict(list(view.results["summary"].groupby("column", sort=False)))
    return [
        Described(column.column, column.type, rows[column.column], len(view.results["groups"]))
        for column in view.results["columns"].itertuples()
        if column.type in ("number", "binary", "factor")
    ]


def group_names(view: View[Settings]) -> list[str]:
    return [named(view, str(view.settings.group), level) for level in view.results.facts["levels"]]


def differences(view: View[Settings]) -> pd.Series:
    """By column: the difference between two groups, or its mean size over more pairs."""
    groups = len(view.results.facts["levels"])
    if groups < 2:
        return pd.Series(dtype=float)
    table, column = ("differences", "estimate") if groups == 2 else ("balance", "mean")
    return view.results[table].set_index("column")[column].astype(float)


def difference_text(value: float) -> str:
    return number(value, 0.1)
