"""Headers of several rows: units or labels under the names, and groups over them."""

import json
from collections import Counter
from collections.abc import Callable
from itertools import takewhile

import numpy as np

from twinfer.config.dataset import DatasetSettings
from twinfer.tables.grid import Grid, Rearranged, blank, skip_or_keep
from twinfer.tables.header import Top
from twinfer.tables.table import Doubt

_MOST_ROWS = 3


class SecondHeader(Doubt):
    """Text under the header: each column's unit or, if `sure`, its label."""

    def __init__(self, message: str, lines: list[int], texts: dict[str, str], sure: bool) -> None:
        super().__init__(message, "skip", lines)
        self.texts, self.sure = texts, sure


def group_rows(grid: Grid, header: int) -> list[list[str]]:
    """The rows just above the header that name groups of its columns, the highest first."""
    rows: list[list[str]] = []
    for row in range(header - 1, max(header - _MOST_ROWS, -1), -1):
        if sum(map(bool, cells := grid.cells(row))) < 2:
            break
        rows.insert(0, cells)
    return rows


def joined(rows: list[list[str]]) -> list[str]:
    """One name for each column. A group's name reaches to the right, as far as the next."""
    names, groups = [], [""] * len(rows)
    for cells in zip(*rows, strict=True):
        for level, cell in enumerate(cells):
            if cell or not any(cells[level + 1 :]):
                groups[level:] = [cell] + [""] * (len(rows) - level - 1)
        names.append(" ".join(dict.fromkeys(" ".join(each.split()) for each in groups if each)))
    return names


def told_apart(grid: Grid, header: int) -> list[str]:
    """The headings, with its group's name before each that is repeated, if that settles it."""
    headings = grid.cells(header)
    times = Counter(filter(None, headings))
    if max(times.values(), default=0) > 1:
        full = joined([*group_rows(grid, header), headings])
        names = [new if times[old] != 1 else old for old, new in zip(headings, full, strict=True)]
        if max(Counter(filter(None, names)).values()) == 1:
            return names
    return headings


def refuse_stacked_header(grid: Grid, header: int, data: Grid, settings: DatasetSettings) -> None:
    """The names go on in the rows below, in the columns where the header has none of its own."""
    headings, line = grid.cells(header), int(data.source.lines[0])
    times = Counter(headings)
    nameless = np.array([not heading or times[heading] > 1 for heading in headings])
    if not nameless.any() or line in (settings.keep or []):
        return
    top, cells = Top.of(data, settings), data.cells(0)
    if not (nameless & top.filled[0]).any():
        return
    # A heading that spans both rows leaves a gap under it, or is repeated if the cell is merged.
    first, *others = np.flatnonzero(top.filled[1:].any(axis=0)) if top.filled[1:].any() else [0]
    spans = (
        headings[first] and cells[first] in ("", headings[first]) and top.filled[1:, first].all()
    )
    in_groups = spans and nameless[others].any() and top.filled[0, others][nameless[others]].all()
    if not (top.heads_numbers(0) or in_groups):
        return
    depth = 1 + _leading(top.heads_numbers, range(1, len(top.filled) - 1))
    rows = [*group_rows(grid, header), headings, *map(data.cells, range(depth))]
    used = [
        bool(cell) or not blank(column[depth:]).all()
        for cell, column in zip(rows[-1], data.columns, strict=True)
    ]
    names = [name or f"column {at + 1}" for at, name in enumerate(joined(rows)) if used[at]]
    last = int(data.source.lines[depth - 1])
    raise Rearranged(
        f"{data.source.place(0)} ({data.show(0)}) looks like part of a header of several rows. "
        f"To join them, add `header: {last}` and `names: {json.dumps(names, ensure_ascii=False)}`, "
        f"or add `keep: [{line}]` if it is data.",
        {"header": last, "names": names},
    )


def _leading(is_heading: Callable[[int], bool], rows: range) -> int:
    return len([*takewhile(is_heading, rows[:_MOST_ROWS])])


def refuse_second_header(data: Grid, names: dict[int, str], settings: DatasetSettings) -> None:
    source = data.source
    rows = [data.cells(row) for row in range(min(_MOST_ROWS, len(source.lines)))]
    # Qualtrics puts the questions under the names, and its own codes under those.
    codes = [row for row, cells in enumerate(rows) if any('{"ImportId"' in each for each in cells)]
    dashes = sum(map(bool, rows[0])) > 1 and not "".join(rows[0]).strip("-–—")
    headings = _leading(Top.of(data.left(), settings).is_heading, range(len(rows)))
    depth = codes[0] + 1 if codes else headings or int(dashes)
    if not depth or source.lines[0] in (settings.keep or []):
        return
    lines = source.lines[:depth].tolist()
    echoes = any(rows[0][at] == name for at, name in names.items())
    turned = " If each row is a variable, transpose the table." * (len(names) > len(source.lines))
    texts = rows[0] if codes or echoes else rows[depth - 1]
    raise SecondHeader(
        f"{source.place(0)} has text ({data.show(0)}) above numbers"
        f"{source.also(range(depth))}, as if of units or labels. "
        f"{skip_or_keep(lines, settings)} If it holds the names, add `header: {lines[0]}`.{turned}",
        lines,
        {name: texts[at] for at, name in names.items() if codes != [0]},
        sure=bool(codes or echoes),
    )
