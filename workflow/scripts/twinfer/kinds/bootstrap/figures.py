"""The resampled distribution, above the five intervals."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.kinds.bootstrap import phrases
from twinfer.kinds.bootstrap.settings import WIDEST_STUDENTIZED, Settings
from twinfer.plotting.canvas import label_axes, new_figure
from twinfer.plotting.chart import Chart
from twinfer.plotting.histogram import bin_edges
from twinfer.plotting.intervals import Interval, draw_intervals
from twinfer.plotting.style import CLASSICAL, colour
from twinfer.present.view import View


def draw(view: View[Settings]) -> Iterator[Chart]:
    settings, quantity, lead = view.settings, phrases.quantity(view), phrases.leading(view)
    name = phrases.INTERVALS[lead.interval]
    replicates = view.results.arrays["replicates"]
    title = f"Difference in the {quantity}" if settings.group else fmt.capital(quantity)
    axis = f"Difference, {phrases.contrast(view)}" if settings.group else title
    subtitle = (
        f"{f'{axis}: ' if settings.group else ''}{phrases.result(view)}, {name} interval; "
        f"n = {view.n:,}; {len(replicates):,} {settings.scheme} resamples"
    )
    figure = new_figure(title, subtitle, lines=20)
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    _draw_distribution(above, replicates)
    intervals = [
        Interval(fmt.capital(phrases.INTERVALS[row.interval]), row.estimate, row.lower, row.upper)
        for row in view.results["intervals"].itertuples()
    ]
    widest = WIDEST_STUDENTIZED * (lead.upper - lead.lower)
    drawn = [one for one in intervals if not one.upper - one.lower > widest]
    draw_intervals(below, drawn, null=None)
    for axes in (above, below):
        axes.axvspan(lead.lower, lead.upper, color=colour(0), alpha=0.1, linewidth=0, zorder=0)
    above.axvline(lead.estimate, color=CLASSICAL)
    unit = phrases.unit(view)
    label_axes(below, f"{axis} ({unit})" if unit else axis, share=0.65)
    caption = (
        f"Above, the {'difference in the ' if settings.group else ''}{quantity} in each resample; "
        f"the line is the sample's own. Below, the {fmt.level_percent(settings.confidence)} "
        f"intervals. The band is the {name} interval, which the text reports."
    )
    if len(drawn) < len(intervals):
        caption += " An interval too wide to draw is left to the table."
    yield Chart("distribution", figure, caption, "main")


def _draw_distribution(axes: Axes, replicates: np.ndarray) -> None:
    edges = bin_edges(replicates, replicates[0], replicates[-1], bins=60)
    axes.stairs(np.histogram(replicates, edges)[0], edges, fill=True, color=colour(0), alpha=0.75)
    axes.locator_params(axis="y", nbins=4)
    axes.set_ylabel("Resamples")
