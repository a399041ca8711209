"""A text file or a sheet as rows and columns of text, before anything is known of its layout."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError, quoted
from twinfer.tables.cells import SPACES, flags, stripped
from twinfer.tables.table import Doubt, Source

_TELLING_COLUMNS = 200


class Rearranged(Doubt):
    """A layout that is likeliest to be read rightly with all of `settings`."""

    def __init__(self, message: str, settings: dict[str, Any]) -> None:
        key = next(iter(settings))
        super().__init__(message, key, str(settings[key]))
        self.settings = settings


@dataclass(frozen=True)
class Grid:
    """Every row of a file. A cell is null only where a line ended before reaching it."""

    source: Source
    columns: list[pa.ChunkedArray]
    separator: str | None = None

    def cells(self, row: int) -> list[str]:
        return [(column[row].as_py() or "").strip(SPACES) for column in self.columns]

    def show(self, row: int) -> str:
        return quoted([cell[:60] for cell in self.cells(row) if cell], most=5)

    def take(self, rows: np.ndarray) -> Self:
        if rows[-1] - rows[0] + 1 == len(rows):
            columns = [column[rows[0] : rows[-1] + 1] for column in self.columns]
        else:
            columns = [column[: rows[-1] + 1].take(rows) for column in self.columns]
        source = replace(self.source, lines=self.source.lines[rows])
        return replace(self, source=source, columns=columns)

    def left(self) -> Self:
        """The first columns, which show a wide table's layout as well as all would."""
        return replace(self, columns=self.columns[:_TELLING_COLUMNS])

    def empty_rows(self) -> np.ndarray:
        empty = blank(self.columns[0])
        for column in self.columns[1:]:
            if empty.any():
                empty[empty] = blank(column.filter(empty))
        return empty

    def within(self, cells: str) -> tuple[Self, np.ndarray, int]:
        """The columns of a range such as `B7:D30`, the rows outside it, and its first column."""
        left, top, right, bottom = re.findall(r"[A-Z]+|\d+", f"{cells.upper()} {10**12}")[:4]
        columns = self.columns[_position(left) : _position(right) + 1]
        outside = (self.source.lines < int(top)) | (self.source.lines > int(bottom))
        if not columns or outside.all():
            raise UserError(
                f"{self.source.path} ends at {letters(len(self.columns) - 1)}"
                f"{self.source.lines[-1]}, and has nothing in {cells}. Give the top left cell "
                "first, then the bottom right one.",
                "range",
            )
        return replace(self, columns=columns), outside, _position(left)


def blank(cells: pa.ChunkedArray) -> np.ndarray:
    return flags(pc.equal(stripped(cells), "").fill_null(True))


def letters(position: int) -> str:
    """A column's name in a spreadsheet."""
    return (letters(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)


def _position(name: str) -> int:
    return (26 * (_position(name[:-1]) + 1) if name[1:] else 0) + ord(name[-1]) - ord("A")


def skip_or_keep(lines: list[int], settings: DatasetSettings) -> str:
    """The two remedies, each as the whole line that the config needs."""
    skip, keep = (sorted([*(given or []), *lines]) for given in (settings.skip, settings.keep))
    them, they = ("them", "they are") if lines[1:] else ("it", "it is")
    return f"Leave {them} out with `skip: {skip}`, or add `keep: {keep}` if {they} data."
