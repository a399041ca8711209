"""Noticing that a sheet holds several tables, one above the other or side by side."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import quoted
from twinfer.formatting import listing
from twinfer.tables.cells import stretches, trimmed
from twinfer.tables.grid import Grid, Rearranged, blank, letters
from twinfer.tables.header import TOP_ROWS, Top
from twinfer.tables.numbers import either_mark
from twinfer.tables.stacked import told_apart

_MOST_GAPS = 50
_MOST_TITLES = 3


@dataclass(frozen=True)
class _Block:
    rows: range
    columns: range


def refuse_several_tables(
    grid: Grid, rows: np.ndarray, empty: np.ndarray, header: int, settings: DatasetSettings
) -> None:
    blocks = _one_above_another(grid, rows, empty, header, settings)
    # Whoever names every column has said that they make one table.
    if not (blocks or settings.names):
        blocks = _side_by_side(grid, rows[rows.searchsorted(header) :])
    if not blocks:
        return
    ranges = [_range(grid, block, rows[-1]) for block in blocks]
    largest = ranges[int(np.argmax([len(block.rows) for block in blocks]))]
    tables = [
        f"{cells} ({quoted(filter(None, _first_row(grid, block)), most=3)})"
        for cells, block in zip(ranges, blocks, strict=True)
    ]
    whole = _Block(range(blocks[0].rows.start, rows[-1] + 1), range(len(grid.columns)))
    raise Rearranged(
        f"{grid.source.path} seems to hold {len(blocks)} tables: {listing(tables, most=6)}. Choose "
        f"one, as in `range: {largest}`, and make a dataset of each other one that you need. If "
        f"they are one table, add `range: {_range(grid, whole, rows[-1])}`.",
        {"range": largest},
    )


def _first_row(grid: Grid, block: _Block) -> list[str]:
    return [
        cell[:60] for cell in grid.cells(block.rows.start)[block.columns.start : block.columns.stop]
    ]


def _range(grid: Grid, block: _Block, last_row: int) -> str:
    """Open at the bottom where nothing lies below, so that rows can be added."""
    lines = grid.source.lines
    bottom = "" if block.rows[-1] == last_row else lines[block.rows[-1]]
    return f"{letters(block.columns[0])}{lines[block.rows[0]]}:{letters(block.columns[-1])}{bottom}"


def _filled(grid: Grid, rows: np.ndarray) -> np.ndarray:
    return ~np.column_stack([blank(column) for column in grid.take(rows).columns])


def _one_above_another(
    grid: Grid, rows: np.ndarray, empty: np.ndarray, header: int, settings: DatasetSettings
) -> list[_Block]:
    """After an empty row, and perhaps a title, come new headings over numbers."""
    if not empty.any():
        return []
    starts = {header: header}
    parts = np.split(rows, np.flatnonzero(empty[rows[1:] - 1])[:_MOST_GAPS] + 1)
    for part in parts:
        if len(part) < 2 or header in part or (settings.header and part[0] < header):
            continue
        top = Top.of(grid, settings, part)
        for at, row in enumerate(map(int, part[:_MOST_TITLES])):
            if top.filled[at].sum() >= top.filled[at + 1 :][:1].sum():
                repeats = not at and grid.cells(row) == grid.cells(header)
                kept = grid.source.lines[row] in (settings.keep or [])
                if top.names_numbers(at) and not (repeats or kept):
                    starts[row] = int(part[0])
                break
    if len(starts) < 2:
        return []
    blocks = []
    headers = sorted(starts)
    for first, end in zip(headers, [*map(starts.get, headers[1:]), rows[-1] + 1], strict=True):
        own = rows[(rows >= first) & (rows < end)]
        columns = np.flatnonzero(_filled(grid, own).any(axis=0))
        if len(own) > 1:
            blocks.append(_Block(range(first, own[-1] + 1), range(columns[0], columns[-1] + 1)))
    # A smaller table above the header is taken for part of the title.
    preamble = (
        blocks and max(blocks, key=lambda block: len(block.rows)).rows[0] == header == headers[-1]
    )
    return blocks if len(blocks) > 1 and not preamble else []


def _side_by_side(grid: Grid, rows: np.ndarray) -> list[_Block]:
    """Across an empty column, headings are repeated, or the rows begin or end elsewhere."""
    headings = grid.cells(rows[0])
    spacers = [at for at, name in enumerate(headings[:-2]) if at > 1 and not name]
    if not any(blank(grid.columns[at][rows[0] :]).all() for at in spacers[:_MOST_GAPS]):
        return []
    if told_apart(grid, rows[0]) != headings:
        return []
    filled, blocks = _filled(grid, rows), []
    for columns in stretches(filled.sum(axis=0) > 0):
        used = np.flatnonzero(filled[:, columns].any(axis=1))
        if len(columns) > 1 and len(used) > max(1, 0.8 * np.ptp(used)):
            blocks.append(_Block(range(rows[used[0]], rows[used[-1]] + 1), columns))
    differ = any(
        (one.rows != other.rows and not _continues(grid, one, other))
        or {*_first_row(grid, one)} & {*_first_row(grid, other)} - {""}
        for one, other in combinations(blocks[:_MOST_GAPS], 2)
    )
    return blocks if differ else []


def _continues(grid: Grid, left: _Block, right: _Block) -> bool:
    """A shorter table of its own would open with labels or rising numbers, not measurements."""
    if right.rows.start != left.rows.start or right.rows.stop > left.rows.stop:
        return False
    cells = grid.columns[right.columns.start][right.rows.start + 1 : right.rows.stop][:TOP_ROWS]
    cells = trimmed(cells.filter(~blank(cells)).combine_chunks())
    return bool((np.diff(either_mark(cells)) < 0).any())
