"""The ranking, the cells that matter, the rates, and what adjustment does to the evidence."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from twinfer import formatting as fmt
from twinfer.kinds.independence.reading import Screen, expected_text
from twinfer.kinds.independence.settings import Settings
from twinfer.plotting.canvas import characters, label_axes, legend, new_figure, plain
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import Interval, draw_intervals, lines_needed
from twinfer.plotting.points import label_groups
from twinfer.plotting.style import FAINT, INK, MUTED, colour
from twinfer.present.posterior import prior_names
from twinfer.present.view import View

_MOST_FEATURES = 20
_RESIDUAL_EDGES = (-4, -2, 2, 4)
_RESIDUAL_FILLS = ("#EE8866", "#FAD5C5", "#F2F2F2", "#CBE0F3", "#77AADD")
_RESIDUAL_NAMES = ("below −4", "−4 to −2", "−2 to 2", "2 to 4", "above 4")


def draw(view: View[Settings]) -> Iterator[Chart]:
    screen = Screen(view)
    adjusted = screen.tests.dropna(subset="p_conditional")
    charts = [_evidence(screen, adjusted)] if len(adjusted) > 1 else []
    if screen.leader.n_conditional > 0:
        charts.append(_adjusted_rates(screen))
    if len(screen.tests) > 1:
        charts.append(_ranking(screen))
    charts += [_rates(screen), _residuals(screen)] if screen.event else [_residuals(screen)]
    yield replace(charts[0], role="main")
    yield from charts[1:]


def _leader_result(screen: Screen) -> str:
    test = screen.leader
    name = screen.heading(test.feature)
    return f"{name}: n = {fmt.count(test.n)}, {screen.strength(test)}, {screen.own_p(test)}."


def _leading(screen: Screen, rows: int) -> pd.DataFrame:
    """The leading features whose levels fit in so many rows, and always the first."""
    leading = screen.leading
    return leading[: max(1, (leading["levels"].cumsum() <= rows).sum())]


def _ranking(screen: Screen) -> Chart:
    tests, shown = screen.tests, screen.tests[:_MOST_FEATURES]
    given = f", given {screen.strata}" if screen.strata else ""
    series = {True: "Passes the false discovery rate", False: "Does not pass"}
    intervals = [
        Interval(label, test.cramers_v, test.lower, test.upper, series[test.found])
        for label, test in zip(_labels(screen, shown), shown.itertuples(), strict=True)
    ]
    subtitle = (
        f"n = {fmt.count(screen.view.n)}; {fmt.count(tests['found'].sum())} of "
        f"{fmt.count(len(tests))} features pass {screen.discovery_rate}{given}."
    )
    if len(shown) < len(tests):
        subtitle += f" The strongest {len(shown)} are shown."
    title = f"Features ranked by association with {screen.outcome}"
    figure = new_figure(title, subtitle, lines=lines_needed(intervals))
    axes = figure.add_subplot()
    draw_intervals(axes, intervals)
    label_axes(axes, f"Cramér's V, corrected for bias ({screen.level} CI)")
    caption = "Each feature's association with the outcome on its own, from 0 (independence) to 1."
    return Chart("ranking", figure, caption)


def _labels(screen: Screen, tests: pd.DataFrame) -> list[str]:
    """Features' labels, or their names where two share a label and would share a row."""
    labels = [screen.heading(name) for name in tests["feature"]]
    return labels if len(set(labels)) == len(labels) else tests["feature"].tolist()


def _percent_interval(label: str, series: str, *values: float) -> Interval:
    estimate, lower, upper = (100 * value for value in values)
    return Interval(label, estimate, lower, upper, series)


def _rates(screen: Screen) -> Chart:
    results, leading = screen.view.results, _leading(screen, rows=10)
    priors = prior_names(results)[:3] if screen.view.settings.sampled else []
    intervals = []
    for name, feature in zip(_labels(screen, leading), leading["feature"], strict=True):
        for cell in screen.rates(feature).itertuples():
            label = f"{name}: {cell.level}" if len(leading) > 1 else cell.level
            series = f"Observed, {screen.level} CI"
            intervals.append(_percent_interval(label, series, cell.rate, cell.lower, cell.upper))
            for prior in priors:
                row = results.row("posterior", prior=prior, feature=feature, level=cell.level)
                series = f"Posterior{f' ({prior})' * (len(priors) > 1)}, {screen.level} CrI"
                intervals.append(
                    _percent_interval(label, series, row.estimate, row.lower, row.upper)
                )
    title = f"{screen.outcome} by {fmt.listing([*map(screen.view.label, leading['feature'])])}"
    figure = new_figure(title, _leader_result(screen), lines=lines_needed(intervals))
    axes = figure.add_subplot()
    draw_intervals(axes, intervals, null=100 * cell.expected / cell.n)
    label_axes(axes, f"{screen.share_with(cell.outcome)} (%)")
    caption = "The outcome's rate at each level, not adjusted. The line marks the overall rate."
    return Chart("rates", figure, caption)


def _residuals(screen: Screen) -> Chart:
    outcomes, leading = screen.view.results.facts["outcomes"], _leading(screen, rows=22)
    names: list[str] = []
    headings, placed = [], []
    for feature in leading["feature"]:
        headings.append(len(names))
        names.append(screen.view.axis_label(feature))
        for level, cells in screen.cells(feature).groupby("level", sort=False):
            placed += [(len(names), outcomes.index(c.outcome), c) for c in cells.itertuples()]
            names.append(level)
    title = f"{screen.outcome}: observed against expected"
    subtitle = _leader_result(screen)
    if len(names) - len(headings) < leading["levels"].sum():
        subtitle += " Only the levels with the largest residuals are shown."
    figure = new_figure(title, subtitle, lines=1.45 * len(names) + 7)
    axes = figure.add_subplot()
    classes = np.full((len(names), len(outcomes)), np.nan)
    room = characters(0.8) // len(outcomes)
    for row, column, cell in placed:
        classes[row, column] = np.searchsorted(_RESIDUAL_EDGES, cell.residual)
        texts = [
            f"{fmt.count(cell.observed)} ({expected_text(cell.expected)})",
            fmt.count(cell.observed),
        ]
        if room >= 6 and (text := next((text for text in texts if len(text) < room), "")):
            axes.text(column, row, text, ha="center", va="center", size="small")
    edges = np.arange(len(outcomes) + 1) - 0.5, np.arange(len(names) + 1) - 0.5
    fills = ListedColormap(_RESIDUAL_FILLS)
    axes.pcolormesh(*edges, classes, cmap=fills, vmin=-0.5, vmax=4.5, edgecolors="white", lw=1)
    axes.set_yticks(range(len(names)), [plain(name, characters(0.3), lines=1) for name in names])
    for row in headings:
        axes.get_yticklabels()[row].set_fontweight("bold")
    label_groups(axes, outcomes, share=0.7)
    axes.set(xlim=edges[0][[0, -1]], ylim=edges[1][[-1, 0]], frame_on=False)
    axes.tick_params(length=0)
    label_axes(axes, f"{screen.outcome}: count (expected), shaded by adjusted residual")
    legend(figure, [Patch(color=fill) for fill in _RESIDUAL_FILLS], _RESIDUAL_NAMES)
    caption = "Blue cells hold more rows than independence predicts, and orange cells fewer."
    return Chart("residuals", figure, caption)


def _adjusted_rates(screen: Screen) -> Chart:
    test, rates = screen.leader, screen.rates(screen.leader.feature)
    intervals = []
    for cell in rates.itertuples():
        expected = cell.expected_conditional / cell.n, np.nan, np.nan
        observed = cell.rate, cell.lower, cell.upper
        intervals += [
            _percent_interval(cell.level, f"Observed, {screen.level} CI", *observed),
            _percent_interval(cell.level, f"Expected from {screen.strata} alone", *expected),
        ]
    subtitle = (
        f"n = {fmt.count(test.n)}. On its own, {screen.own_p(test)}; within strata, "
        f"{screen.p(test, 'p_conditional', equals=True)}. The line marks the overall rate."
    )
    title = f"{screen.outcome} by {screen.view.label(test.feature)}, given {screen.strata}"
    figure = new_figure(title, subtitle, lines=lines_needed(intervals))
    axes = figure.add_subplot()
    draw_intervals(axes, intervals, null=100 * cell.expected / cell.n)
    label_axes(axes, f"{screen.share_with(cell.outcome)} (%)")
    caption = (
        f"Squares show the rate that each level's mix of {screen.strata} would give by itself. "
        "Only the gap between a square and its circle is left for the feature to explain."
    )
    return Chart("adjusted_rates", figure, caption)


def _evidence(screen: Screen, adjusted: pd.DataFrame) -> Chart:
    shown = adjusted[:_MOST_FEATURES]
    before, after = -shown["log10_p_value"], -shown["log10_p_conditional"]
    subtitle = (
        f"n = {fmt.count(screen.view.n)}. Within strata, {fmt.count(adjusted['found'].sum())} of "
        f"{fmt.count(len(adjusted))} features pass {screen.discovery_rate}."
    )
    title = f"Evidence of association with {screen.outcome}, given {screen.strata}"
    names = [plain(name, characters(0.32), lines=2) for name in _labels(screen, shown)]
    height = 2.2 if any("\n" in name for name in names) else 1.5
    figure = new_figure(title, subtitle, lines=height * len(shown) + 6)
    axes = figure.add_subplot()
    rows = np.arange(len(shown))
    axes.hlines(rows, before, after, color=FAINT, linewidth=3)
    styles: list[dict[str, Any]] = [
        {"color": INK, "markerfacecolor": "white"},
        {"color": colour(0)},
    ]
    for values, style in zip([before, after], styles, strict=True):
        axes.plot(values, rows, "o", clip_on=False, **style)
    axes.axvline(-np.log10(1 - screen.view.settings.confidence), color=MUTED, lw=0.8, zorder=1)
    axes.set_yticks(rows, names)
    axes.set(ylim=(len(shown) - 0.5, -0.5), xlim=(0, None))
    axes.tick_params(axis="y", length=0)
    label_axes(axes, "−log₁₀ p (further right is stronger evidence)")
    handles = [Line2D([], [], marker="o", linestyle="", **style) for style in styles]
    legend(figure, handles, ["On its own (Pearson)", "Within strata"])
    alpha = fmt.exact(round(1 - screen.view.settings.confidence, 6))
    caption = (
        f"The strongest features' p-values before and after adjustment. The line is p = {alpha}."
    )
    return Chart("evidence", figure, caption)
