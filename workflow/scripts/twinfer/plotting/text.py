"""Measuring and wrapping text. Lengths are in points."""

import re
from collections.abc import Iterator
from functools import lru_cache

import matplotlib as mpl
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from twinfer.formatting import without_controls

LEADING = 1.25
_MOST_LINES = 10
_LETTER = re.compile(r"[^\W\d]")
# `n = 3`, `2 × 10⁵`, `95% CI`, `10 mg` and `component 2` read badly over two lines.
_UNBROKEN = re.compile(r" [=<>] | × 10|% (?:Cr?I|interval)|\d [µmk]?[gLlm]\b| \d$|\d; \d")
# Where a line may break, from best to worst: at a space or between ideographs, at a joint of a
# name such as `dose_mg`, and anywhere.
_BREAKS = tuple(
    map(
        re.compile,
        (r"(?<=[ \u3000-\u9fff])", r"(?<=[-_./,:–\xa0])|(?<=[a-z])(?=[A-Z])", r"(?<=.)"),
    )
)


def plain(text: str) -> str:
    """Users' text as matplotlib must get it: on one line."""
    return without_controls(" ".join(text.split()))


def small() -> float:
    """The size of ticks, keys and numbers."""
    return 0.9 * mpl.rcParams["font.size"]


@lru_cache(10_000)
def _advance(line: str, bold: bool) -> float:
    font = FontProperties(size=100, weight="bold" if bold else "normal")
    # Between bars, so that the space at its ends counts.
    width = text_to_path.get_text_width_height_descent(f"|{line}|", font, ismath=False)[0]
    return width / 100 - (_advance("", bold) if line else 0)


def shaped_width(line: str, size: float, bold: bool) -> float:
    """As it is drawn, with kerning and ligatures, which numbers do not have."""
    return size * _advance(line, bold) if _LETTER.search(line) else text_width(line, size, bold)


def text_width(text: str, size: float, bold: bool = False) -> float:
    """A sum over characters, which is far quicker than shaping and errs on the wide side."""
    return size * max(sum(_advance(c, bold) for c in line) for line in text.split("\n"))


def text_height(text: str, size: float) -> float:
    return LEADING * size * (text.count("\n") + 1) if text else 0


def _pieces(text: str, room: float, size: float, bold: bool, level: int = 0) -> Iterator[str]:
    for piece in _BREAKS[level].split(text):
        if level + 1 < len(_BREAKS) and text_width(piece.rstrip(), size, bold) > room:
            yield from _pieces(piece, room, size, bold, level + 1)
        else:
            yield piece


def wrap(text: str, room: float, size: float, bold: bool = False) -> str:
    """Add line breaks. A word is divided only if it is wider than `room` by itself."""
    text = _UNBROKEN.sub(lambda found: found[0].replace(" ", "\N{NO-BREAK SPACE}"), text)
    lines: list[str] = []
    for paragraph in text.split("\n"):
        lines.append("")
        for piece in _pieces(paragraph, room, size, bold):
            if lines[-1] and text_width((lines[-1] + piece).rstrip(), size, bold) > room:
                lines.append("")
            lines[-1] += piece
    if len(lines) > _MOST_LINES:
        # Long names often differ only in how they end.
        lines[_MOST_LINES - 2 : -1] = ["…"]
    return "\n".join(line.strip() for line in lines)


def widest_word(text: str, size: float, bold: bool = False) -> float:
    return max(text_width(word.rstrip(), size, bold) for word in _BREAKS[0].split(text))
