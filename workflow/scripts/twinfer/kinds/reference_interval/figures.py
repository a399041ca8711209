"""The values with their limits, the methods side by side, and a check of normality."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from scipy import special

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval import phrases
from twinfer.kinds.reference_interval.distribution import distribution
from twinfer.kinds.reference_interval.members import members
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.plotting.canvas import label_axes, legend, new_figure
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import Interval, draw_intervals, lines_needed
from twinfer.plotting.points import draw_points
from twinfer.plotting.style import MUTED, colour, marker
from twinfer.present.view import View

_MOST_GROUPS = 41
_MOST_COMPARED = 5
_BEST_INTERVAL = {
    "nonparametric": "rank",
    "parametric": "exact",
    "box_cox": "profile",
    "robust": "percentile",
}


def draw(view: View[Settings]) -> Iterator[Chart]:
    settings, groups = view.settings, phrases.groups(view)
    values = view.data.frame[settings.outcome].to_numpy()
    rows = members(view.data.frame, settings)
    censored = view.data.below_limit[settings.outcome]
    measured = {name: np.sort(values[own][~censored[own]]) for name, own in rows.items()}
    yield distribution(view, groups[:_MOST_GROUPS], measured)
    shown = groups if len(groups) <= _MOST_COMPARED else groups[:1]
    if len(settings.methods) > 1 and not censored.any():
        yield from _methods(view, shown)
        yield from _normality(view, shown[1:] or shown, measured)


def _by_method(view: View[Settings], groups: list[Any]) -> dict[str, list[Interval]]:
    """By limit, each method's estimate with its most reliable interval."""
    panels: dict[str, list[Interval]] = {side: [] for side in view.settings.shares}
    for group, method in itertools.product(groups, phrases.METHODS):
        leads = method == group.method and group.interval
        interval = group.interval if leads else _BEST_INTERVAL[method]
        rows = view.results.rows("limits", group=group.group, method=method, interval=interval)
        name = phrases.METHODS[method].title()
        label, series = (phrases.name(view, group.group), name) if len(groups) > 1 else (name, "")
        for row in rows.itertuples() if rows["estimate"].notna().any() else ():
            panels[row.limit].append(Interval(label, row.estimate, row.lower, row.upper, series))
    return panels


def _methods(view: View[Settings], groups: list[Any]) -> Iterator[Chart]:
    settings, panels = view.settings, _by_method(view, groups)
    if not (first := next(iter(panels.values()))):
        return
    level = fmt.level_percent(settings.confidence)
    title = f"Reference limits of {view.label(settings.outcome)} by each method"
    figure = new_figure(
        title, f"Estimates with {level} CIs; n = {view.n:,}", lines=lines_needed(first) + 1.5
    )
    all_axes = figure.subplots(
        1, len(panels), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.08}
    )[0]
    for index, (axes, (side, intervals)) in enumerate(zip(all_axes, panels.items(), strict=True)):
        draw_intervals(axes, intervals, null=None, values=False, key=not index)
        axes.set_title(f"{side.capitalize()} limit")
        label_axes(axes, view.axis_label(settings.outcome), share=0.8 / len(panels))
    caption = (
        "Each method's limits, with its most reliable interval. The parametric and robust methods "
        "assume symmetry, so on skewed values they depart from the others and are wrong."
    )
    yield Chart("methods", figure, caption)


def _normality(
    view: View[Settings], groups: list[Any], measured: dict[str, np.ndarray]
) -> Iterator[Chart]:
    if not (groups := [group for group in groups if not np.isnan(group.misfit)]):
        return
    titles = ["As measured"]
    if not any(np.isnan(group.power) for group in groups):
        titles.append("After the Box–Cox transformation")
    sizes = "; ".join(f"{phrases.name(view, group.group)}: n = {group.n:,}" for group in groups)
    figure = new_figure(f"Normal Q–Q plot of {view.label(view.settings.outcome)}", sizes, lines=16)
    all_axes = figure.subplots(1, len(titles), sharey=True, squeeze=False)[0]
    for transformed, (axes, title) in enumerate(zip(all_axes, titles, strict=True)):
        for index, group in enumerate(groups):
            values = measured[group.group]
            values = values[(values >= group.minimum) & (values <= group.maximum)]
            if transformed:
                values = special.boxcox(values / group.median, group.power)
            shares = special.ndtr(np.linspace(-1, 1, 300) * special.ndtri(1 - 0.5 / group.n))
            ranks = (
                np.arange(group.n) if group.n <= 300 else np.unique((shares * group.n).astype(int))
            )
            z = (values[ranks] - values.mean()) / values.std(ddof=1)
            draw_points(
                axes, special.ndtri((ranks + 0.5) / group.n), z, colour(index), marker(index)
            )
        axes.axline((0, 0), slope=1, color=MUTED, linewidth=0.8)
        axes.set_title(title)
        label_axes(axes, "Normal quantile", "" if transformed else "Standardised value")
    if len(groups) > 1:
        handles = [
            Line2D([], [], ls="", color=colour(i), marker=marker(i)) for i in range(len(groups))
        ]
        legend(figure, handles, [phrases.name(view, group.group) for group in groups])
    caption = "Normal values follow the line. Nonparametric limits do not depend on that."
    yield Chart("normality", figure, caption, "diagnostic")
