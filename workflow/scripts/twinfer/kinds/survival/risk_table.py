"""The numbers at risk, under each tick of a time axis. Their names are the curves' key too."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import Locator, MaxNLocator

from twinfer import formatting as fmt
from twinfer.plotting.canvas import label_axes, label_rows, sheet, write
from twinfer.plotting.style import colour, dash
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
    gap, key = widest / 2 + 0.6 * small(), 1.7 * small() * keyed
    label_rows(axes, list(followed), lines=1.05, gap=gap + key + 0.5 * small())
    label_axes(axes, title=title)
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(bottom=False, labelbottom=False)
    axes.xaxis.set_major_locator(_Ticks(axes, max(widest + small(), 3.5 * small()), unit))

    def finish() -> None:
        beside = figure.moved(axes.get_yaxis_transform(), -gap, 0)
        for row, (start, stop) in enumerate(followed.values()):
            for time in axes.get_xticks():
                number = fmt.count(((start < time) & (time <= stop)).sum())
                write(axes, time, row, number, ha="center")
            look: dict[str, Any] = {"color": colour(row), "ls": dash(row), "lw": 1.4}
            line = Line2D([-key / axes.bbox.width, 0], [row, row], transform=beside, **look)
            axes.add_artist(line).set(visible=keyed, clip_on=False)

    figure.finishing.append(finish)
