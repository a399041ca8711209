"""The plot of groups: every point, a centre with error bars, and brackets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from twinfer import formatting as fmt
from twinfer.plotting import points, style
from twinfer.plotting.canvas import columns, full_width, label_groups, legend, note, sheet, write
from twinfer.plotting.intervals import Interval
from twinfer.plotting.style import INK, MUTED, options
from twinfer.plotting.text import small, text_width

_FEW = 6
_MOST_PAIRS = 200
_MOST_IN_A_SWARM = 200
MOST_BRACKETS = 15
_DIAMETERS = (5.0, 4.2, 3.5, 2.9, 2.4)
_STARS = {0.001: "***", 0.01: "**", 0.05: "*"}

Cell = tuple[str, str]
"""A group and its series, which is "" where there are none."""


@dataclass(frozen=True)
class Bracket:
    """A planned comparison of two groups, or of two (group, series)."""

    first: str | Cell
    second: str | Cell
    p_value: float


def draw_groups(
    axes: Axes,
    values: np.ndarray | pd.Series,
    groups: pd.Series,
    means: Sequence[Interval],
    *,
    confidence: float,
    centre: str = "means",
    log: bool = False,
    series: pd.Series | None = None,
    pairs: np.ndarray | pd.Series | None = None,
    colour: pd.Series | None = None,
    brackets: Sequence[Bracket] = (),
    test: str = "",
) -> None:
    """Draw groups along x, and say in the caption what the symbols are.

    `values`, `groups`, `series`, `pairs` and `colour` have an entry for each row. `series` splits
    each group, and its name heads the key. Rows that share a value of `pairs` are joined. `means`
    are labelled by group and series, and `centre` says what they are; the user's `error_bars` may
    replace them. With `log`, values are in their own unit and summaries are geometric. `test` is
    where the brackets' p-values come from, such as "Welch's t test".
    """
    y, names = np.asarray(values, dtype=float), points.levels(groups)
    splits = [""] if series is None else points.levels(series)
    cell_of = points.codes(groups) * len(splits) + (0 if series is None else points.codes(series))
    slot = 0.8 / len(splits)
    places = {
        (name, split): index + (within - (len(splits) - 1) / 2) * slot
        for index, name in enumerate(names)
        for within, split in enumerate(splits)
    }
    members = {cell: np.flatnonzero(cell_of == code) for code, cell in enumerate(places)}
    label_groups(axes, names)
    if log:
        axes.set_yscale("log")
    pair_of = None if pairs is None else pd.factorize(pairs)[0]
    rows = _shown(axes, y, list(members.values()), pair_of)
    x = np.array(list(places.values()))[cell_of[rows]]
    artists = points.draw_rows(axes, x, y[rows], rows, series, colour)
    joins = None if pair_of is None else _join(axes, pair_of[rows], x)

    def arrange() -> None:
        moved = x + _offsets(axes, x, y[rows], slot * (0.9 if joins is None else 0.4), artists)
        for artist, own in artists:
            artist.set_xdata(moved[own])
        if joins:
            joins[0].set_data(*(np.append(along, np.nan)[joins[1]] for along in (moved, y[rows])))

    sheet(axes).finishing.append(arrange)
    sheet(axes).honoured.add("error_bars")
    if options().error_bars == "ci" and means:
        level = fmt.level_percent(confidence)
        note(axes, f"Horizontal lines are {centre}, with {level} confidence intervals.")
    elif options().error_bars != "ci":
        means = _observed(axes, {cell: y[own] for cell, own in members.items() if len(own)}, log)
    # Between two groups of pairs, the bars would be lost among the lines.
    aside = 0.27 if joins and len(places) == 2 else 0
    width = min(0.14 if aside else 0.6 * slot, 40 / _least_unit(axes))
    for index, split in enumerate(splits):
        own = [mean for mean in means if mean.series == split]
        at = np.array([places[mean.label, split] for mean in own])
        ink = INK if series is None or colour is not None else style.colour(index)
        _draw_bars(axes, at + aside * np.sign(at - 0.5), own, width)
        if series is not None:
            look = {"color": ink, "linestyle": style.dash(index), "linewidth": 0.9}
            axes.plot(at, [mean.estimate for mean in own], zorder=1, **look)
            handle = Line2D([], [], marker=style.marker(index), **look)
            legend(sheet(axes), {split: handle}, str(series.name))
    if options().brackets and (known := [b for b in brackets if not np.isnan(b.p_value)]):
        _draw_brackets(axes, known, places, test)


def _shown(
    axes: Axes, y: np.ndarray, members: list[np.ndarray], pair_of: np.ndarray | None
) -> np.ndarray:
    if pair_of is not None:
        count = int(pair_of.max()) + 1
        some = f" ({_MOST_PAIRS} of {fmt.count(count)}, chosen at random)" * (count > _MOST_PAIRS)
        note(axes, f"Points are observations, and grey lines join each pair{some}.")
        return np.flatnonzero(np.isin(pair_of, points.thinned(count, _MOST_PAIRS)))
    most = max(20, 2 * points.MAX_POINTS // len(members))
    rows = [
        np.unique(own[[*points.thinned(len(own), most), y[own].argmin(), y[own].argmax()]])
        for own in members
        if len(own)
    ]
    some = f" (in a group of over {most:,}, that many at random and the extremes)"
    note(axes, f"Points are observations{some * (max(map(len, members)) > most)}.")
    return np.concatenate(rows)


def _join(axes: Axes, pair_of: np.ndarray, x: np.ndarray) -> tuple[Line2D, np.ndarray]:
    """An empty line, and the order in which it visits the points, with -1 between pairs."""
    order = np.lexsort((x, pair_of))
    alpha = 0.7 if len(x) < 80 else 0.3
    [line] = axes.plot([], [], color=MUTED, linewidth=0.6, alpha=alpha, zorder=1)
    return line, np.insert(order, np.flatnonzero(np.diff(pair_of[order])) + 1, -1)


def _offsets(
    axes: Axes, x: np.ndarray, y: np.ndarray, room: float, artists: list[tuple[Line2D, np.ndarray]]
) -> np.ndarray:
    """A swarm of the largest points that fit side by side, or else a cloud."""
    heights = axes.transData.transform(np.c_[x, y])[:, 1]
    unit, offsets = axes.bbox.width / np.ptp(axes.get_xlim()), np.zeros(len(x))
    cells = sorted((np.flatnonzero(x == place) for place in np.unique(x)), key=len, reverse=True)
    sizes = [size for size in _DIAMETERS if size <= 1.25 * artists[0][0].get_markersize()]
    for size in sizes if len(cells[0]) <= _MOST_IN_A_SWARM else ():
        # A square's corners need more than its width.
        pitch = size + 0.5
        for own in cells:
            if (found := points.swarm(heights[own] / pitch, room * unit / pitch - 1)) is None:
                break
            offsets[own] = found * pitch / unit
        else:
            offsets *= np.clip((room - pitch / unit) / (2 * np.abs(offsets).max() or 1), 1, 1.6)
            for artist, _ in artists:
                artist.set(
                    markersize=size * (0.75 if artist.get_marker() == "D" else 1), alpha=0.85
                )
                if len(cells[0]) <= _FEW:
                    # A short interval's lines would bury so few points, and they cannot bury it.
                    artist.set(zorder=4, markeredgecolor="white", markeredgewidth=0.4)
            return offsets
    for own in cells:
        offsets[own] = 0.85 * room * points.spread(heights[own])
    return offsets


def _observed(axes: Axes, cells: dict[Cell, np.ndarray], log: bool) -> list[Interval]:
    bars, found = options().error_bars, []
    for (name, split), values in cells.items():
        if bars == "iqr":
            ends = np.quantile(values, [0.5, 0.25, 0.75])
        else:
            values = np.log(values) if log else values
            sd = values.std(ddof=1) if len(values) > 1 else np.nan
            reach = sd if bars == "sd" else sd / np.sqrt(len(values))
            ends = values.mean() + np.array([0, -reach, reach])
            ends = np.exp(ends) if log else ends
        found.append(Interval(name, ends[0], ends[1], ends[2], split))
    spread = "standard deviation" if bars == "sd" else "standard error"
    if bars == "iqr":
        note(axes, "Horizontal lines are the observed medians, with bars to the quartiles.")
    elif log:
        bars_are = f"multiplied and divided by one geometric {spread}"
        note(axes, f"Horizontal lines are the observed geometric means, {bars_are}.")
    else:
        note(axes, f"Horizontal lines are the observed means, with bars of ± one {spread}.")
    return found


def _least_unit(axes: Axes) -> float:
    """The fewest points that are likely to lie between groups, once the panel has its size."""
    return (full_width() - 8 * small()) / columns(axes) / np.ptp(axes.get_xlim())


def _draw_bars(axes: Axes, at: np.ndarray, means: Sequence[Interval], width: float) -> None:
    """Lines alone, since a marker would hide a point or a short interval."""
    estimate, lower, upper = (
        np.array([(m.estimate, m.lower, m.upper) for m in means]).reshape(-1, 3).T
    )
    gap, cap = np.full(len(at), np.nan), width / 3
    across = np.c_[at - cap, at + cap, gap, at, at, gap, at - cap, at + cap, gap]
    up = np.c_[lower, lower, gap, lower, upper, gap, upper, upper, gap]
    axes.plot(across.ravel(), up.ravel(), color=INK, linewidth=0.9, zorder=3)
    across, up = np.c_[at - width / 2, at + width / 2, gap], np.c_[estimate, estimate, gap]
    axes.plot(across.ravel(), up.ravel(), color=INK, linewidth=1.3, zorder=3)


def _draw_brackets(
    axes: Axes, brackets: Sequence[Bracket], places: dict[Cell, float], test: str
) -> None:
    """Above the panel, where neither the points nor the axis's range can meet them."""
    figure = sheet(axes)
    if len(brackets) > MOST_BRACKETS:
        note(axes, f"The {len(brackets)} comparisons are too many for brackets.")
        return
    figure.honoured.add("brackets")
    stars = options().brackets == "stars"
    spans = []
    for one in brackets:
        left, right = sorted(
            places[(c, "") if isinstance(c, str) else c] for c in (one.first, one.second)
        )
        mark = next((text for p, text in _STARS.items() if one.p_value < p), "ns")
        spans.append((right - left, left, right, mark if stars else fmt.p_equals(one.p_value)))
    unit = _least_unit(axes)
    taken: list[tuple[float, float, int]] = []
    for span, left, right, text in sorted(spans):
        middle, half = (left + right) / 2, max(span, (text_width(text, small()) + 3) / unit) / 2
        under = [
            tier for a, b, tier in taken if a < middle + half - 1e-9 and middle - half < b - 1e-9
        ]
        tier = min(set(range(len(under) + 1)) - set(under))
        taken.append((middle - half, middle + half, tier))
        rise = 5 + 2 * small() * tier
        base = figure.moved(axes.get_xaxis_transform(), 0, rise)
        ends = [left + 1.5 / unit, right - 1.5 / unit]
        # Marker 3 is a tick downwards.
        line = Line2D(ends, [1, 1], color=INK, lw=0.7, marker=3, ms=3, mew=0.7, transform=base)
        axes.add_artist(line).set_clip_on(False)
        # Asterisks sit at the top of their line.
        up = -0.4 * small() if "*" in text else 1
        write(axes, middle, 1, text, place=base, up=up, ha="center", va="bottom")
    key = ": * p < 0.05, ** p < 0.01, *** p < 0.001, ns p ≥ 0.05" * stars
    note(axes, f"Brackets give p{f' from {test}' if test else ''}{key}.")
