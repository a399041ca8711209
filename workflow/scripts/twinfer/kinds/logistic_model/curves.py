"""The figure of fitted probabilities."""

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.logistic_model.phrases import Reading
from twinfer.plotting.canvas import label_axes, legend, new_figure
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import Interval, draw_intervals, lines_needed
from twinfer.plotting.style import colour, dash
from twinfer.present.terms import level_name

_MOST_ROWS = 60


def probabilities(r: Reading) -> Chart:
    view, table = r.view, r.view.results["predictions"]
    along, by, held = (view.results.facts["predictions"][key] for key in ("along", "by", "held"))
    title = f"Probability of {r.event} by {fmt.listing([view.label(n) for n in (along, by) if n])}"
    values = [
        level_name(view, name, value)
        if name in r.design.levels
        else f"{view.label(name)} {fmt.with_unit(fmt.exact(value), view.unit(name))}"
        for name, value in held
    ]
    subtitle = r.sizes + (f"; for {fmt.listing(values, most=2)}" if held else "")
    series = {
        g: fmt.capital(f"{view.label(by)}: {g}") if by else "" for g in table["group"].unique()
    }
    caption = (
        f"Fitted probabilities with {fmt.level_percent(view.settings.confidence)} confidence "
        "intervals (Wald's, on the log odds)."
    )
    if held:
        caption += (
            f" Other predictors are at their median or commonest level: {fmt.listing(values)}."
        )
    if along in r.design.levels:
        levels = r.design.levels[along][: _MOST_ROWS // len(series)]
        intervals = [
            Interval(row.value, row.estimate, row.lower, row.upper, series[row.group])
            for row in table[table["value"].isin(levels)].itertuples()
        ]
        figure = new_figure(title, subtitle, lines=lines_needed(intervals))
        axes = figure.add_subplot()
        draw_intervals(axes, intervals, null=None)
        label_axes(axes, "Fitted probability", view.axis_label(along))
        if len(levels) < len(r.design.levels[along]):
            caption += f" The first {len(levels)} levels are shown."
        return Chart("probabilities", figure, caption)
    figure = new_figure(title, subtitle, lines=19)
    axes, curves = figure.add_subplot(), []
    for index, (_, rows) in enumerate(table.groupby("group", sort=False)):
        x, ink = np.asarray(rows["value"], dtype=float), colour(index)
        axes.fill_between(x, rows["lower"], rows["upper"], color=ink, alpha=0.15, linewidth=0)
        curves += axes.plot(x, rows["estimate"], color=ink, linestyle=dash(index))
    axes.set_ylim(0, min(1, 1.05 * table["upper"].max()))
    label_axes(axes, view.axis_label(along), "Fitted probability")
    if by:
        legend(figure, curves, list(series.values()))
    return Chart("probabilities", figure, caption)
