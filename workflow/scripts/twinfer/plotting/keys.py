"""A key in as few rows as its room allows. Lengths are in points, down from the top left."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from twinfer.plotting.canvas import Key, Sheet
from twinfer.plotting.text import small, text_height, text_width, wrap


class FittedKey:
    """It stands in for matplotlib's legend, which measures itself several times for each format."""

    def __init__(self, title: str, entries: Key, room: float) -> None:
        self.handles, size = list(entries.values()), small()
        lines = any(isinstance(h, Line2D) and h.get_linestyle() != "None" for h in self.handles)
        self.length, space = (2 if lines else 0.9) * size, 1.2 * size
        self.indent = self.length + 0.4 * size
        self.title = wrap(title, room, size)
        self.texts = [wrap(text, room - self.indent, size) for text in entries]
        widths = np.array([self.indent + text_width(text, size) + space for text in self.texts])

        def starts(columns: int) -> np.ndarray:
            return np.cumsum([0, *(widths[first::columns].max() for first in range(columns))])

        count = len(self.texts)
        fitting = [n for n in range(1, count + 1) if starts(n)[-1] - space <= room] or [1]
        columns = min(fitting, key=lambda n: math.ceil(count / n))
        rows = [[self.title], *(self.texts[at : at + columns] for at in range(0, count, columns))]
        self.tops = np.cumsum([max(text_height(t, size) for t in row) for row in rows])
        *lefts, end = starts(columns)
        self.lefts = np.array(lefts) - (end - space) / 2
        self.width = max(end - space, text_width(self.title, size))
        self.height = float(self.tops[-1])

    def draw(self, figure: Sheet, middle: float, top: float) -> None:
        figure.write(middle, top, self.title, ha="center", va="top")
        for index, (handle, text) in enumerate(zip(self.handles, self.texts, strict=True)):
            row, column = divmod(index, len(self.lefts))
            x, y = middle + self.lefts[column], top + self.tops[row : row + 2].mean()
            figure.write(x + self.indent, y, text, va="center")
            figure.add_artist(self._symbol(handle, x, y)).set_transform(figure.page)

    def _symbol(self, handle: Any, x: float, y: float) -> Artist:
        if isinstance(handle, Line2D):
            line = Line2D(x + np.linspace(0, self.length, 3), [y] * 3, markevery=[1])
            line.update_from(handle)
            line.set(clip_on=False, drawstyle="default")
            return line
        # A patch has one of each, and a collection a list.
        face, edge = handle.get_facecolor(), handle.get_edgecolor()
        look: dict[str, Any] = {"lw": np.max(handle.get_linewidth()), "hatch": handle.get_hatch()}
        look |= {"fc": np.ravel(face), "ec": np.ravel(edge) if len(edge) else "none"}
        return Rectangle((x, y - 0.35 * small()), self.length, 0.7 * small(), **look)
