"""Fitting a figure's panels, labels and keys to its width. The height grows as they need.

matplotlib's layout engines cannot wrap a label or drop a tick, so in a journal's column they let
text collide. They also cost as much as the drawing. Lengths are in points, down from the top.
"""

import math
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import ScaledTranslation

from twinfer.plotting.canvas import Sheet, full_width
from twinfer.plotting.keys import fit_key
from twinfer.plotting.style import MUTED, POINTS_PER_INCH, options
from twinfer.plotting.text import plain, small, text_height, text_width, widest_word, wrap
from twinfer.plotting.ticks import fit_names, fit_numbers

_EDGE = 3
_PAD = 4
_TICK = 6
_MOST_PASSES = 6
_LEFT, _RIGHT, _TOP, _BOTTOM = range(4)


class _Panel:
    def __init__(self, figure: Sheet, axes: Axes) -> None:
        self.figure, self.axes = figure, axes
        self.margins = self.y_margins = np.zeros(4)
        """How far all its text, and that of its y axis, reach beyond each side."""
        spec: Any = axes.get_subplotspec()
        self.row, self.column = spec.rowspan.start, spec.colspan.start
        self.x_ticker = axes.xaxis.get_major_locator(), axes.xaxis.get_major_formatter()
        self.y_ticker = axes.yaxis.get_major_locator(), axes.yaxis.get_major_formatter()

    def fit_y(self, height: float) -> None:
        axes, size = self.axes, mpl.rcParams["font.size"]
        if not isinstance(self.y_ticker[0], FixedLocator):
            fit_numbers(axes.yaxis, height, *self.y_ticker)
        reach = max((_size(label)[0] + _TICK for label in axes.get_yticklabels()), default=0)
        if self.column and not axes.yaxis.get_tick_params()["labelleft"]:
            axes.set_ylabel("")
        if label := axes.get_ylabel():
            names = axes.texts if axes in self.figure.row_heights else []
            reach = max([reach, *(axes.bbox.x0 - name.get_window_extent().x0 for name in names)])
            axes.set_ylabel(label := wrap(label, max(height, widest_word(label, size)), size))
            axes.yaxis.set_label_coords(0, 0.5, self._moved(-reach - _PAD, 0))
            reach += _PAD + text_height(label, size)
        beyond = max(0.6 * small(), (text_width(label, size) - height) / 2)
        self.margins = self.y_margins = np.array([reach, 0, beyond, beyond])

    def fit_x(self, width: float) -> None:
        """Choose the ticks, and measure them and whatever else was written beside the panel."""
        axes = self.axes
        if names := self.figure.group_names.get(axes):
            fit_names(axes, names, width)
        else:
            fit_numbers(axes.xaxis, width, *self.x_ticker)
        # The side margins never shrink from one pass to the next, so the passes settle.
        box, reaches = axes.bbox, [self.y_margins, self.margins * [1, 1, 0, 0]]
        for label in axes.get_xticklabels():
            at = axes.get_xaxis_transform().transform((label.get_position()[0], 0))[0]
            (wide, high), angle = _size(label), math.radians(label.get_rotation())
            left = wide * math.cos(angle) if angle else wide / 2
            right = high * math.sin(angle) if angle else wide / 2
            down = _TICK + wide * math.sin(angle) + high * math.cos(angle)
            reaches.append(np.array([box.x0 - at + left, at + right - box.x1, 0, down]))
        for text in axes.texts:
            own = text.get_window_extent()
            sides = box.x0 - own.x0, own.x1 - box.x1, own.y1 - box.y1, box.y0 - own.y0
            reaches.append(np.array(sides))
        self.margins = np.max(reaches, axis=0)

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
            shift = (np.mean(shared) if shared else self._centre(wide, start, end)) - box.x0
            axes.xaxis.set_label_coords(0, 0, self._moved(shift, -self.margins[_BOTTOM] - _PAD))
            self.margins[_BOTTOM] += _PAD + text_height(label, size)
        for (under, name), entries in self.figure.keys.items():
            if under is axes:
                key = fit_key(self.figure, name, entries, end - start)
                own = key.get_window_extent()
                shift = self._centre(own.width, start, end) - box.x0
                key.set_bbox_to_anchor((0, 0), self._moved(shift, -self.margins[_BOTTOM] - _PAD))
                self.margins[_BOTTOM] += _PAD + own.height

    def _centre(self, wide: float, start: float, end: float) -> float:
        return max(start + wide / 2, min(self.axes.bbox.intervalx.mean(), end - wide / 2))

    def _moved(self, right: float, up: float) -> Any:
        inches = right / POINTS_PER_INCH, up / POINTS_PER_INCH
        return self.axes.transAxes + ScaledTranslation(*inches, self.figure.dpi_scale_trans)


def _size(text: Text) -> tuple[float, float]:
    words, size = text.get_text(), float(text.get_fontsize())
    return text_width(words, size, text.get_fontweight() == "bold"), text_height(words, size)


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


def _heading(figure: Sheet) -> list[tuple[Text, float]]:
    """The title and statistics, if the user wants them on the figure, each with its height."""
    size, lines = mpl.rcParams["font.size"], []
    for wanted, text, scale, bold in (
        (options().title, figure.title, 1.1, True),
        (options().statistics, figure.statistics, 0.9, False),
    ):
        if wanted and text:
            text = wrap(plain(text), full_width() - 2 * _EDGE, scale * size, bold)
            style: dict[str, Any] = {"weight": "bold"} if bold else {"color": MUTED}
            artist = figure.text(
                _EDGE / full_width(), 1, text, va="top", size=scale * size, **style
            )
            lines.append((artist, text_height(text, scale * size) + _PAD))
    return lines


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
        figure.set_size_inches(width / POINTS_PER_INCH, height / POINTS_PER_INCH)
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

    heading = _heading(figure)
    above, below = _widest(panels, _TOP, down), _widest(panels, _BOTTOM, down)
    first = _EDGE + sum(high for _, high in heading)
    bottoms = first - gap + np.cumsum(gap + above + heights + below)
    keys = [
        fit_key(figure, title, entries, width - 2 * _EDGE)
        for (under, title), entries in figure.keys.items()
        if under is None
    ]
    key_heights = [key.get_window_extent().height + 1.5 * _PAD for key in keys]
    height = bottoms[-1] + sum(key_heights) + _EDGE
    place(starts, widths, bottoms - below - heights, height)
    top: float = _EDGE
    for text, high in heading:
        text.set_y(1 - top / height)
        top += high
    top = bottoms[-1] + 1.5 * _PAD
    for key, high in zip(keys, key_heights, strict=True):
        key.set_bbox_to_anchor((0.5, 1 - top / height))
        top += high
    for finish in figure.finishing:
        finish()
