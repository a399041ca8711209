"""Giving the main figure the axes that the user asks for, and refusing what no figure can do."""

from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.config.figures import AxisSettings, FigureSettings
from twinfer.errors import UserError
from twinfer.plotting.canvas import Sheet, note
from twinfer.plotting.chart import Chart
from twinfer.plotting.groups import MOST_BRACKETS
from twinfer.plotting.points import POINTS
from twinfer.plotting.style import options
from twinfer.plotting.text import plain

Which = Literal["x", "y"]

_NEEDS = {
    "error_bars": "a plot of groups",
    "brackets": f"a plot of groups with 1 to {MOST_BRACKETS} comparisons",
    "colour": "a plot with a point for each row",
}


def honour(charts: Sequence[Chart], asked: Collection[str]) -> None:
    """What the analysis itself `asked` must be done. The study's settings apply where they can."""
    [main] = (chart for chart in charts if chart.role == "main")
    for setting, needs in _NEEDS.items():
        changed = getattr(options(), setting) != FigureSettings.model_fields[setting].default
        if setting in asked and changed and not any(setting in c.figure.honoured for c in charts):
            raise UserError(
                f"This setting is for {needs}, and this analysis draws none. Remove it. Under the "
                "study's `figures`, it applies wherever it can.",
                f"figure.{setting}",
            )
    which: Which
    for which in ("x", "y"):
        try:
            if wanted := getattr(options(), which):
                _set_axis(main.figure, which, wanted)
        except UserError:
            if which in asked:
                raise


def _measuring(figure: Sheet, which: Which) -> list[Axes]:
    """The panels with numbers on this axis, provided that they show one quantity."""
    named = {*figure.group_names, *figure.fixed_scale} if which == "x" else figure.row_heights
    panels = [axes for axes in figure.axes if axes not in named]
    if panels and not all(
        getattr(axes, f"get_shared_{which}_axes")().joined(axes, panels[0]) for axes in panels[1:]
    ):
        raise UserError(
            f"The main figure's panels each have their own {which} axis, so one setting cannot "
            "serve them. Remove it.",
            f"figure.{which}",
        )
    if not panels:
        other = "y" if which == "x" else "x"
        raise UserError(
            f"The main figure's {which} axis shows names or shares, so it has no range or scale. "
            f"Remove this setting, or try it as `{other}`.",
            f"figure.{which}",
        )
    return panels


def _set_axis(figure: Sheet, which: Which, wanted: AxisSettings) -> None:
    if wanted.label:
        axes_of = [getattr(axes, f"{which}axis") for axes in figure.axes]
        labelled = [axis for axis in axes_of if axis.get_label_text()] or axes_of[:1]
        if len({axis.get_label_text() for axis in labelled}) > 1:
            message = f"The main figure's panels each have their own {which} label. Remove this."
            raise UserError(message, f"figure.{which}.label")
        for axis in labelled:
            axis.set_label_text(plain(wanted.label))
    if (wanted.min, wanted.max, wanted.scale) == (None, None, None):
        return
    panels, at = _measuring(figure, which), "xy".index(which)
    axes = panels[0]
    axis = getattr(axes, f"{which}axis")
    drawn = [line for panel in panels for line in panel.lines if line.get_label() == POINTS]
    values = np.concatenate(
        [np.empty(0), *(np.asarray(line.get_xydata())[:, at] for line in drawn)]
    )
    extent = np.array([panel.dataLim.get_points()[:, at] for panel in panels])
    least = values.min() if len(values) else extent.min()
    log = (wanted.scale or axis.get_scale()) == "log"
    if log and axis.get_scale() != "log" and least <= 0 and (wanted.min is None or len(values)):
        raise UserError(
            f"A log scale cannot show {fmt.number(least)}, which is on the {which} axis. "
            "Remove `scale: log`.",
            f"figure.{which}.scale",
        )
    if log and any(end is not None and end <= 0 for end in (wanted.min, wanted.max)):
        message = "This axis has a log scale, which cannot reach 0. Add `scale: linear`."
        raise UserError(message, f"figure.{which}")
    low, high = axis.get_view_interval()
    if (wanted.max is None and (wanted.min or 0) >= high and wanted.min is not None) or (
        wanted.min is None and wanted.max is not None and wanted.max <= low
    ):
        span = f"{fmt.number(extent.min())} to {fmt.number(extent.max())}"
        raise UserError(f"This range misses all that is drawn, from {span}.", f"figure.{which}")
    if wanted.scale and wanted.scale != axis.get_scale():
        axes.set(**{f"{which}scale": wanted.scale})
        axes.autoscale(axis=which)
    getattr(axes, f"set_{which}lim")(wanted.min, wanted.max)
    low, high = axis.get_view_interval()
    if beyond := int(((values < low) | (values > high)).sum()):
        note(axes, f"The {which} axis leaves out {fmt.count(beyond, 'point')}.")
    if len(values) and not beyond and (extent.min() < low or extent.max() > high):
        note(axes, "A bar or band that reaches the end of the axis continues beyond it.")
    # A point at the very end of the range would otherwise be cut in half.
    for line in drawn if not beyond else ():
        line.set_clip_on(False)
