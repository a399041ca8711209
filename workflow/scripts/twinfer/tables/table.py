"""A whole table, before and after its columns are typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from twinfer.errors import UserError
from twinfer.formatting import listing
from twinfer.tables.cells import per_row

Cause = Literal["detection_limit", "levels", "code", "other"]


class Doubt(UserError):
    """A file that could be read in several ways. `guess` is the likeliest value of `key`."""

    def __init__(self, message: str, key: str, guess: str | list[int]) -> None:
        super().__init__(message, key)
        self.guess = guess


@dataclass(frozen=True)
class Source:
    """Where each row came from, for messages."""

    path: str
    lines: np.ndarray
    row_word: str = "row"
    parts: tuple[tuple[str, str], ...] = ()
    """Where rows were pooled: each part's file, and its heading there if that differs."""
    part: np.ndarray | None = None
    """Each row's place in `parts`."""
    elsewhere: dict[str, "Source"] = field(default_factory=dict)
    """For the columns whose cells stood in another place than their row, as after a join."""

    def of(self, column: str | None) -> "Source":
        return self.elsewhere.get(column or "", self)

    def take(self, rows: np.ndarray) -> "Source":
        distinct = {id(each): each for each in self.elsewhere.values()}
        moved = {key: each.take(rows) for key, each in distinct.items()}
        return replace(
            self,
            lines=self.lines[rows],
            part=None if self.part is None else self.part[rows],
            elsewhere={name: moved[id(each)] for name, each in self.elsewhere.items()},
        )

    def headed(self, heading: str) -> "Source":
        """The source of one column, which is about to lose its own name."""
        parts = tuple((path, own or heading) for path, own in self.parts or [(self.path, "")])
        return replace(self, parts=parts, elsewhere={})

    @classmethod
    def appended(cls, sources: Sequence["Source"]) -> "Source":
        parts: list[tuple[str, str]] = []
        places = []
        for each in sources:
            own = np.zeros(len(each.lines), np.int32) if each.part is None else each.part
            places.append(own + len(parts))
            parts += each.parts or [(each.path, "")]
        first, lines = sources[0], np.concatenate([each.lines for each in sources])
        return cls(first.path, lines, first.row_word, tuple(parts), np.concatenate(places))

    def line(self, row: int) -> str:
        return f"{self.row_word} {self.lines[row]}"

    def also(self, rows: Sequence[int]) -> str:
        """`, as do lines 8 and 9`, of all but the first of these rows."""
        lines, plural = [*map(str, self.lines[rows[1:]])], len(rows) > 2
        words = f"do {self.row_word}s" if plural else f"does {self.row_word}"
        return f", as {words} {listing(lines, most=20)}" if lines else ""

    def place(self, row: int, column: str | None = None) -> str:
        own = self.of(column)
        path, heading = (own.parts or [(own.path, "")])[0 if own.part is None else own.part[row]]
        return f"{path}, {own.line(row)}" + (f', column "{heading or column}"' if column else "")

    def first(self, column: str, cells: pa.Array, flagged: np.ndarray) -> tuple[str, str]:
        """The place and text of the first cell whose value is flagged."""
        row = int(per_row(cells, flagged, False).argmax())
        return self.place(row, column), str(cells[row].as_py())

    def bad_cell(
        self, column: "Column", flagged: np.ndarray, fault: str, cause: Cause = "other"
    ) -> "Problem | None":
        """The first cell whose value is flagged, and what is wrong with it."""
        if not flagged.any():
            return None
        place, text = self.first(column.name, column.cells, flagged)
        return Problem(f'{place}: "{text}" {fault}', cause)


@dataclass(frozen=True)
class RawTable:
    """Named cells as a file holds them: text, or numbers where the format stores numbers."""

    source: Source
    columns: dict[str, pa.Array | pa.ChunkedArray]
    reading: list[str] = field(default_factory=list)
    separator: str | None = None
    stored: dict[str, pa.Array] = field(default_factory=dict)
    """Texts that a workbook holds as numbers, so that their point is surely a decimal mark."""
    unusable: dict[str, str] = field(default_factory=dict)
    """Columns that no analysis can use, each with the reason."""
    labels: dict[str, str] = field(default_factory=dict)
    orders: dict[str, list[str]] = field(default_factory=dict)
    """The levels of columns that the file itself marks as factors."""
    public: list[str] = field(default_factory=list)
    """Texts in `reading` that are no cells, such as a sheet's name, and so may be in the report."""


@dataclass(frozen=True)
class Problem:
    """Why a column cannot be used as it stands."""

    message: str
    cause: Cause = "other"
    """An analysis may get past the first by reading limits, and the first two by naming levels.
    A `code`, such as 999, matters only where the column is used as a quantity."""
    rows: list[int] | None = None
    """The rows that it concerns, where the cells alone no longer show that."""


@dataclass(frozen=True)
class Column:
    """Cells with gaps as nulls. Numbers read from text stay text, so that they can be codes too."""

    name: str
    cells: pa.Array
    type: Literal["number", "factor"]
    declared: bool = False
    """The user gave a factor's levels, or said that the column holds numbers."""
    levels: list[str] | None = None
    """The order of the levels, where the user or the file gives one."""
    problem: Problem | None = None
    limits: dict[str, list[int]] = field(default_factory=dict)
    """The rows of each cell such as `<5` that the user declared missing."""
    identifier: bool | None = None
    """Whether its values identify people or rows, if the user has said."""
    notes: list[tuple[str, str]] = field(default_factory=list)
    """For the methods: each a column, and `= expression` or a sentence about `{}`."""
    substituted: list[int] = field(default_factory=list)
    """The rows that rest on a value which the rule for detection limits gave."""


@dataclass(frozen=True)
class TypedTable:
    """Typed columns, which know nothing of any analysis."""

    source: Source
    names: list[str]
    """The columns on offer. A table loaded for one analysis holds only some in `columns`."""
    columns: dict[str, Column]
    count: str | None = None
    counts: np.ndarray | None = None
    reading: list[str] = field(default_factory=list)
    """Sentences on how the file was read."""
    labels: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    """Those that the file implies, as of durations."""
    id: str | None = None
    """The dataset's `id` as typed, which may be `none`."""
    gone: list[str] = field(default_factory=list)
    """Columns that a step has used up, as `stack` does."""
    made: list[str] = field(default_factory=list)
    """Sentences on the steps that prepared it."""
    public: list[str] = field(default_factory=list)
    """Texts in those sentences that are no cells, and so may be in the report."""
