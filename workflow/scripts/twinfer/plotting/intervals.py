"""Estimates with their intervals, one to a row: the forest plot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import blended_transform_factory

from twinfer import formatting
from twinfer.plotting import canvas
from twinfer.plotting.canvas import full_width, legend, note, sheet, write
from twinfer.plotting.style import CLASSICAL, FAINT, MUTED, colour, marker
from twinfer.plotting.text import plain, small, text_height, text_width, widest_word, wrap

_MARKER = 4.5
_GAP = 6
_LEAST_SHARE = 0.27
_STRIP = "#F0F0F0"


@dataclass(frozen=True)
class Interval:
    """Intervals with the same label and heading share a row."""

    label: str
    estimate: float
    lower: float
    upper: float
    series: str = ""
    """Each series has its own colour and marker."""
    heading: str = ""
    """A line in bold above the rows that have it, such as a subgroup's column."""
    cells: Sequence[str] = ()
    """The row's text in each of the plot's `columns`."""


def draw_intervals(
    axes: Axes,
    intervals: Sequence[Interval],
    *,
    null: float | None = 0.0,
    log: bool = False,
    values: bool = True,
    key: bool = True,
    header: str = "",
    columns: Sequence[str] = (),
) -> None:
    """Draw rows from the top down. The first series is black: list the classical one first.

    `null` draws a reference line. `values` prints the numbers at the right, under `header`.
    `columns` heads text between the names and the axis, such as each arm's events.
    A NaN estimate or limit is left undrawn, and an arrow shows a limit beyond the axis.
    """
    numbers = np.array([(i.estimate, i.lower, i.upper) for i in intervals], float).reshape(-1, 3)
    texts = formatting.estimates([*map(tuple, numbers.tolist())], ratio=log) if values else []
    beside = max((text_width(text, small()) for text in texts), default=0)
    if beside > full_width() / 2:
        note(axes, "The numbers are too long to print beside the intervals.")
        texts, beside = [], 0
    (headings, starts), folded = _fit_columns(intervals, columns), ""
    if columns and beside + starts[0] > 0.55 * full_width():
        folded = f"In brackets: {_bracketed(columns)}"
        intervals = [
            replace(one, label=f"{one.label} ({_bracketed(one.cells)})") if one.cells else one
            for one in intervals
        ]
        headings, starts = _fit_columns(intervals, ())
    y = _place_rows(axes, intervals, beside, starts, folded)
    for heading, start in zip(headings, starts, strict=False):
        _write(axes, heading, 0, 0, -start, weight="bold", va="bottom")
    for at, text in zip(y, texts, strict=False):
        _write(axes, text, 1, at, _GAP)
    if header and texts:
        text = wrap(plain(header), max(beside, full_width() / 4), small(), bold=True)
        _write(axes, text, 1, 0, _GAP, weight="bold", va="bottom")
    if log:
        axes.set_xscale("log")
    series = np.array([interval.series for interval in intervals])
    for index, name in enumerate(names := list(dict.fromkeys(series.tolist()))):
        ink = colour(index - 1) if index else CLASSICAL
        _draw_series(axes, y[series == name], numbers[series == name], ink, marker(index))
        if key and len(names) > 1:
            handle = Line2D([], [], marker=marker(index), markersize=_MARKER, color=ink)
            legend(sheet(axes), {name: handle})
    if np.isnan(numbers[:, 1:]).all():
        # With no bar to lead the eye, a point is far from its name.
        axes.hlines(y, 0, 1, FAINT, linewidth=0.5, transform=axes.get_yaxis_transform(), zorder=0)
    if null is not None:
        axes.axvline(null, color=MUTED, linewidth=0.7, zorder=1)


def _write(axes: Axes, text: str, x: float, y: float, offset: float, **look: Any) -> None:
    write(axes, x, y, text, place=axes.get_yaxis_transform(), right=offset, **look)


def _bracketed(cells: Sequence[str]) -> str:
    return "; ".join(cells).translate(str.maketrans("()", "[]"))


def _fit_columns(
    intervals: Sequence[Interval], columns: Sequence[str]
) -> tuple[list[str], list[float]]:
    """Their headings, wrapped, and how far left of the axis each starts, followed by 0."""
    headings, starts = list[str](), [0.0]
    for index, column in reversed(list(enumerate(map(plain, columns)))):
        cells = [text_width(one.cells[index], small()) for one in intervals if one.cells]
        room = max([*cells, widest_word(column, small(), bold=True), 0.13 * full_width()])
        headings.insert(0, wrap(column, room, small(), bold=True))
        starts.insert(
            0, starts[0] + max([*cells, text_width(headings[0], small(), True)]) + 1.5 * _GAP
        )
    return headings, starts


def _place_rows(
    axes: Axes, intervals: Sequence[Interval], beside: float, starts: Sequence[float], folded: str
) -> np.ndarray:
    """Name the rows, and give each interval's y, which is in points from the top.

    Where names at the left would leave the intervals too little room, each goes above its row.
    """
    rows: dict[tuple[str, str], list[int]] = {}
    for index, interval in enumerate(intervals):
        rows.setdefault((interval.heading, interval.label), []).append(index)
    figure, line = sheet(axes), text_height("x", small())
    spare = (1 - _LEAST_SHARE) * full_width() - beside - starts[0] - 3 * _GAP
    names = canvas.row_names([label for _, label in rows], share=min(0.45, spare / full_width()))
    left = max((text_width(name, small()) for name in names), default=0)
    above = len(figure.axes) == 1 and (left > spare or any(n.count("\n") > 3 for n in names))
    named = canvas.names_rows(axes)
    y, last = np.zeros(len(intervals)), ""
    top = _draw_strip(axes, folded, 0, named, fill="white") if folded else 0.0
    for ((heading, label), own), name in zip(rows.items(), names, strict=True):
        if heading != last:
            top += _draw_strip(axes, heading, top, named, bold=True)
        if above and label:
            top += _draw_strip(axes, label, top, named)
        high = 0.5 * line + max(line * len(own), 0 if above else text_height(name, small()))
        y[own] = top + high / 2 + line * (np.arange(len(own)) - (len(own) - 1) / 2)
        if named and not above:
            _write(axes, name, 0, top + high / 2, -left - _GAP * (1 + bool(starts[0])) - starts[0])
        for cell, start in zip(intervals[own[0]].cells, starts[:-1], strict=False):
            _write(axes, plain(cell), 0, top + high / 2, -start)
        top, last = top + high, heading
    figure.row_heights[axes] = top = max(top, 2 * line)
    axes.set_ylim(top, 0)
    canvas.hide_y_axis(axes)
    return y


def _draw_strip(
    axes: Axes, text: str, top: float, named: bool, bold: bool = False, fill: str = _STRIP
) -> float:
    """A line of text on a grey strip across the whole figure. Returns its height."""
    text = wrap(plain(text), full_width() - 2 * _GAP, small(), bold)
    height, figure = text_height(text, small()) + 2, sheet(axes)
    if named:
        place = blended_transform_factory(figure.transFigure, axes.transData)
        strip = Rectangle((0, top), 1, height, color=fill, linewidth=0, transform=place, zorder=1)
        figure.add_artist(strip)
        look: dict[str, Any] = {"weight": "bold" if bold else "normal", "va": "center"}
        figure.write(3 / full_width(), top + height / 2, text, transform=place, **look)
    return height


def _draw_series(axes: Axes, y: np.ndarray, numbers: np.ndarray, ink: str, shape: str) -> None:
    estimate, lower, upper = numbers.T
    finite = numbers[np.isfinite(numbers)]
    axes.update_datalim(np.c_[finite, 0 * finite], updatey=False)
    axes.autoscale_view(scaley=False)

    def draw() -> None:
        low, high = axes.get_xlim()
        ends = np.where(np.isnan(numbers), estimate[:, None], numbers).clip(low, high)
        gaps = np.full(len(y), np.nan)
        path = np.c_[ends[:, 1:], gaps].ravel(), np.c_[y, y, gaps].ravel()
        axes.add_artist(Line2D(*path, color=ink, linewidth=1.1, solid_capstyle="butt"))
        at = axes.get_xaxis_transform().transform(np.c_[ends.ravel(), 0 * ends.ravel()])[:, 0]
        middle, left, right = at.reshape(-1, 3).T
        # A marker would hide so short an interval, so a thin stroke stands for it.
        short = (np.minimum(middle - left, right - middle) < 0.75 * _MARKER) & (lower < upper)
        inside = (low <= estimate) & (estimate <= high)
        for symbol, x, own in (
            (shape, estimate, inside & ~short),
            ("|", estimate, inside & short),
            (4, ends[:, 1], np.fmin(lower, estimate) < low),
            (5, ends[:, 2], np.fmax(upper, estimate) > high),
        ):
            if own.any():
                size = 1.3 * _MARKER if symbol == "|" else _MARKER
                marks = Line2D(x[own], y[own], ls="", marker=symbol, ms=size, mew=0.9, color=ink)  # type: ignore[arg-type]
                axes.add_artist(marks).set_clip_on(False)
                if isinstance(symbol, int):
                    note(axes, "An arrow shows an interval that runs beyond the axis.")

    sheet(axes).finishing.append(draw)
