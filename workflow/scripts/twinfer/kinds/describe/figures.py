"""Each column's distribution, and the standardised differences between groups."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from twinfer.formatting import capital, count, exact, listing, number, percent
from twinfer.kinds.describe.reading import (
    Described,
    described,
    difference_text,
    differences,
    group_names,
)
from twinfer.kinds.describe.settings import Settings
from twinfer.plotting.bars import draw_shares
from twinfer.plotting.canvas import characters, label_axes, new_figure, plain
from twinfer.plotting.chart import Chart
from twinfer.plotting.histogram import bin_edges
from twinfer.plotting.points import draw_strip
from twinfer.plotting.style import INK, MUTED, colour
from twinfer.present.view import View

_MAX_PAGES = 2
_PAGE_LINES = 48
_MAX_GROUPS = 40
_MAX_DIFFERENCES = 30


def draw(view: View[Settings]) -> Iterator[Chart]:
    columns = [column for column in described(view) if column.varies]
    if not columns:
        yield _completeness(view)
        return
    groups = min(len(view.results.facts["levels"]), _MAX_GROUPS)
    across = max(1, min(3, characters() // 30))
    panel_lines = 5.5 + max(4, 1.4 * groups) if groups else 10.5
    per_page = across * max(1, int(_PAGE_LINES // panel_lines))
    for page, start in enumerate(range(0, len(columns), per_page)[:_MAX_PAGES]):
        shown = columns[start : start + per_page]
        which = f"Columns {start + 1} to {start + len(shown)} of {count(len(columns))}. "
        yield _distributions(
            view, shown, page, which * (len(columns) > per_page), across, panel_lines
        )
    sizes = differences(view).filter([column.name for column in columns if not column.thin])
    if len(sizes := sizes.abs().dropna()) > 1:
        yield _differences(view, sizes)


def _distributions(
    view: View[Settings], columns: list[Described], page: int, which: str, across: int, lines: float
) -> Chart:
    group, levels = view.settings.group, view.results.facts["levels"]
    sizes = view.results["groups"]["n"].tolist()[1 : _MAX_GROUPS + 1]
    if group:
        title = f"Distributions by {view.label(group)}"
        caption = (
            "Boxes span the quartiles, with a line at the median, over the values themselves (or "
            "evenly spaced ranks, where there are many). Bars divide the values present by level."
        )
        if len(levels) > _MAX_GROUPS:
            which += f"The first {_MAX_GROUPS} of {len(levels)} groups. "
    else:
        title = "Distributions"
        caption = (
            "Histograms count rows, with a line at the median. Bars give each level's share of "
            "the values present."
        )
    down = math.ceil(len(columns) / across)
    across = math.ceil(len(columns) / down)
    subtitle = f"{which}n = {count(view.n)}."
    if len(levels) > 1:
        by_level = [f"{count(n)} for {g}" for g, n in zip(group_names(view), sizes, strict=False)]
        subtitle = f"{which}n = {listing(by_level)}." if len(levels) < 6 else subtitle
        subtitle += f" SMD: standardised difference{', mean over pairs' * (len(levels) > 2)}."
    figure = new_figure(title, subtitle, lines=down * lines)
    grid = figure.add_gridspec(down, across)
    smd = differences(view)
    label_lines = 2 if len(sizes) <= 3 else 1
    for index, column in enumerate(columns):
        axes = figure.add_subplot(grid[divmod(index, across)])
        room = characters((0.8 if group else 0.85) / across)
        by_group = column.by_group("n").sum(axis=1)
        present = f"n = {count(by_group[1:].sum() if group else by_group[0])}"
        if pd.notna(size := smd.get(column.name)) and not column.thin:
            present += f", SMD {difference_text(size)}"
        axes.set_title(f"{plain(view.axis_label(column.name), room, lines=2)}\n{present}")
        if not group:
            _draw_overall(axes, view, column, room)
            continue
        _draw_by_group(axes, view, column, len(sizes), room)
        names = [plain(level, characters(0.2), lines=label_lines) for level in levels[: len(sizes)]]
        labelled = [] if index % across else names
        axes.set_yticks(range(len(labelled)), labelled)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    name = f"distributions_{page + 1}" if page else "distributions"
    return Chart(name, figure, caption, "detail" if page else "main")


def _level_counts(column: Described, most: int) -> tuple[list[str], np.ndarray]:
    if column.type == "factor":
        return column.levels(most, kept=most - 1)
    present = column.by_group("n")
    ones = np.nan_to_num(column.by_group("mean") * present).round()
    return ["0", "1"], np.c_[present - ones, ones]


def _draw_overall(axes: Axes, view: View[Settings], column: Described, room: int) -> None:
    if column.type != "number":
        names, counts = _level_counts(column, most=6)
        shares = counts[0] / counts[0].sum()
        bars = axes.barh(range(len(names)), shares, height=0.7, color=colour(0))
        axes.bar_label(bars, [percent(share) for share in shares], padding=2, size="small")
        axes.set_yticks(range(len(names)), [plain(name, room // 2, lines=1) for name in names])
        axes.set(xticks=[], xlim=(0, 1.3 * shares.max()), ylim=(max(len(names), 3) - 0.5, -0.5))
        axes.tick_params(length=0)
        axes.spines["bottom"].set_visible(False)
        return
    values = np.sort(view.data.frame[column.name].dropna().to_numpy())
    bins = int(np.clip(2 * len(values) ** (1 / 3), 6, 40))
    counts, edges = np.histogram(values, bin_edges(values, values[0], values[-1], bins))
    axes.stairs(counts, edges, fill=True, color=colour(0), alpha=0.75)
    axes.axvline(column.rows["median"].iloc[0], color=INK, linewidth=1)
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    _value_axis(axes, values, room)


def _value_axis(axes: Axes, values: np.ndarray, room: int) -> None:
    whole = not (values[:1000] % 1 > 0).any()
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    digits = len(number(max(-low, high), high - low))
    ticks = max(2, min(6, room // (min(digits, 8) + 1)))
    axes.xaxis.set_major_locator(MaxNLocator(ticks, integer=whole, steps=[1, 2, 5, 10]))


def _draw_by_group(
    axes: Axes, view: View[Settings], column: Described, groups: int, room: int
) -> None:
    if column.type != "number":
        names, counts = _level_counts(column, most=6)
        draw_shares(axes, counts[1 : groups + 1], names, room)
        return
    frame = view.data.frame
    values, codes = frame[column.name].to_numpy(), frame[view.settings.group].array.codes
    present = ~np.isnan(values)
    distinct = np.unique(values[present])
    if len(distinct) <= 6 and present.sum() > 5 * len(distinct):
        # Points on so few values would hide each other.
        by_group = [values[codes == code, None] == distinct for code in range(groups)]
        counts = np.array([matches.sum(axis=0) for matches in by_group])
        draw_shares(axes, counts, [*map(exact, distinct)], room)
        return
    for code in range(groups):
        own = values[present & (codes == code)]
        draw_strip(
            axes, code, own, colour(0), width=0.8, most=max(20, 600 // groups), horizontal=True
        )
    q1, median, q3 = (column.by_group(name)[1 : groups + 1, 0] for name in ("q1", "median", "q3"))
    top, bottom, gap = np.arange(groups) - 0.3, np.arange(groups) + 0.3, np.full(groups, np.nan)
    box = np.c_[q1, q3, q3, q1, q1, gap].ravel(), np.c_[top, top, bottom, bottom, top, gap].ravel()
    axes.plot(*box, color=INK, linewidth=0.7)
    axes.plot(np.c_[median, median, gap].ravel(), np.c_[top, bottom, gap].ravel(), color=INK)
    _value_axis(axes, values, room)


def _row_for_each_column(
    view: View[Settings], title: str, subtitle: str, columns: Iterable[str]
) -> tuple[Figure, Axes]:
    names = [plain(capital(view.label(name)), characters(0.4), lines=2) for name in columns]
    height = 2.2 if any("\n" in name for name in names) else 1.4
    figure = new_figure(title, subtitle, lines=height * len(names) + 4)
    axes = figure.add_subplot()
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    return figure, axes


def _differences(view: View[Settings], sizes: pd.Series) -> Chart:
    shown = sizes.sort_values(ascending=False, kind="stable")[:_MAX_DIFFERENCES]
    levels = group_names(view)
    largest = view.results["balance"].set_index("column")["largest"]
    between = f"{levels[1]} against {levels[0]}" if len(levels) == 2 else f"{len(levels)} groups"
    subtitle = (
        f"{capital(between)}, n = {count(view.results['groups']['n'][1:].sum())}. The largest is "
        f"{difference_text(shown.iloc[0])}, for {view.label(str(shown.index[0]))}."
    )
    if len(shown) < len(sizes):
        subtitle += f" The leading {len(shown)} of {count(len(sizes))} columns."
    title = f"Standardised differences by {view.label(view.settings.group or '')}"
    figure, axes = _row_for_each_column(view, title, subtitle, shown.index)
    rows = np.arange(len(shown))
    axes.hlines(rows, 0, shown, color=MUTED, linewidth=0.6)
    axes.plot(shown, rows, "o", color=colour(0), clip_on=False)
    caption = "The size of each column's standardised difference, without its sign."
    if len(levels) > 2:
        axes.plot(largest[shown.index], rows, "|", color=INK, markersize=8)
        caption += " Points are means over the pairs of groups, and ticks mark the largest pair."
    axes.set_xlim(0, None)
    axes.locator_params(axis="x", nbins=5)
    pairs = " (● mean over pairs, | largest pair)" if len(levels) > 2 else ""
    label_axes(axes, f"Absolute standardised difference{pairs}")
    return Chart("differences", figure, caption)


def _completeness(view: View[Settings]) -> Chart:
    """All that can be drawn of a table of identifiers, free text and constants."""
    columns = view.results["columns"].dropna(subset="missing")[:_MAX_DIFFERENCES]
    subtitle = f"n = {count(view.n)}. No column has a distribution to draw."
    figure, axes = _row_for_each_column(view, "Values present", subtitle, columns["column"])
    rows = range(len(columns))
    axes.barh(rows, 1 - columns["missing"].to_numpy(dtype=float) / view.n, color=colour(0))
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return Chart("completeness", figure, "The share of rows that have a value.", "main")
