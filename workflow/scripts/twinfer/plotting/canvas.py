"""Starting a figure, and putting users' text on it."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from twinfer.formatting import capital, without_controls
from twinfer.plotting.lettering import Ruler
from twinfer.plotting.style import MUTED, POINTS_PER_INCH

_CHARACTER_EM = 0.56
_LINE_EM = 1.35
_UNBROKEN = re.compile(r" [=<>] | × 10")


class _Canvas(FigureCanvasBase):
    _ruler = Ruler()

    def get_renderer(self) -> Ruler:
        """What matplotlib lays the figure out with."""
        return self._ruler


def _cells(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def plain(text: str, width: int | None = None, lines: int = 3) -> str:
    """Users' text as matplotlib must get it: never read as mathematics, and wrapped if long."""
    text = without_controls(" ".join(text.split()))
    if width and _cells(text) > width:
        text = _UNBROKEN.sub(lambda found: found[0].replace(" ", "\N{NO-BREAK SPACE}"), text)
        room = max(4, width * len(text) // _cells(text))
        wrapped = textwrap.wrap(text, room)
        if len(wrapped) > lines:
            # Long names often differ only in how they end.
            half = room // 2
            rest = text
            for line in wrapped[: lines - 1]:
                rest = rest.removeprefix(line).lstrip()
            start = rest[:half]
            wrapped[lines - 1 :] = [f"{start}…{text[1 - half :]}"]
        text = "\n".join(wrapped)
    return text.replace("$", r"\$")


def characters(share: float = 1.0) -> int:
    """About how many characters fit across a share of the figure's width."""
    points = POINTS_PER_INCH * mpl.rcParams["figure.figsize"][0] * share
    return max(6, int(points / (mpl.rcParams["font.size"] * _CHARACTER_EM)))


def line_height() -> float:
    """The height of a line of text, in inches."""
    return mpl.rcParams["font.size"] * _LINE_EM / POINTS_PER_INCH


def new_figure(title: str, subtitle: str, *, lines: float = 18) -> Figure:
    """A figure of the study's width that stands alone: the subtitle gives n and the result.

    `lines` is the height below the heading, in lines of text, so that it follows the font size.
    """
    heading = plain(capital(title), characters(0.84))
    below = plain(subtitle, characters(1.04), lines=5)
    heading_inches = (1.1 * (heading.count("\n") + 1) + 0.5) * line_height()
    top_inches = heading_inches + (0.92 * (below.count("\n") + 1) + 0.4) * line_height()
    height = top_inches + lines * line_height()
    figure = Figure(figsize=(mpl.rcParams["figure.figsize"][0], height), dpi=POINTS_PER_INCH)
    _Canvas(figure)
    figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - top_inches / height))
    size = mpl.rcParams["font.size"]
    top = 1 - 0.3 * line_height() / height
    figure.text(0.008, top, heading, va="top", size=1.1 * size, weight="bold", in_layout=False)
    top = 1 - heading_inches / height
    figure.text(0.008, top, below, va="top", size=0.9 * size, color=MUTED, in_layout=False)
    return figure


def label_axes(axes: Axes, x: str = "", y: str = "", *, share: float = 0.8) -> None:
    """Label the axes with users' text. `share` is the panel's part of the figure's width."""
    axes.set_xlabel(plain(capital(x), characters(share)))
    axes.set_ylabel(plain(capital(y), min(36, characters(share))))


def legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """A legend under the panels, where it hides no data and drops no label."""
    texts = [plain(label, characters(0.45)) for label in labels]
    longest = max(_cells(line) for text in texts for line in text.split("\n"))
    columns = max(1, min(len(texts), characters() // (longest + 7)))
    key = figure.legend(handles, ["-"] * len(texts), loc="outside lower center", ncols=columns)
    for entry, text in zip(key.get_texts(), texts, strict=True):
        entry.set_text(text)
