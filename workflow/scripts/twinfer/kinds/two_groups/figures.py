"""Figures of a comparison of two groups."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.phrases import METHODS, Comparison
from twinfer.kinds.two_groups.predictive import predictive_check
from twinfer.kinds.two_groups.samples import Samples, split
from twinfer.kinds.two_groups.settings import Settings
from twinfer.plotting import points
from twinfer.plotting.canvas import label_axes, new_figure
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import Interval, draw_intervals, lines_needed, log_axis
from twinfer.plotting.style import ALERT, INK, MUTED, colour
from twinfer.present import posterior as bayes
from twinfer.present import posterior_figures
from twinfer.present.view import View

_MOST_PAIRS = 200


def draw(view: View[Settings]) -> Iterator[Chart]:
    c = Comparison(view)
    samples = split(view.data, view.settings)
    yield _groups(c, samples)
    yield _intervals(c)
    if view.settings.sampled:
        labels = c.term_labels()
        marks = {"difference": c.null}
        chart = posterior_figures.densities(view, {"difference": labels["difference"]}, marks)
        yield replace(chart, caption=chart.caption + _draw_margins(chart.figure.axes[0], c))
        yield predictive_check(c, samples)
        yield posterior_figures.traces(view, labels)


def _result(c: Comparison) -> str:
    row = c.leading
    test = "paired t test" if c.settings.pair_by else METHODS["welch"]
    return f"{c.view.sizes}; {c.measure} {c.estimate(row)}; {test}, {fmt.p_equals(row['p_value'])}"


def _groups(c: Comparison, samples: Samples) -> Chart:
    view, settings = c.view, c.settings
    figure = new_figure(f"{c.outcome} by {view.label(settings.group)}", _result(c), lines=19)
    axes = figure.add_subplot()
    values = [np.exp(v) if settings.log else v for v in (samples.reference, samples.other)]
    most = _MOST_PAIRS if samples.paired else points.MAX_POINTS
    if samples.paired:
        _draw_pairs(axes, *(v[points.thinned(len(v), most)] for v in values))
    for index, group in enumerate(view.results["groups"].itertuples()):
        if not samples.paired:
            points.draw_strip(axes, index, values[index], colour(index), width=0.42)
        beside = index + (0.12 if index else -0.12) * samples.paired
        axes.plot([beside, beside], [group.lower, group.upper], color=INK)
        axes.plot(beside, group.estimate, "D", color=INK, markeredgecolor="white", markersize=7)
    if settings.log:
        log_axis(axes, "y")
    points.label_groups(axes, samples.levels)
    label_axes(axes, view.label(settings.group), view.axis_label(settings.outcome))
    shown = (
        "Lines join the two values of each pair" if samples.paired else "Points are observations"
    )
    thinned = f" (at most {most:,} of them)" if max(map(len, values)) > most else ""
    caption = (
        f"{shown}{thinned}. Diamonds and bars are {'geometric ' * settings.log}means with "
        f"{fmt.level_percent(settings.confidence)} confidence intervals."
    )
    return Chart("groups", figure, caption, "main")


def _draw_pairs(axes: Axes, reference: np.ndarray, other: np.ndarray) -> None:
    x = np.tile([0, 1, np.nan], len(other))
    y = np.c_[reference, other, other].ravel()
    axes.plot(x, y, color=MUTED, linewidth=0.6, alpha=0.6 if len(other) < 40 else 0.3, zorder=1)
    for index, values in enumerate((reference, other)):
        points.draw_points(axes, np.full(len(values), index), values, colour(index))


def _intervals(c: Comparison) -> Chart:
    results, settings = c.view.results, c.settings
    intervals = [
        Interval(METHODS[row.test], row.estimate, row.lower, row.upper, "Classical")
        for row in c.methods.itertuples()
        # A bare point would look the most precise of all.
        if row.lower < row.upper
    ]
    for prior in bayes.prior_names(results) if settings.sampled else ():
        row = results.row("posterior", prior=prior, term="difference")
        label = f"Bayesian, {prior} priors"
        intervals.append(Interval(label, row["estimate"], row["lower"], row["upper"], "Bayesian"))
    if settings.equivalence:
        row = results.row("tests", test="equivalence")
        label = f"Equivalence test ({fmt.level_percent(2 * settings.confidence - 1)} CI)"
        intervals.append(Interval(label, row["estimate"], row["lower"], row["upper"], "Classical"))
    title = f"{c.outcome}: {c.other} against {c.reference}, by every method"
    figure = new_figure(title, _result(c), lines=lines_needed(intervals) - 1)
    axes = figure.add_subplot()
    level = fmt.level_percent(settings.confidence)
    kinds = "confidence and credible" if settings.sampled else "confidence"
    caption = f"Estimates with {level} {kinds} intervals." + _draw_margins(axes, c)
    draw_intervals(axes, intervals, null=c.null, log=settings.log, key=False)
    label_axes(axes, c.axis_label, share=0.6)
    return Chart("difference", figure, caption)


def _draw_margins(axes: Axes, c: Comparison) -> str:
    """Draw and name the claims' bounds, and return their part of the caption."""
    caption = ""
    above: dict[str, Any] = {
        "transform": axes.get_xaxis_transform(),
        "va": "bottom",
        "ha": "center",
    }
    if (bound := c.settings.inferiority_bound) is not None:
        axes.axvline(c.as_reported(bound), color=ALERT, linestyle="--", linewidth=1, zorder=1)
        axes.text(c.as_reported(bound), 1, "margin", color=ALERT, size="small", **above)
        caption += f" The dashed line is the non-inferiority margin, {c.bound(bound)}."
    if bounds := c.settings.equivalence_bounds:
        low, high = map(c.as_reported, bounds)
        axes.axvspan(low, high, color=colour(2), alpha=0.15, linewidth=0, zorder=0)
        if bound is None:
            middle = c.as_reported(sum(bounds) / 2)
            axes.text(middle, 1, "equivalence", color=colour(2), size="small", **above)
        caption += f" The band is equivalence, {c.bound(bounds[0])} to {c.bound(bounds[1])}."
    return caption
