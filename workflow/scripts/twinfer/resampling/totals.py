"""Weighted totals for many sets of weights, which may be counts held as bytes."""

import math
from collections.abc import Iterator

import numpy as np

_TILE_ROWS = 1024
_TILE_CELLS = 1 << 15


def tiles(shape: tuple[int, ...], columns: int = 0) -> Iterator[tuple[slice, slice]]:
    """Parts of an array of weights, (problems, rows), that stay in the processor's cache.

    Each tile reads the `columns` of its rows again, so many of them are worth more problems.
    """
    problems, rows = shape
    step = max(_TILE_CELLS // min(rows or 1, _TILE_ROWS), min(2 * columns, 256))
    # Equal parts leave no sliver at the end.
    step = math.ceil(problems / max(1, round(problems / step))) or 1
    for row in range(0, rows, _TILE_ROWS):
        for start in range(0, problems, step):
            yield slice(start, start + step), slice(row, row + _TILE_ROWS)


def runs(rows: np.ndarray, problems: int) -> list[np.ndarray]:
    """At least one run of the rows, each short enough to be held for all problems at once."""
    return np.array_split(rows, 1 + len(rows) * problems // (2 * _TILE_CELLS))


def totals(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`columns @ weights.T`, with only a tile of the weights held as floats at a time."""
    found = np.zeros((len(columns), len(weights)))
    for some, rows in tiles(weights.shape, len(columns)):
        found[:, some] += columns[:, rows] @ weights[some, rows].astype(float, copy=False).T
    return found


def sample_sizes(counts: np.ndarray) -> np.ndarray:
    """The total of each row of counts, as floats. Adding them as such is several times slower."""
    return counts.sum(axis=1, dtype=np.uint32).astype(float)
