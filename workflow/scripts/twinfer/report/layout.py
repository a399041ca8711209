"""Fitting a table to the width of a page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from unicodedata import east_asian_width

from twinfer.present.section import Table

# Widths are in digits: A4 within its margins holds this many at 9 points.
PAGE = 107
_PADDING = 4
_LONGEST_WORD = 24
_LONGEST_LINE = 90
_BRACKET = re.compile(rf"\([^()]{{,{_LONGEST_WORD}}}\)")


def with_roles(rows: Sequence[Sequence[str]]) -> Iterator[tuple[Sequence[str], str]]:
    """Each row with "member" if it is indented, "group" if it heads such rows, or else ""."""
    indented = [cells[0].startswith("\u2003") for cells in rows] + [False]
    for position, cells in enumerate(rows):
        yield cells, "member" if indented[position] else "group" if indented[position + 1] else ""


def parts(table: Table) -> list[Table]:
    """A table too wide for a page goes on below, with its leading columns repeated."""
    least, _, most = _needs(table)
    # A browser's font is wider than Word's, so the page wraps a little sooner.
    if sum(most) > 0.85 * PAGE:
        table = _with_brackets_whole(table)
    lead, size = table.text_columns, len(table.header)
    room = max(PAGE - sum(least[:lead]), PAGE / 3)
    for pieces in range(1, size - lead + 1):
        step = -((lead - size) // pieces)
        spans = [slice(start, start + step) for start in range(lead, size, step)]
        if step == 1 or all(sum(least[span]) <= room for span in spans):
            return [
                replace(
                    table,
                    header=[*table.header[:lead], *table.header[span]],
                    rows=[[*row[:lead], *row[span]] for row in table.rows],
                )
                for span in spans
            ]
    return [table]


def _with_brackets_whole(table: Table) -> Table:
    """So that `1.2 (0.8 to 1.9)` wraps only before its bracket."""

    def whole(cells: Sequence[str]) -> list[str]:
        lead = table.text_columns
        joined = (_BRACKET.sub(lambda m: m[0].replace(" ", "\u00a0"), c) for c in cells[lead:])
        return [*cells[:lead], *joined]

    return replace(table, header=whole(table.header), rows=[*map(whole, table.rows)])


def column_widths(table: Table) -> list[float]:
    """Shares of the page. Where it is short of room, headings wrap first, and numbers last."""
    widths, *wishes = _needs(table)
    for wished in wishes:
        share = min(max(PAGE - sum(widths), 0) / max(sum(wished) - sum(widths), 1), 1)
        widths = [low + share * (high - low) for low, high in zip(widths, wished, strict=True)]
    whole = sum(widths) if sum(widths) > PAGE / 2 else PAGE / 1.5
    return [width / whole for width in widths]


def _needs(table: Table) -> tuple[list[float], list[float], list[float]]:
    """Each column's width when wrapped as far as may be, with its cells whole, and all whole."""
    least, enough, most = [], [], []
    for index, (heading, *cells) in enumerate(zip(table.header, *table.rows, strict=True)):
        whole = _width([heading, *cells], _LONGEST_LINE)
        if index < table.text_columns:
            # A word to a line would fit, but could not be read.
            narrowest = max(_width(" ".join(cells).split(), _LONGEST_WORD), min(whole, 16))
        else:
            narrowest = _width(re.split(r"\n| (?=\()", "\n".join(cells)), _LONGEST_WORD)
        words = [*heading.split(), *_BRACKET.findall(heading)]
        least.append(max(narrowest, _width(words, _LONGEST_WORD)))
        enough.append(max(_width(cells, _LONGEST_LINE), least[-1]))
        most.append(max(whole, least[-1]))
    return least, enough, most


def _width(texts: Iterable[str], limit: int) -> float:
    return _PADDING + min(max((sum(map(_letter, text)) for text in texts), default=0), limit)


def _letter(letter: str) -> float:
    if letter in " \u00a0.,:;'()-fijlrt":
        return 0.65
    if letter in "%mwMW\u2003" or east_asian_width(letter) in "WF":
        return 1.9
    return 1.4 if letter.isupper() else 1.05
