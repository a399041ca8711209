"""Giving the main figure the axes that the user asks for, and refusing what it cannot do."""

from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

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
    "colour": "a plot of groups or a scatter plot",
}


def honour(charts: Sequence[Chart], asked: Collection[str]) -> None:
    """What the analysis itself `asked` must be done. The study's settings apply where they can."""
    [main] = (chart for chart in charts if chart.role == "main")
    for setting, needs in _NEEDS.items():
        changed = getattr(options(), setting) != FigureSettings.model_fields[setting].default
        if setting in asked and changed and setting not in main.figure.honoured:
            others = [f"`{chart.name}`" for chart in charts if setting in chart.figure.honoured]
            raise UserError(
                f"This setting is for {needs}, which the main figure, `{main.name}`, is not. "
                "Remove it, or move it to the study's `figures`, where it applies to every figure "
                f"that can take it{f', such as {others[0]}' if others else ''}.",
                f"figure.{setting}",
            )
    which: Which
    for which in ("x", "y"):
        try:
            wanted = getattr(options(), which) or AxisSettings()
            if (wanted.min, wanted.max, wanted.scale) != (None, None, None):
                _set_axis(main.figure, which, wanted)
            if wanted.label:
                _label_axis(main.figure, which, wanted.label)
        except UserError:
            if which in asked:
                raise
    if options().x or options().y:
        for axes in main.figure.axes:
            _keep_points_whole(axes)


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


def _label_axis(figure: Sheet, which: Which, label: str) -> None:
    every = [getattr(axes, f"{which}axis") for axes in figure.axes]
    labelled = [axis for axis in every if axis.get_label_text()] or every[:1]
    if len({axis.get_label_text() for axis in labelled}) > 1:
        message = f"The main figure's panels each have their own {which} label. Remove this one."
        raise UserError(message, f"figure.{which}.label")
    for axis in labelled:
        axis.set_label_text(plain(label))


def _set_axis(figure: Sheet, which: Which, wanted: AxisSettings) -> None:
    panels, at = _measuring(figure, which), "xy".index(which)
    axes, axis = panels[0], getattr(panels[0], f"{which}axis")
    drawn = [line for panel in panels for line in panel.lines if line.get_label() == POINTS]
    values = np.array([point[at] for line in drawn for point in np.asarray(line.get_xydata())])
    extent = Bbox.union([panel.dataLim for panel in panels]).get_points()[:, at]
    ends = [end for end in (wanted.min, wanted.max) if end is not None]
    if (wanted.scale or axis.get_scale()) == "log":
        # A bar or band may run off the foot of a log scale, but an observation may not.
        least = min([*ends, *values] or (extent[:1] if axis.get_scale() != "log" else [1]))
        if least <= 0:
            raise UserError(
                f"A log scale cannot show {fmt.exact(float(f'{least:.3g}'))}, which is on the "
                f"{which} axis. Set `scale: linear`.",
                f"figure.{which}",
            )
    if (wanted.min is not None and wanted.min >= extent[1]) or (
        wanted.max is not None and wanted.max <= extent[0]
    ):
        span = " to ".join(map(fmt.number, extent))
        raise UserError(f"This range misses all that is drawn, from {span}.", f"figure.{which}")
    if wanted.scale and wanted.scale != axis.get_scale():
        axes.set(**{f"{which}scale": wanted.scale})
        axes.autoscale(axis=which)
    low, high = getattr(axes, f"set_{which}lim")(wanted.min, wanted.max)
    if len(values) and len(ends) == 1 and axis.get_scale() == "linear":
        # The free end's margin was a share of the whole range, not of what is left of it.
        slack = 0.05 * (high - low)
        limits = (
            (max(low, extent[0] - slack), high)
            if wanted.min is None
            else (low, min(high, extent[1] + slack))
        )
        low, high = getattr(axes, f"set_{which}lim")(limits)
    if beyond := int(((values < low) | (values > high)).sum()):
        note(axes, f"The {which} axis leaves out {beyond:,} of the {len(values):,} points.")
    elif drawn and (extent[0] < low or extent[1] > high):
        note(axes, "A bar or band that reaches the end of the axis continues beyond it.")


def _keep_points_whole(axes: Axes) -> None:
    """The panel's edge would cut in half a point at the very end of the user's range."""
    for line in axes.lines:
        if line.get_label() == POINTS:
            inside = [axes.viewLim.contains(*point) for point in np.asarray(line.get_xydata())]
            line.set(markevery=inside, clip_on=False)
