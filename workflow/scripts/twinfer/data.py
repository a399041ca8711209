"""The rows and columns that one analysis works on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from twinfer.results import Repeats


@dataclass(frozen=True)
class Data:
    """One row per observation, after `where`, `count` and dropping incomplete rows.

    Columns are named as the analysis's settings spell them. Each is float64, or a categorical
    of text whose first category is the reference and which has no unused category. The index is
    the row's line in the source file; it repeats after `count`, `stack` or a pattern of files.
    No column holds anyone's name or record number: such levels have become `#1`, `#2` and so on.
    """

    frame: pd.DataFrame
    source: str
    """The file as the config names it, for messages."""
    read: int
    filtered: int = 0
    """Rows removed by `where` or by a choice of levels."""
    missing: int = 0
    """Rows then removed for a missing value."""
    missing_by_column: dict[str, int] = field(default_factory=dict)
    """How many of those rows lack each column."""
    missing_by_level: dict[str, dict[str, tuple[int, int]]] = field(default_factory=dict)
    """For each level of each factor of a few levels: its rows so removed, and its rows before.
    It is empty if no row was removed."""
    people: int | None = None
    """How many people the rows belong to, if a column says so."""
    repeats: Repeats = field(default_factory=Repeats)
    declared: frozenset[str] = frozenset()
    """Factors whose order of levels the user gave."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """Optional columns left out of `frame`, each with the reason."""
    identifiers: dict[str, str] = field(default_factory=dict)
    """Those of them that are not unreadable, but hold a `date`, `text` or numeric `identifier`."""
    below_limit: dict[str, np.ndarray] = field(default_factory=dict)
    """For each `censored_number` column, the rows where `frame` holds 5 for a cell's `<5`."""
    substituted: dict[str, int] = field(default_factory=dict)
    """By column, how many of the rows rest on a value that the rule for detection limits gave."""
    locate: Callable[[int], str] | None = None
    copies: np.ndarray | None = None
    """Where there is a `count`: the rows of `frame` that only repeat the one before."""
    whole: "Data | None" = None
    """Where values are to be imputed: all the rows analysed, gaps and all."""
    person: np.ndarray | None = None
    """A code for whom each row belongs to, if a column says so and the analysis needs to know."""
    meets: list[np.ndarray] = field(default_factory=list)
    """For each of the settings' `conditions`, 1 or 0 by row, or NaN where a gap leaves it open."""
    donors: dict[str, np.ndarray] = field(default_factory=dict)
    """In a `whole`, once imputed: by column, the rows that lend their values, as (sets, gaps)."""

    def place(self, position: int) -> str:
        """The file and line of the frame's row at this position, for messages."""
        if self.locate is None:
            return f"{self.source}, line {self.frame.index[position]}"
        return self.locate(position)

    def rows(self, keep: np.ndarray) -> "Data":
        """Only these. A factor keeps its levels, used or not."""
        kept, copies = np.flatnonzero(keep), None if self.copies is None else self.copies[keep]
        return replace(
            self, frame=self.frame[keep], locate=lambda at: self.place(kept[at]), copies=copies
        )

    def groups(self, column: str | None) -> dict[str, pd.DataFrame]:
        """The rows of each level or, with no column, `all`."""
        if not column:
            return {"all": self.frame}
        return {str(level): own for level, own in self.frame.groupby(column, observed=True)}

    def filled(self) -> "Data":
        """With a neighbour's value in each gap, which is enough to check the values by."""
        return replace(self, frame=self.frame.ffill().bfill(), whole=self)

    @cached_property
    def gaps(self) -> dict[str, np.ndarray]:
        """By column, the positions of the rows that lack it."""
        return {name: np.flatnonzero(self.frame[name].isna()) for name in self.frame}

    def lenders(self, column: str, at: int) -> np.ndarray:
        """For each row, the row whose value it has in one imputed set."""
        rows = np.arange(len(self.frame))
        rows[self.gaps[column]] = self.donors[column][at]
        return rows

    def completed(self) -> Iterator["Data"]:
        """Each imputed set."""
        columns = {name: self.frame[name].values for name in self.frame}
        for at in range(min(map(len, self.donors.values()))):
            lent = {name: columns[name][self.lenders(name, at)] for name in self.donors}
            frame = pd.DataFrame(columns | lent, self.frame.index, copy=False)
            yield replace(self, frame=frame, whole=self, donors={})


LoadData = Callable[[], Data]
"""For a step that may not need the rows, which take a while to load when there are millions."""
