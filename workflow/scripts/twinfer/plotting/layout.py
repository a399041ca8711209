"""Fitting a figure's panels, labels and keys to its width. The height grows as they need.

matplotlib's layout engines cannot wrap a label or drop a tick, so in a journal's column they let
text collide. They also cost as much as the drawing. Lengths are in points, down from the top.
"""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from twinfer.plotting.canvas import Sheet, full_width, names_rows
from twinfer.plotting.keys import FittedKey
from twinfer.plotting.lettering import extent
from twinfer.plotting.style import MUTED, options
from twinfer.plotting.text import plain, small, text_height, text_width, widest_word, wrap
from twinfer.plotting.ticks import Ruler, fit_names, fit_numbers

_EDGE = 3
_PAD = 4
_MOST_PASSES = 6
_LEFT, _RIGHT, _TOP, _BOTTOM = range(4)


class _Panel:
    def __init__(self, figure: Sheet, axes: Axes) -> None:
        self.figure, self.axes = figure, axes
        self.margins = self.y_margins = np.zeros(4)
        """How far all its text, and that of its y axis, reach beyond each side."""
        spec: Any = axes.get_subplotspec()
        self.row, self.column = spec.rowspan.start, spec.colspan.start
        self.x_ruler, self.y_ruler = Ruler(axes.xaxis), Ruler(axes.yaxis)
        self.keys: list[tuple[FittedKey, float, float]] = []
        """Each with its middle, and how far below the panel it starts."""

    def fit_y(self, height: float) -> None:
        axes, size, moved = self.axes, mpl.rcParams["font.size"], self.figure.moved
        if not isinstance(self.y_ruler.locator, FixedLocator):
            fit_numbers(self.y_ruler, height)
        names = axes.texts if axes in self.figure.row_heights else self.y_ruler.labels()
        reach = max([0, *(axes.bbox.x0 - extent(name).x0 for name in names)])
        if self.column and not names_rows(axes):
            axes.set_ylabel("")
        if label := axes.get_ylabel():
            axes.set_ylabel(label := wrap(label, max(height, widest_word(label, size)), size))
            axes.yaxis.set_label_coords(0, 0.5, moved(axes.transAxes, -reach - _PAD, 0))
            reach += _PAD + text_height(label, size)
        beyond = max(0.6 * small(), (text_width(label, size) - height) / 2)
        self.margins = self.y_margins = np.array([reach, 0, beyond, beyond])

    def fit_x(self, width: float) -> None:
        """Choose the ticks, and measure them and whatever else was written beside the panel."""
        axes = self.axes
        if names := self.figure.group_names.get(axes):
            fit_names(self.x_ruler, names, width)
        else:
            fit_numbers(self.x_ruler, width)
        # The side margins never shrink from one pass to the next, so the passes settle.
        box, reaches = axes.bbox, [self.y_margins, self.margins * [1, 1, 0, 0]]
        for own in map(extent, [*self.x_ruler.labels(), *axes.texts]):
            sides = box.x0 - own.x0, own.x1 - box.x1, own.y1 - box.y1, box.y0 - own.y0
            reaches.append(np.array(sides))
        self.margins = np.nanmax(reaches, axis=0)

    def fit_captions(self, start: float, end: float, shared: tuple[float, float] | None) -> None:
        """The title, x label and key may run from `start` to `end`, wider than the panel.

        An x label that serves a row of panels is centred on their `shared` span.
        """
        axes, size, box = self.axes, mpl.rcParams["font.size"], self.axes.bbox
        if title := axes.get_title("left"):
            words = min(end - start, widest_word(title, size))
            room = end - box.x0 if box.x0 - start < 4 * size else end - start
            title = wrap(title, max(room, words), size)
            shift = min(0, end - box.x0 - text_width(title, size))
            pad = _PAD + (self.margins[_TOP] > small()) * self.margins[_TOP]
            axes.set_title(title, x=shift / box.width, pad=pad)
            self.margins[_TOP] = pad + text_height(title, size)
        if label := axes.get_xlabel():
            axes.set_xlabel(label := wrap(label, np.ptp(shared or (start, end)), size))
            wide = text_width(label, size)
            middle = np.mean(shared) if shared else self._centre(wide, start, end)
            shift = middle - box.intervalx.mean(), -self.margins[_BOTTOM] - _PAD
            axes.xaxis.set_label_coords(0.5, 0, self.figure.moved(axes.transAxes, *shift))
            self.margins[_BOTTOM] += _PAD + text_height(label, size)
        for (under, name), entries in self.figure.keys.items():
            if under is axes:
                key = FittedKey(name, entries, end - start)
                middle = self._centre(key.width, start, end)
                self.keys.append((key, middle, self.margins[_BOTTOM] + _PAD))
                self.margins[_BOTTOM] += _PAD + key.height

    def _centre(self, wide: float, start: float, end: float) -> float:
        return max(start + wide / 2, min(self.axes.bbox.intervalx.mean(), end - wide / 2))


def _heights(figure: Sheet, panels: list[_Panel], ratios: np.ndarray, across: int) -> np.ndarray:
    """A row of panels that all list names is as high as the names need."""
    line, down = 1.35 * mpl.rcParams["font.size"], len(ratios)
    if figure.text_lines:
        total = max(figure.text_lines - 3 * down, 3 * down) * line
    else:
        usual = np.clip(0.62 * full_width() / across, 7 * line, 17 * line)
        total = down * usual if down == 1 else down * min(usual, 9 * line)
    heights = np.zeros(down)
    for panel in panels:
        share = total * ratios[panel.row] / ratios.sum()
        heights[panel.row] = max(heights[panel.row], figure.row_heights.get(panel.axes, share))
    return heights


def _write_heading(figure: Sheet) -> float:
    """The title and statistics, if the user wants them on the figure. Returns where they end."""
    top: float = _EDGE
    for wanted, text, scale, bold in (
        (options().title, figure.title, 1.1, True),
        (options().statistics, figure.statistics, 0.9, False),
    ):
        if wanted and text:
            size = scale * mpl.rcParams["font.size"]
            text = wrap(plain(text), full_width() - 2 * _EDGE, size, bold)
            look = {"weight": "bold"} if bold else {"color": MUTED}
            figure.write(_EDGE, top, text, va="top", size=size, **look)
            top += text_height(text, size) + _PAD
    return top


def _widest(panels: list[_Panel], side: int, count: int) -> np.ndarray:
    """The largest margin on one side, for each column or row."""
    margins = np.zeros(count)
    for panel in panels:
        at = panel.column if side in (_LEFT, _RIGHT) else panel.row
        margins[at] = max(margins[at], panel.margins[side])
    return margins


def lay_out(figure: Sheet) -> None:
    """Call this once, when all is drawn. The panels must be the cells of one grid."""
    width, gap = full_width(), mpl.rcParams["font.size"]
    panels = [_Panel(figure, axes) for axes in figure.axes]
    grid: Any = figure.axes[0].get_gridspec()
    down, across = grid.get_geometry()
    shares = np.array(grid.get_width_ratios()) / sum(grid.get_width_ratios())
    heights = _heights(figure, panels, np.array(grid.get_height_ratios()), across)

    def place(starts: np.ndarray, widths: np.ndarray, tops: np.ndarray, height: float) -> None:
        figure.resize(width, height)
        for p in panels:
            bottom = height - tops[p.row] - heights[p.row]
            box = np.array([starts[p.column], bottom, widths[p.column], heights[p.row]])
            p.axes.set_position(tuple(box / [width, height, width, height]))

    for panel in panels:
        panel.fit_y(heights[panel.row])
    # The ticks depend on the panels' widths, which depend on how far the ticks overhang.
    widths = np.zeros(across)
    for _ in range(_MOST_PASSES):
        lefts, rights = _widest(panels, _LEFT, across), _widest(panels, _RIGHT, across)
        free = width - 2 * _EDGE - lefts.sum() - rights.sum() - gap * (across - 1)
        if np.allclose(widths, widths := shares * max(free, 0.1 * width), atol=0.5):
            break
        ends = _EDGE - gap + np.cumsum(gap + lefts + widths + rights)
        starts = ends - rights - widths
        place(starts, widths, np.zeros(down), heights.max())
        for panel in panels:
            panel.fit_x(widths[panel.column])
    labels = {panel.axes.get_xlabel() for panel in panels}
    shared = (starts[0], ends[-1]) if down == 1 < across and len(labels) == 1 else None
    if shared:
        panels[0].margins[_BOTTOM] = max(panel.margins[_BOTTOM] for panel in panels)
        for panel in panels[1:]:
            panel.axes.set_xlabel("")
    for panel in panels:
        panel.fit_captions((starts - lefts)[panel.column], ends[panel.column], shared)

    above, below = _widest(panels, _TOP, down), _widest(panels, _BOTTOM, down)
    feet = _write_heading(figure) - gap + np.cumsum(gap + above + heights + below) - below
    for panel in panels:
        for key, middle, drop in panel.keys:
            key.draw(figure, middle, feet[panel.row] + drop)
    end = feet[-1] + below[-1]
    for (under, title), entries in figure.keys.items():
        if under is None:
            key = FittedKey(title, entries, width - 2 * _EDGE)
            key.draw(figure, width / 2, end + 1.5 * _PAD)
            end += 1.5 * _PAD + key.height
    place(starts, widths, feet - heights, end + _EDGE)
    for finish in figure.finishing:
        finish()
