"""A precision profile across samples, and the results of each run."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.kinds.precision.phrases import Components
from twinfer.kinds.precision.refusals import cells, samples
from twinfer.kinds.precision.settings import TOTAL, Settings
from twinfer.plotting import style
from twinfer.plotting.canvas import Sheet, label_axes, label_groups, legend, new_plot, panels
from twinfer.plotting.chart import Chart, first_shown, led_by_first
from twinfer.plotting.scatter import draw_estimates, draw_guide, draw_scatter
from twinfer.present.sentences import named_quote
from twinfer.present.view import View

_MOST_PANELS = 12
_MOST_NAMED = 10


def draw(view: View[Settings]) -> Iterator[Chart]:
    c = Components(view)
    return led_by_first([_profile(c) if len(c.means) > 1 else None, _results(c)])


def _profile(c: Components) -> Chart:
    figure, axes = new_plot(f"Precision profile of {c.outcome}", c.view.sizes)
    groups, means = list(c.means), np.array([*c.means.values()])
    log = means[0] > 0 and means[-1] > 10 * means[0]
    for index, source in enumerate(c.headline):
        found = [c.cv(group, source) for group in groups]
        shift = 0.025 * (index - (len(c.headline) - 1) / 2)
        x = means * (means[-1] / means[0]) ** shift if log else means + shift * np.ptp(means)
        line = draw_estimates(axes, x, [e.span for e in found], index, linewidth=0.8)
        legend(figure, {fmt.capital(found[0].term): line})
        sizes = [getattr(c.settings.claim_for(group), source) for group in groups]
        if any(sizes):
            sds = np.array([s.at(at) if s else np.nan for s, at in zip(sizes, means, strict=True)])
            claimed, ink = 100 * sds / means if c.relative else sds, line.get_color()
            [marks] = axes.plot(x, claimed, style.marker(index), c=ink, ms=8, mfc="none")
            legend(figure, {f"Claimed {found[0].term}": marks})
    axes.set_xscale("log" if log else "linear")
    axes.margins(x=0.08)
    axes.set_ylim(0, None)
    measure = found[0].measure
    y = fmt.heading(measure.name, measure.unit)
    label_axes(axes, c.view.axis_label(c.settings.outcome), y)
    level = fmt.level_percent(c.settings.confidence)
    caption = f"Each sample's {measure.name} with its {level} confidence interval, beside its mean."
    return Chart("profile", figure, caption)


def _results(c: Components) -> Chart:
    groups, statistics = list(samples(c.view.data, c.settings).items()), [c.view.sizes]
    if len(groups) == 1:
        found = (c.cv(groups[0][0], source) for source in c.headline)
        statistics += [f"{e.term} {named_quote(e)}" for e in found]
    figure = Sheet(f"Replicate results for {c.outcome}", "; ".join(statistics))
    shown = groups[:_MOST_PANELS]
    for axes, (group, frame) in zip(panels(figure, len(shown)), shown, strict=True):
        _replicates(axes, c, frame, c.view.colour if len(groups) == 1 else None)
        spread = 2 * c.sd(group, TOTAL).estimate
        draw_guide(axes, y=c.means[group])
        for edge in (c.means[group] - spread, c.means[group] + spread):
            draw_guide(axes, y=edge, linestyle="--")
        label_axes(axes, title=c.sample(group) * (len(groups) > 1))
    caption = "Lines mark the mean ± 2 total SDs."
    if c.nested and c.within:
        caption += f" A stroke joins the replicates of one {c.view.label(c.nested[-1])}."
    return Chart("results", figure, caption + first_shown(_MOST_PANELS, len(groups), "samples"))


def _replicates(axes: Axes, c: Components, frame: pd.DataFrame, colour: pd.Series | None) -> None:
    """Along the widest column, with the finest cells side by side within it."""
    y, found = frame[c.settings.outcome], cells(frame, c.settings)
    x, name = np.arange(1.0, len(y) + 1), "Replicate"
    if c.nested:
        within = pd.Series(found[-1]).groupby(found[1])
        first, last = within.transform("min"), within.transform("max")
        x = (found[1] + 0.7 * (found[-1] - (first + last) / 2) / (last - first + 1)).to_numpy()
        levels, name = frame[c.nested[0]].cat.remove_unused_categories().cat.categories, c.nested[0]
        if len(levels) <= _MOST_NAMED and not levels[0].startswith("#"):
            label_groups(axes, list(levels))
        else:
            x = x + 1
        if len(ranges := y.groupby(x).agg(["min", "max"])) < 500:
            axes.vlines(ranges.index, ranges["min"], ranges["max"], color=style.FAINT, zorder=1)
    draw_scatter(axes, x, y, colour=colour)
    label_axes(axes, c.view.label(name), c.view.axis_label(c.settings.outcome))
