"""Points against a number, with fitted curves and their bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from twinfer import formatting as fmt
from twinfer.plotting import points, style
from twinfer.plotting.canvas import legend, note, sheet
from twinfer.plotting.style import INK, MUTED


@dataclass(frozen=True)
class Curve:
    x: ArrayLike
    y: ArrayLike
    lower: ArrayLike | None = None
    upper: ArrayLike | None = None
    label: str = ""


def draw_scatter(
    axes: Axes,
    x: ArrayLike,
    y: ArrayLike,
    curves: Sequence[Curve] = (),
    *,
    series: pd.Series | None = None,
    colour: pd.Series | None = None,
) -> None:
    """`x`, `y`, `series` and `colour` have an entry for each row.

    With `series`, whose name heads the key, give a curve labelled for each level, or none.
    """
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    rows = points.thinned(len(x))
    if len(rows) < len(x):
        rows = np.union1d(rows, [x.argmin(), x.argmax(), y.argmin(), y.argmax()])
        some = f"{fmt.count(points.MAX_POINTS)} of the {fmt.count(len(x))} points"
        note(axes, f"{some} are drawn, chosen at random, and the extremes.")
    points.draw_rows(axes, x[rows], y[rows], rows, series, colour)
    if series is None:
        draw_curves(axes, curves, grey=colour is not None or len(curves) == 1)
        return
    for index, level in enumerate(points.levels(series)):
        ink = style.colour(index) if colour is None else INK
        own = [_draw_curve(axes, curve, ink, index) for curve in curves if curve.label == level]
        dashes: Any = style.dash(index) if own else ""
        handle = Line2D([], [], color=ink, linestyle=dashes, marker=style.marker(index))
        legend(sheet(axes), {level: handle}, str(series.name))


def draw_curves(
    axes: Axes, curves: Sequence[Curve], *, title: str = "", steps: bool = False, grey: bool = False
) -> None:
    """Curves told apart by colour and dashes, with a key to the labelled ones under `title`.

    With `steps`, each value holds until the next x, as in a Kaplan–Meier curve.
    """
    for index, curve in enumerate(curves):
        line = _draw_curve(axes, curve, INK if grey else style.colour(index), index, steps)
        if curve.label:
            legend(sheet(axes), {curve.label: line}, title)


def _draw_curve(axes: Axes, curve: Curve, ink: str, index: int, steps: bool = False) -> Line2D:
    if curve.lower is not None and curve.upper is not None:
        look: dict[str, Any] = {"step": "post" if steps else None, "alpha": 0.16, "linewidth": 0}
        axes.fill_between(curve.x, curve.lower, curve.upper, color=ink, **look)
    look = {"linestyle": style.dash(index), "drawstyle": "steps-post" if steps else "default"}
    return axes.plot(curve.x, curve.y, color=ink, linewidth=1.4, **look)[0]


def draw_estimates(axes: Axes, x: ArrayLike, spans: ArrayLike, index: int, **look: Any) -> Line2D:
    """A series of estimates, joined, with upright intervals. `spans` has a row for each."""
    estimate, lower, upper = np.transpose(spans)
    own = {"color": style.colour(index), "linestyle": style.dash(index), "linewidth": 1.1}
    look = {**own, "marker": style.marker(index), "markersize": 4.5, "zorder": 3, **look}
    axes.vlines(x, lower, upper, color=look["color"], linewidth=1.1, zorder=3)
    return axes.plot(x, estimate, **look)[0]


def draw_guide(axes: Axes, *, x: float | None = None, y: float | None = None, **look: Any) -> None:
    """A quiet line at a value of x or of y, or with neither the diagonal."""
    look = {"color": MUTED, "linewidth": 0.7, "zorder": 1, **look}
    if x is not None:
        axes.axvline(x, **look)
    elif y is not None:
        axes.axhline(y, **look)
    else:
        # Drawn last and in pieces, so that it moves no limit and is right on any scale.
        def diagonal() -> None:
            limits = axes.get_xlim(), axes.get_ylim()
            along = np.linspace(max(map(min, limits)), min(map(max, limits)), 200)
            axes.add_artist(Line2D(along, along, **look))

        sheet(axes).finishing.append(diagonal)
