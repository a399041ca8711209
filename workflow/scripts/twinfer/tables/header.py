"""Telling titles, headings and data apart among the first rows of a grid."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from twinfer.config.dataset import DatasetSettings
from twinfer.tables.cells import among, matching, trimmed
from twinfer.tables.gaps import missing_among_numbers
from twinfer.tables.grid import Grid
from twinfer.tables.numbers import either_mark, number_like
from twinfer.tables.personal_values import DATE, EMAIL

TOP_ROWS = 100


@dataclass(frozen=True)
class Top:
    """The first rows that are not empty. Every array is rows by columns."""

    codes: np.ndarray
    """Equal where the text is."""
    filled: np.ndarray
    numbers: np.ndarray
    words: np.ndarray
    """Text that is not a number, a spelling of missing or a spreadsheet's error."""
    texts: np.ndarray

    @classmethod
    def of(cls, grid: Grid, settings: DatasetSettings, rows: np.ndarray | None = None) -> Self:
        rows = np.arange(len(grid.source.lines)) if rows is None else rows
        columns, missing = grid.take(rows[:TOP_ROWS]).columns, settings.missing or []
        chunks = [chunk for column in columns for chunk in column.chunks]
        cells = trimmed(pa.concat_arrays(chunks).fill_null(""))
        filled, numbers = ~among(cells, [""]), number_like(cells)
        gaps = missing_among_numbers(cells) | among(cells, missing) | matching(cells, "#.*[!?]")
        codes = cells.dictionary_encode().indices.to_numpy()
        arrays = codes, filled, numbers, filled & ~numbers & ~gaps, np.array(cells)
        return cls(*(array.reshape(len(columns), -1).T for array in arrays))

    def _numeric_below(self, row: int) -> np.ndarray:
        return self.numbers[row + 1 :].sum(axis=0) > 2 * self.words[row + 1 :].sum(axis=0)

    def _recurs(self, row: int) -> np.ndarray:
        return (self.codes[row + 1 :] == self.codes[row]).any(axis=0)

    def _all_new_words(self, row: int) -> bool:
        return not (self.numbers[row].any() or (self.words[row] & self._recurs(row)).any())

    def names_numbers(self, row: int) -> bool:
        """Only words that occur nowhere below, and one of them above numbers."""
        return bool((self.words[row] & self._numeric_below(row)).any()) and self._all_new_words(row)

    def heads_numbers(self, row: int) -> bool:
        """Only words that occur nowhere below, and a word or nothing above all the numbers."""
        numeric = self._numeric_below(row)
        spelt_gaps = self.filled[row] & ~self.words[row]
        return bool(numeric.any() and not spelt_gaps.any() and self._all_new_words(row))

    def is_heading(self, row: int) -> bool:
        """More surely so: one word above numbers, beside an identifier, may be a stray cell."""
        ordered = np.sort(np.where(self.words, self.codes, -1)[row + 1 :], axis=0)
        repeats = ((ordered[1:] == ordered[:-1]) & (ordered[1:] >= 0)).sum(axis=0)
        levels_below = 2 * repeats >= len(ordered)
        unlike_below = (self.words[row] & (self._numeric_below(row) | levels_below)).sum()
        questions = all(" " in text for text in self.texts[row, self.words[row]])
        if questions and len(ordered) >= 10 and unlike_below >= 2 and self._all_new_words(row):
            return True
        return self.names_numbers(row) and unlike_below >= min(2, self.words[row].sum())

    def is_data(self, row: int) -> bool:
        """Numbers beside no word or one that occurs again below, or cells like those below."""
        words = self.words[row]
        if self.numbers[row].any() and (not words.any() or self._recurs(row)[words].any()):
            return True
        if len(self.texts) < row + 4 or (words & self._numeric_below(row)).any():
            return False
        return self._measured(row) or any(
            all(EMAIL.fullmatch(text[:200]) or DATE.fullmatch(text[:200]) for text in column)
            for column in self.texts[row : row + 3, words].T
        )

    def _measured(self, row: int) -> bool:
        """Its numbers are of a size with those below, as doses, days and years hardly are."""
        texts = self.texts[row:, self.numbers[row]]
        if not texts.size:
            return False
        numbers = either_mark(pa.array(texts.ravel(), pa.string())).reshape(texts.shape)
        first, (low, high) = numbers[0], (f.reduce(numbers[1:]) for f in (np.fmin, np.fmax))
        ordered = len({*np.sign(np.diff(first))}) == 1 and (len(first) > 2 or not any(first % 0.5))
        # Days or doses stand over one measurement, whose columns are alike.
        series = ordered and (low[1:] <= 1.5 * high[:-1]).all()
        return not series and bool((np.abs(2 * first - low - high) <= 2 * (high - low)).all())

    def header(self, after_gap: np.ndarray) -> int:
        """The first row as wide as the table, unless it only introduces a later one."""
        widths = self.filled.sum(axis=1)
        core = self.filled[2 * widths > widths.max()].mean(axis=0) > 0.5
        if core.sum() > 1:
            # A title stands in the first column, where row names have no heading.
            core[core.argmax()] = False
        cover = self.filled[:, core].sum(axis=1)
        header = int((2 * cover >= core.sum()).argmax())
        for row in range(header):
            if self._heads_left_table(row, header) and not after_gap[row + 1 : header + 1].any():
                return row
        for row in range(header + 1, min(header + 20, len(cover) - 1)):
            if self._supersedes(row, header, cover, bool(after_gap[row])):
                header = row
        return header

    def _heads_left_table(self, row: int, wider: int) -> bool:
        """A later row may be wider only because another table begins beside its data."""
        words = self.words[row]
        beside = self.filled[row:, np.flatnonzero(self.filled[row])[-1] + 1 :]
        apart = beside.size and not beside[:, 0].any()
        over_numbers = words.sum() > 1 and (words & self.numbers[wider]).any()
        return bool(apart and over_numbers and self.names_numbers(row))

    def _supersedes(self, row: int, header: int, cover: np.ndarray, after_gap: bool) -> bool:
        between = slice(header + 1, row)
        heads_numbers = self.numbers[between].all(axis=0).any() and row > header + 1
        if cover[row] > cover[header:row].max():
            # Under a header with a nameless column, the first row of data is fuller too.
            heading = self.is_heading(row) or self.words[row].sum() == self.filled[row].sum()
            return heading and self._all_new_words(row)
        as_wide = cover[row] == cover[header]
        return bool(after_gap and as_wide and self.names_numbers(row) and not heads_numbers)
