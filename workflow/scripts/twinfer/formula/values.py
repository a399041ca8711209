"""What an expression computes with, and when one sort of value may serve as another."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from twinfer.errors import UserError, suggestion
from twinfer.names import fold

NO_YES = ("no", "yes")
_TRUTHS = {"no": 0, "yes": 1, "false": 0, "true": 1, "n": 0, "y": 1, "0": 0, "1": 1}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?")


@dataclass(frozen=True)
class Value:
    """One value or a column of them, as floats with NaN for a gap.

    A condition is 0 or 1, a date is days since 1970, and text is a position in `levels`.
    """

    kind: Literal["number", "condition", "date", "text"]
    floats: np.ndarray
    levels: Sequence[str] = ()
    ordered: bool = False
    """The order of the levels means something."""
    name: str = "it"
    """For messages."""
    undefined: np.ndarray | None = None
    """Rows whose gap may come from a calculation such as sqrt(-1), and not from the data."""
    doubt: str = ""
    """Why text that looks like dates cannot be read as such."""

    @property
    def fixed(self) -> bool:
        return not self.floats.ndim

    @property
    def absent(self) -> bool:
        """NA, which is of every kind."""
        return self.fixed and bool(np.isnan(self.floats))

    def by_level(self, numbers: Sequence[float] | np.ndarray) -> np.ndarray:
        """Spread a number for each level over the rows."""
        positions = np.nan_to_num(self.floats, nan=-1).astype(np.intp)
        return np.append(np.asarray(numbers, float), np.nan)[positions]

    def numbers(self) -> np.ndarray:
        """Levels that are all numbers, or all yes and no, serve as numbers."""
        if self.kind in ("number", "condition"):
            return self.floats
        if self.kind == "date":
            raise UserError(f"Numbers are needed, but {self.name} is a date. Use days(from, to).")
        for read in (number_in, _truth_in):
            if not np.isnan(numbers := [read(level) for level in self.levels]).any():
                return self.by_level(numbers)
        word = next(level for level in self.levels if np.isnan(number_in(level)))
        found = "is text" if self.fixed else f'has text, such as "{word}"'
        raise UserError(self.doubt or f"Numbers are needed, but {self.name} {found}.")

    def truths(self) -> np.ndarray:
        """R takes any number but 0 for true, which would let `site == 1 | 2` keep every row."""
        if self.kind == "condition":
            return self.floats
        if self.kind == "text" and not self.fixed and all(fold(x) in _TRUTHS for x in self.levels):
            return self.by_level([_truth_in(level) for level in self.levels])
        known = self.floats[~np.isnan(self.floats)]
        if self.kind == "number" and not self.fixed and np.isin(known, (0, 1)).all():
            return self.floats
        raise UserError(
            f"A condition is needed, but {self.name} is not yes or no. Compare it, as in x > 5, "
            'or x %in% c("a", "b").'
        )

    def days(self) -> np.ndarray:
        if self.kind == "date" or np.isnan(self.floats).all():
            return self.floats
        if self.kind == "text" and self.fixed and _ISO_DATE.fullmatch(self.levels[0]):
            try:
                return np.asarray(np.datetime64(self.levels[0], "s").astype(float) / 86_400)
            except ValueError:
                pass
        remedy = (
            'Write a date as "2024-01-31", in quotes.'
            if self.fixed
            else "Give it `type: date` under the dataset's `columns`, to see which cell is not."
        )
        raise UserError(self.doubt or f"A date is needed, but {self.name} is not one. {remedy}")

    def text(self) -> "Value":
        if self.kind == "text":
            return self
        if self.kind == "date":
            raise UserError(f"{self.name} is a date, and cannot be mixed with text.")
        if self.kind == "condition":
            return Value("text", self.floats, NO_YES, True, self.name)
        distinct = np.unique(self.floats[~np.isnan(self.floats)])
        positions = np.where(np.isnan(self.floats), np.nan, np.searchsorted(distinct, self.floats))
        return Value("text", positions, [f"{each:.15g}" for each in distinct], name=self.name)

    def position(self, wanted: "Value") -> int:
        """Of the level that a fixed value names. An exact spelling wins, as it does everywhere."""
        level = (text := wanted.text()).levels[int(text.floats)]
        if level in self.levels:
            return self.levels.index(level)
        forms: list[Callable[[str], object]] = [fold, number_in]
        for form in [*forms, _truth_in] if wanted.kind == "condition" else forms:
            found = [at for at, each in enumerate(self.levels) if form(each) == form(level)]
            if len(found) == 1:
                return found[0]
        raise UserError(
            f'{self.name} has no value "{level}". {suggestion(level, self.levels[:1000])}'
        )


def number_in(text: str) -> float:
    try:
        return float(text) if text[-1].isdigit() and "_" not in text else np.nan
    except (ValueError, IndexError):
        return np.nan


def _truth_in(text: str) -> float:
    return _TRUTHS.get(fold(text), np.nan)


def with_shared_levels(values: Sequence[Value]) -> tuple[list[np.ndarray], list[str]]:
    texts = [value.text() for value in values]
    levels = list(dict.fromkeys(level for text in texts for level in text.levels))
    places = {level: at for at, level in enumerate(levels)}
    return [text.by_level([places[level] for level in text.levels]) for text in texts], levels
