"""The numbers at risk, under each tick of a time axis. Their names are the curves' key too."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import Locator, MaxNLocator
from matplotlib.transforms import ScaledTranslation

from twinfer import formatting as fmt
from twinfer.plotting.canvas import label_axes, label_rows, sheet
from twinfer.plotting.style import POINTS_PER_INCH, colour, dash
from twinfer.plotting.text import small, text_width

_MOST_TICKS = 8
# Where a longer unit is whole.
_STEPS = {"months": (1, 2, 3, 6, 12, 24, 36, 48, 60, 120), "hours": (1, 2, 4, 6, 12, 24, 48)}


class _Ticks(Locator):
    """Round times, far enough apart for the numbers under them."""

    def __init__(self, axes: Axes, room: float, unit: str) -> None:
        self.axes, self.room, self.steps = axes, room, _STEPS.get(unit, ())

    def tick_values(self, vmin: float, vmax: float) -> np.ndarray:  # type: ignore[override]
        gaps = int(np.clip(self.axes.bbox.width / self.room, 1, _MOST_TICKS))
        for step in self.steps:
            if step / 2 < (vmax - vmin) / gaps <= step:
                return step * np.arange(vmin // step, vmax / step + 1)
        return np.asarray(MaxNLocator(gaps, steps=[1, 2, 2.5, 5, 10]).tick_values(vmin, vmax))

    def __call__(self) -> np.ndarray:  # type: ignore[override]
        return self.tick_values(*self.axes.get_xlim())


def draw_risk_table(
    axes: Axes, followed: Mapping[str, tuple[np.ndarray, np.ndarray]], title: str, unit: str
) -> None:
    """`followed` has each group's times of entry and of exit. `axes` shares the curves' x axis."""
    figure, keyed = sheet(axes), len(followed) > 1
    widest = max(text_width(fmt.count(len(stop)), small()) for _, stop in followed.values())
    label_rows(axes, list(followed), lines=1.05)
    label_axes(axes, title=title)
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(axis="x", length=0, labelbottom=False)
    text: dict[str, Any] = {"size": small(), "va": "center"}
    gap, key = widest / 2 + 0.6 * small(), 1.7 * small() * keyed
    for row, name in enumerate(axes.get_yticklabels()):
        beside = -gap - key - 0.5 * small(), 0
        on = axes.get_yaxis_transform()
        axes.annotate(name.get_text(), (0, row), beside, on, "offset points", ha="right", **text)
    axes.set_yticks([])
    axes.xaxis.set_major_locator(_Ticks(axes, max(widest + small(), 3.5 * small()), unit))

    def finish() -> None:
        limits = axes.get_xlim()
        for row, (start, stop) in enumerate(followed.values()):
            for time in axes.get_xticks():
                number = fmt.count(((start < time) & (time <= stop)).sum())
                axes.text(time, row, number, ha="center", **text)
            shift = ScaledTranslation(-gap / POINTS_PER_INCH, 0, figure.dpi_scale_trans)
            look: dict[str, Any] = {
                "color": colour(row),
                "linestyle": dash(row),
                "linewidth": 1.4,
                "clip_on": False,
            }
            ends, on = [-key / axes.bbox.width, 0], axes.get_yaxis_transform() + shift
            axes.add_artist(Line2D(ends, [row, row], transform=on, visible=keyed, **look))
        axes.set_xlim(limits)

    figure.finishing.append(finish)
