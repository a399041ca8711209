"""Bars of shares, and tables of shaded cells. Name their rows with `label_rows`."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator, PercentFormatter

from twinfer.formatting import percent
from twinfer.plotting.canvas import Key, legend, sheet, write
from twinfer.plotting.style import INK, colour
from twinfer.plotting.text import small, text_width

# Paul Tol's light scheme: safe for colour-blind readers, and pale enough to carry dark text.
_FILLS = ("#77AADD", "#EE8866", "#EEDD88", "#44BB99", "#FFAABB", "#99DDFF", "#BBCC33", "#DDDDDD")


def patches(names: Sequence[str], fills: Sequence[Any]) -> Key:
    return {name: Patch(color=fill) for name, fill in zip(names, fills, strict=True)}


def _boxes(axes: Axes, left: Any, right: Any, y: Any, height: float, fills: Any) -> None:
    corners = [
        (x, y + side * height / 2) for x, side in ((left, -1), (right, -1), (right, 1), (left, 1))
    ]
    boxes = list(np.transpose(corners, (2, 0, 1)))
    axes.add_collection(PolyCollection(boxes, facecolors=fills, edgecolors="white", linewidths=0.5))


def _percent_axis(axes: Axes) -> None:
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_locator(FixedLocator([0, 0.25, 0.5, 0.75, 1]))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    sheet(axes).fixed_scale.add(axes)


def draw_shares(
    axes: Axes,
    counts: np.ndarray,
    levels: Sequence[str],
    *,
    ordered: bool = False,
    title: str = "",
) -> None:
    """A bar at 0, 1, ... for each row of counts, divided by level, with a key under `title`.

    Levels that are `ordered`, or too many to have a hue each, run from light to dark.
    """
    shares = counts / np.where(totals := counts.sum(axis=1, keepdims=True), totals, 1)
    fills: list[Any] = list(_FILLS[: len(levels)])
    if ordered or len(levels) > len(_FILLS):
        fills = list(mpl.colormaps["YlGnBu"](np.linspace(0.1, 0.92, len(levels)))[:, :3])
    rows, columns = np.nonzero(shares > 0)
    widths, ends = shares[rows, columns], shares.cumsum(axis=1)[rows, columns]
    _boxes(axes, ends - widths, ends, rows, 0.78, [fills[column] for column in columns])
    _percent_axis(axes)
    legend(axes, patches(levels, fills), title)

    def write_shares() -> None:
        size = 0.92 * small()
        if axes.bbox.height / len(counts) < 1.3 * size:
            return
        # Without its sign, which the axis has, a number fits a far narrower part.
        signed = 0.12 * axes.bbox.width > text_width("00%", size) + 2
        for row, column, width, end in zip(rows, columns, widths, ends, strict=True):
            text = percent(width) if signed else percent(width).removesuffix("%")
            if text_width(text, size) + 2 < width * axes.bbox.width:
                dark = np.dot(to_rgb(fills[column]), (0.3, 0.59, 0.11)) < 0.5
                ink = "white" if dark else INK
                write(axes, end - width / 2, int(row), text, ha="center", size=size, color=ink)

    sheet(axes).finishing.append(write_shares)


def draw_bars(axes: Axes, shares: Mapping[str, Sequence[float] | np.ndarray]) -> None:
    """At 0, 1, ..., a bar with its percentage for each series. Allow 1.3 lines for each."""
    height = 0.8 / len(shares)
    for index, (name, own) in enumerate(shares.items()):
        right, fill = np.asarray(own, dtype=float), colour(5 * index)
        y = np.arange(len(right)) + height * (index - (len(shares) - 1) / 2)
        _boxes(axes, 0 * right, right, y, height, fill)
        for share, at in zip(right, y, strict=True):
            write(axes, share, at, percent(share), right=2, size=0.92 * small())
        if len(shares) > 1:
            legend(sheet(axes), {name: Patch(color=fill)})
    _percent_axis(axes)


def draw_cells(axes: Axes, cells: Mapping[tuple[int, int], tuple[Any, Sequence[str]]]) -> None:
    """By row and column, each cell's fill and texts, of which the first that fits is written."""
    rows, columns = np.transpose(list(cells))
    _boxes(axes, columns - 0.5, columns + 0.5, rows, 1, [fill for fill, _ in cells.values()])
    axes.set(xlim=(-0.5, columns.max() + 0.5), frame_on=False)
    axes.tick_params(bottom=False)

    def write_texts() -> None:
        room = axes.bbox.width / (columns.max() + 1) - 3
        for (row, column), (_, texts) in cells.items():
            if text := next((text for text in texts if text_width(text, small()) < room), ""):
                write(axes, column, row, text, ha="center")

    sheet(axes).finishing.append(write_texts)
