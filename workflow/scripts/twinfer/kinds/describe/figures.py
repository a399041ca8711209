"""Each column's distribution, and the standardised differences between groups."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.kinds.describe.phrases import Described, Sample
from twinfer.kinds.describe.settings import Settings
from twinfer.plotting.bars import draw_bars, draw_shares
from twinfer.plotting.canvas import Sheet, label_axes, label_rows, new_plot, note, panels
from twinfer.plotting.chart import Chart, first_shown
from twinfer.plotting.histogram import draw_histogram
from twinfer.plotting.intervals import Interval
from twinfer.plotting.points import draw_strip
from twinfer.plotting.style import INK, colour
from twinfer.present.forest import bare_forest
from twinfer.present.view import View

_MOST_PAGES = 2
_MOST_GROUPS = 40
_MOST_LEVELS = 6
_MOST_ROWS = 30


def draw(view: View[Settings]) -> Iterator[Chart]:
    sample = Sample(view)
    columns = [column for column in sample.columns if column.varies]
    if not columns:
        yield _completeness(view)
    per_page = 9 if len(sample.groups) <= 4 else 6 if len(sample.groups) <= 12 else 3
    for page, start in enumerate(range(0, len(columns), per_page)[:_MOST_PAGES]):
        shown = columns[start : start + per_page]
        which = f"In this figure, {len(shown)} of {len(columns):,} characteristics are shown."
        yield _distributions(sample, shown, page, which * (len(columns) > per_page))
    if len(compared := [column for column in columns if column.comparable]) > 1:
        yield _differences(sample, compared)


def _distributions(sample: Sample, columns: list[Described], page: int, which: str) -> Chart:
    view, groups = sample.view, sample.groups[:_MOST_GROUPS]
    sizes = [f"{n:,} for {name}" for name, n in zip(groups, sample.sizes[1:], strict=False)]
    counted = f"n = {fmt.listing(sizes)}" if 1 < len(groups) < 6 else view.sizes
    figure = Sheet(f"Distributions of the characteristics{sample.by}", counted)
    names = [fmt.capital(name) for name in groups]
    row = panels(figure, len(columns), sharey=bool(groups), rows=names)
    for axes, column in zip(row, columns, strict=True):
        label_axes(axes, title=view.axis_label(column.name))
        if groups:
            label_rows(axes, names, lines=max(1.5, 5 / len(groups)))
            _draw_by_group(axes, view, column, len(groups))
        else:
            _draw_overall(axes, view, column)
    which += first_shown(_MOST_GROUPS, len(sample.groups), "groups")
    name = f"distributions_{page + 1}" if page else "distributions"
    return Chart(name, figure, which, "detail" if page else "main")


def _draw_overall(axes: Axes, view: View[Settings], column: Described) -> None:
    if column.type == "number":
        draw_histogram(axes, view.data.frame[column.name].dropna().to_numpy())
        axes.axvline(column["median"][0], color=INK, linewidth=1)
        note(axes, "Histograms have a line at the median.")
    else:
        names, counts = column.levels(_MOST_LEVELS, _MOST_LEVELS - 1)
        label_rows(axes, names)
        draw_bars(axes, {"": counts[0] / counts[0].sum()})
        note(axes, "Percentages are of the values present.")


def _draw_by_group(axes: Axes, view: View[Settings], column: Described, groups: int) -> None:
    if column.type != "number":
        names, counts = column.levels(_MOST_LEVELS, _MOST_LEVELS - 1)
        draw_shares(axes, counts[1 : groups + 1], names)
        note(axes, "Percentages are of the values present.")
        return
    values, codes = view.data.frame[column.name], view.data.frame[view.settings.group].array.codes
    parts = [values[codes == code].dropna().to_numpy() for code in range(groups)]
    distinct = np.unique(np.concatenate(parts))
    if len(distinct) <= _MOST_LEVELS and values.count() > 5 * len(distinct) > 0:
        # Points on so few values would hide each other.
        counts = np.array([(own[:, None] == distinct).sum(axis=0) for own in parts])
        draw_shares(axes, counts, [*map(fmt.exact, distinct)], ordered=True)
        return
    most = max(20, 600 // groups)
    for row, own in enumerate(parts):
        draw_strip(axes, row, own, colour(0), width=0.8, most=most, horizontal=True)
        q1, median, q3 = (column[name][row + 1] for name in ("q1", "median", "q3"))
        heights = row + 0.3 * np.array([-1, -1, 1, 1, -1, 0, -1, 1])
        axes.plot([q1, q3, q3, q1, q1, np.nan, median, median], heights, color=INK, linewidth=0.8)
    note(axes, "Boxes span the quartiles, with a line at the median, and points are observations.")
    if max(map(len, parts)) > most:
        note(axes, f"In a group of over {most}, that many evenly spaced ranks are drawn.")


def _differences(sample: Sample, columns: list[Described]) -> Chart:
    view, several = sample.view, len(sample.groups) > 2
    ranked = sorted(columns, key=lambda column: -abs(column.smd))[:_MOST_ROWS]
    series = {"Mean over pairs of groups": "mean", "Largest pair": "largest"}
    balance = view.results["balance"].set_index("column")
    points = [
        Interval(fmt.capital(view.label(c.name)), balance[size][c.name], math.nan, math.nan, name)
        for name, size in list(series.items())[: 1 + several]
        for c in ranked
    ]
    title = f"Standardised differences{sample.by}, without their signs"
    sizes, axis = f"n = {sum(sample.sizes[1:]):,}", "Absolute standardised difference"
    shown = f"The largest {_MOST_ROWS} of {len(columns):,} are shown." * (len(columns) > _MOST_ROWS)
    return bare_forest("differences", title, sizes, points, axis, shown)


def _completeness(view: View[Settings]) -> Chart:
    """All that can be drawn of a table of constants and empty columns."""
    present = view.data.frame.iloc[:, :_MOST_ROWS].notna().mean()
    figure, axes = new_plot("The share of rows that have a value", view.sizes)
    label_rows(axes, [view.label(name) for name in present.index])
    draw_bars(axes, {"": present.to_numpy()})
    return Chart("completeness", figure, "No column has a distribution to draw.", "main")
