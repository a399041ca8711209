"""The resampled distribution, above the intervals."""

import math
from collections.abc import Iterator

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.bootstrap.phrases import Resampled
from twinfer.kinds.bootstrap.settings import WIDEST_STUDENTIZED, Settings
from twinfer.plotting.canvas import Sheet, label_axes
from twinfer.plotting.chart import Chart
from twinfer.plotting.histogram import draw_histogram
from twinfer.plotting.intervals import Interval, draw_intervals
from twinfer.plotting.style import CLASSICAL, colour
from twinfer.present.sentences import in_unit, interval_name, quote
from twinfer.present.view import View


def draw(view: View[Settings]) -> Iterator[Chart]:
    r = Resampled(view)
    lead, axis = in_unit(r.leading), f"difference, {r.contrast}" if r.groups else r.subject
    replicates = view.results.arrays["replicates"] * (100 if r.settings.statistic == "cv" else 1)
    figure = Sheet(r.subject, f"{view.sizes}; {quote(lead)}")
    above, below = figure.subplots(2, sharex=True)
    draw_histogram(above, replicates, bins=60, counted="Resamples")
    above.axvline(lead.estimate, color=CLASSICAL)
    widest = WIDEST_STUDENTIZED * np.ptp(replicates)
    drawn = [found for found in map(in_unit, r.intervals) if not found.upper - found.lower > widest]
    rows = [Interval(fmt.capital(found.term), *found.span) for found in drawn]
    draw_intervals(below, rows, null=None, values=False)
    label_axes(below, fmt.heading(axis, lead.measure.unit))
    caption = (
        f"Above, its value in each of {len(replicates):,} resamples; the line is the sample's own. "
        f"Below, the {interval_name(lead)} by each method."
    )
    if not math.isnan(lead.lower):
        caption += f" The band is the {lead.term} interval, which the text reports."
        for axes in (above, below):
            axes.axvspan(lead.lower, lead.upper, color=colour(0), alpha=0.1, linewidth=0, zorder=0)
    if len(drawn) < len(r.intervals):
        caption += " An interval too wide to draw is left to the table."
    yield Chart("distribution", figure, caption, "main")
