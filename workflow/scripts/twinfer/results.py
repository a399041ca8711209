"""What a step of an analysis returns."""

import json
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

Fact = TypeVar("Fact")

_reader: Any = cache(TypeAdapter)


def as_facts(*facts: Any) -> dict[str, Any]:
    """Dataclasses as plain JSON under their names, so that saving them changes nothing."""
    plain = {type(fact).__name__: asdict(fact) for fact in facts if fact is not None}
    return json.loads(json.dumps(plain, default=lambda array: array.tolist()))


@dataclass(frozen=True)
class Repeats:
    """Where some rows are left out: whether the rows before that were people, one each."""

    read: bool = False
    """Someone has several rows in the table."""
    eligible: bool = False
    """Someone has several that pass the filter."""
    divided: bool = False
    """The filter kept only some of someone's rows, so it chooses visits and not people."""


@dataclass(frozen=True)
class Losses:
    """The rows left out for a missing value. Every analysis has this fact."""

    by_column: dict[str, int]
    by_level: dict[str, dict[str, tuple[int, int]]]
    """For each level of each factor: the rows lost, and the rows before that."""
    people: int | None
    """How many people the rows analysed belong to, if a column says so."""
    substituted: dict[str, int]
    """By column, the rows analysed whose value a rule for detection limits gave."""
    repeats: Repeats = Repeats()


@dataclass(frozen=True)
class Gaps:
    """For a kind that takes its columns one at a time: how many of the rows analysed lack each."""

    by_column: dict[str, int]


@dataclass(frozen=True)
class Results:
    """Everything that figures and wording may know. They never see the model itself."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Tidy tables, each saved as `results/ANALYSIS/NAME.csv`."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What later steps need beyond the tables: written by `as_facts`, and read by `fact`."""
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    """Numeric arrays for later steps, such as residuals."""
    draws: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    """By prior, then by term: an array of shape (chains, draws). Saved as `draws.nc`."""
    excluded: dict[str, int] = field(default_factory=dict)
    """Rows that the kind itself could not use, by reason, such as "with no partner"."""

    def __or__(self, later: "Results") -> "Results":
        names = (part.name for part in fields(Results))
        return Results(**{name: getattr(self, name) | getattr(later, name) for name in names})

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self.tables[table]

    def has(self, kind: type) -> bool:
        return kind.__name__ in self.facts

    def fact(self, kind: type[Fact]) -> Fact:
        return _reader(kind).validate_python(self.facts[kind.__name__])

    def rows(self, table: str, **keys: object) -> pd.DataFrame:
        """The rows of a table that have these values in its key columns."""
        frame = self.tables[table]
        keep = np.ones(len(frame), dtype=bool)
        for column, value in keys.items():
            keep &= (frame[column] == value).to_numpy()
        return frame[keep]

    def records(self, table: str, **keys: object) -> list[dict[str, Any]]:
        """Those rows as plain dictionaries, in a quarter of the time that `to_dict` takes."""
        frame = self.rows(table, **keys) if keys else self.tables[table]
        names, rows = frame.columns.tolist(), frame.to_numpy(object).tolist()
        return [dict(zip(names, row, strict=True)) for row in rows]

    def row(self, table: str, **keys: object) -> pd.Series:
        """The one row of a table that has these keys."""
        found = self.rows(table, **keys)
        if len(found) != 1:
            raise KeyError(f"{len(found)} rows of {table} match {keys}")
        return found.iloc[0]
