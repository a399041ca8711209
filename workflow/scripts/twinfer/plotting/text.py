"""Measuring and wrapping text. Lengths are in points."""

import re
from collections.abc import Iterator

import matplotlib as mpl

from twinfer.formatting import without_controls
from twinfer.plotting.glyphs import shaped_width

LEADING = 1.25
_MOST_LINES = 10
# `(% predicted)`, `n = 3`, `2 × 10⁵`, `95% CI`, `10 mg` and `arm 2` read badly over two lines.
_UNBROKEN = re.compile(
    r"\([^()]{,20}\)| [=<>] | × 10|% (?:Cr?I|interval)|\d [µmk]?[gLlm]\b| \d$|\d; \d"
)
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


def text_width(text: str, size: float, bold: bool = False) -> float:
    """A sum over characters, which is far quicker than shaping and errs on the wide side."""
    return size * max(sum(shaped_width(c, bold) for c in line) for line in text.split("\n"))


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
