"""Raw observations, kept legible and small on disk at any number of rows."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from twinfer.plotting import style
from twinfer.plotting.canvas import legend, note, sheet

MAX_POINTS = 1500
POINTS = "_points"
"""The label of every artist that shows observations."""
_NO_LEVEL = "#A0A0A0"


def thinned(count: int, most: int = MAX_POINTS) -> np.ndarray:
    """Which of `count` rows to draw: all, or the same random choice each time."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def draw_points(
    axes: Axes, x: np.ndarray, y: np.ndarray, colour: str, marker: str = "o", *, among: int = 0
) -> Line2D:
    """Points that shrink and fade as they crowd, `among` all of the panel's. Thin them first."""
    crowding = np.log10(max(len(x), among, 10))
    return axes.plot(
        x,
        y,
        linestyle="",
        marker=marker,
        markersize=float(np.interp(crowding, [1.3, 3.2], [4.5, 2.2])),
        markeredgewidth=0,
        color=colour,
        alpha=float(np.interp(crowding, [1.3, 3.2], [0.85, 0.4])),
        zorder=1.5,
        label=POINTS,
    )[0]


def draw_rows(
    axes: Axes,
    x: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    series: pd.Series | None,
    colour: pd.Series | None,
) -> list[tuple[Line2D, np.ndarray]]:
    """Points for these `rows` of the data, and for each artist which of them it shows.

    A series has its own marker, and its own colour unless the user colours by another column.
    """
    shapes = inks = np.zeros(len(rows), int) if series is None else codes(series)[rows]
    if colour is not None:
        inks = codes(colour)[rows]
        shapes = inks.clip(0) if series is None else shapes
        _colour_key(axes, colour, shaped=series is None)
    # In a crowd the last colour would bury the others, so they take turns.
    turns = np.arange(len(rows)) % (1 + len(rows) // 300 if inks.any() else 1)
    drawn = []
    for turn, ink, shape in np.unique(np.c_[turns, inks, shapes], axis=0):
        own = np.flatnonzero((turns == turn) & (inks == ink) & (shapes == shape))
        look = style.colour(ink) if ink >= 0 else _NO_LEVEL, style.marker(shape)
        drawn.append((draw_points(axes, x[own], y[own], *look, among=len(rows)), own))
    return drawn


def codes(factor: pd.Series) -> np.ndarray:
    return np.asarray(pd.Categorical(factor).codes, dtype=np.intp)


def levels(factor: pd.Series) -> list[str]:
    return [str(level) for level in pd.Categorical(factor).categories]


def _colour_key(axes: Axes, colour: pd.Series, shaped: bool) -> None:
    """A column whose levels are numbered, not named, identifies people and gets no key."""
    sheet(axes).honoured.add("colour")
    if pd.api.types.is_integer_dtype(colour.cat.categories):
        note(axes, f"Each {colour.name} has its own colour.")
        return
    looks = {
        level: (style.colour(index), style.marker(index * shaped))
        for index, level in enumerate(levels(colour))
    }
    if colour.hasnans:
        looks["Not recorded"] = _NO_LEVEL, style.marker(0)
    key = {name: Line2D([], [], ls="", c=ink, marker=m, mew=0) for name, (ink, m) in looks.items()}
    legend(sheet(axes), key, str(colour.name))


def spread(values: np.ndarray) -> np.ndarray:
    """Offsets from −0.5 to 0.5 that widen with the values' density."""
    order = np.argsort(values, kind="stable")
    ordered, offsets = values[order], np.empty(len(values))
    reach = (np.ptp(np.quantile(ordered, [0.05, 0.95])) or 1.0) / 8
    near = np.searchsorted(ordered, ordered + reach) - np.searchsorted(ordered, ordered - reach)
    # The golden ratio spaces neighbours more evenly than random jitter does.
    places = np.arange(len(values)) * 0.6180339887 % 1 - 0.5
    offsets[order] = places * (near - 1).clip(0) / max(near.max(), 8)
    return offsets


def swarm(heights: np.ndarray, room: float) -> np.ndarray | None:
    """Offsets that keep discs of diameter 1 apart, or None if they need more than `room` across."""
    order = np.argsort(heights, kind="stable")
    y, x = heights[order], np.zeros(len(heights))
    firsts = np.searchsorted(y, y - 1, side="right")
    for index in np.flatnonzero(firsts < np.arange(len(y))):
        near = slice(firsts[index], index)
        clearance = np.sqrt(1 - (y[index] - y[near]) ** 2)
        places = np.concatenate([[0], x[near] + clearance, x[near] - clearance])
        free = places[(np.abs(places[:, None] - x[near]) > clearance - 1e-9).all(axis=1)]
        x[index] = free[np.abs(free).argmin()]
        if 2 * abs(x[index]) > room:
            return None
    for cluster in np.split(x, np.flatnonzero(np.diff(y) >= 1) + 1):
        cluster -= (cluster.min() + cluster.max()) / 2
    return x[np.argsort(order)]


def draw_strip(
    axes: Axes,
    position: float,
    values: np.ndarray,
    colour: str,
    *,
    width: float = 0.5,
    most: int = MAX_POINTS,
    horizontal: bool = False,
) -> None:
    """One group's values, spread in proportion to their density.

    Beyond `most` values, evenly spaced order statistics stand for them, the extremes included.
    """
    if len(values):
        ranks = np.linspace(0, len(values) - 1, min(len(values), most)).round().astype(int)
        shown = np.sort(values)[ranks]
        across = position + width * spread(shown)
        draw_points(axes, *((shown, across) if horizontal else (across, shown)), colour)
