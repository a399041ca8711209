"""The curves on a logarithmic axis, with a dose of 0 beyond a break."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.kinds.dose_response.phrases import Curves
from twinfer.kinds.dose_response.settings import Settings
from twinfer.plotting import style
from twinfer.plotting.canvas import Sheet, full_width, label_axes, label_groups
from twinfer.plotting.chart import Chart
from twinfer.plotting.scatter import Curve, draw_scatter
from twinfer.present.forest import forest
from twinfer.present.view import View

_MOST_BANDS = 4


def draw(view: View[Settings]) -> Iterator[Chart]:
    c = Curves(view)
    yield _curves(c)
    if len(c.determined) > 1:
        yield forest("ec50", f"EC50 of {c.dose} for {c.outcome}", view.sizes, c.ec50s)


def _curves(c: Curves) -> Chart:
    view, frame, group = c.view, c.view.data.frame, c.settings.group
    statistics = view.sizes + f"; EC50 {c.ec50(next(iter(c.fits)))}" * (len(c.fits) == 1)
    wide = full_width() > 350
    figure = Sheet(f"{c.outcome} against {c.dose}", statistics, lines=20 if wide else 16)
    doses, banded = frame[c.settings.dose].to_numpy(), len(c.fits) <= _MOST_BANDS

    def draw_part(axes: Axes, rows: np.ndarray, at: Any, x: list[float] | None = None) -> None:
        curves = []
        for name in c.fits:
            grid, y, lower, upper = view.results.arrays[name][:, at]
            curves.append(Curve(x or grid, y, lower if banded else None, upper, name * bool(group)))
        series = frame[group][rows].rename(view.label(group)) if group else None
        colour = None if view.colour is None else view.colour[rows]
        y = frame[c.settings.outcome][rows]
        draw_scatter(axes, doses[rows], y, curves, series=series, colour=colour)

    if doses.min() > 0:
        left = axes = figure.add_subplot()
    else:
        left, axes = figure.subplots(1, 2, sharey=True, width_ratios=[1, 11 if wide else 7])
        draw_part(left, doses == 0, [0, 0], [-0.6, 0.6])
        label_groups(left, ["0"])
        axes.spines["left"].set_visible(False)
        axes.tick_params(left=False)
    axes.set_xscale("log")
    draw_part(axes, doses > 0, slice(1, None))
    foot, head = axes.get_ylim()
    for index, name in enumerate(c.fits):
        if banded and name in c.determined:
            ec50, bottom, top = (c.estimate(name, t).estimate for t in ("ec50", "bottom", "top"))
            ink = style.colour(index) if group and view.colour is None else style.INK
            axes.vlines(ec50, foot, (bottom + top) / 2, color=ink, linestyle=":", linewidth=0.9)
    axes.set_ylim(foot, head)
    label_axes(axes, view.axis_label(c.settings.dose))
    label_axes(left, y=view.axis_label(c.settings.outcome))
    level = fmt.level_percent(c.settings.confidence)
    caption = "Points are observations." + " Curves are log-logistic fits." * bool(c.determined)
    if len(c.determined) < len(c.fits):
        caption += " Where the EC50 is undetermined, the line only joins the means."
    if banded and c.determined:
        caption += f" A band is a {level} confidence interval, and a dotted line marks the EC50."
    return Chart("curves", figure, caption, "main")
