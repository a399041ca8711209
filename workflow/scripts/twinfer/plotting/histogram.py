"""The shape of a distribution: histograms and Q–Q plots."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import StepPatch
from matplotlib.ticker import MaxNLocator

from twinfer.plotting import style
from twinfer.plotting.canvas import label_axes, legend, sheet
from twinfer.plotting.points import draw_points
from twinfer.plotting.scatter import draw_guide
from twinfer.stats.order_statistics import recording_step

_MOST_QUANTILES = 300


def _on_log_scale(ordered: np.ndarray) -> bool:
    x = style.options().x
    return bool(x and x.scale == "log" and 0 < ordered[0] < ordered[-1])


def bin_edges(ordered: np.ndarray, low: float, high: float, bins: int) -> np.ndarray:
    """About `bins` bins from `low` to `high`, each holding as many of the possible rounded values.

    Otherwise rounding would show as a comb. If the user asks for a log scale, they are even on it.
    """
    if _on_log_scale(ordered):
        return np.geomspace(max(low, ordered[0]), high, bins + 1)
    width = (high - low) / bins or abs(high) / 100 or 1.0
    rounded = (np.diff(ordered) == 0).any()
    step = (recording_step(ordered) if rounded else 0) or width
    width = step * max(1, round(width / step))
    origin = ordered[0] - step / 2
    first, last = math.floor((low - origin) / width), math.floor((high - origin) / width) + 1
    return origin + width * np.arange(first, last + 1)


def draw_histogram(
    axes: Axes, values: np.ndarray, *, bins: int | None = None, counted: str = "Count"
) -> StepPatch:
    """Counts of finite values."""
    ordered = np.sort(values)
    bins = bins or int(np.clip(2 * len(ordered) ** (1 / 3), 6, 60))
    edges = bin_edges(ordered, ordered[0], ordered[-1], bins)
    if _on_log_scale(ordered):
        axes.set_xscale("log")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    label_axes(axes, y=counted)
    counts = np.histogram(ordered, edges)[0]
    return axes.stairs(counts, edges, fill=True, color=style.colour(0), alpha=0.7, linewidth=0)


def draw_qq(axes: Axes, samples: Sequence[np.ndarray], labels: Sequence[str] = ()) -> None:
    """Each sample, standardised, against normal quantiles. A large one keeps its tails whole."""
    normal = NormalDist()
    for index, values in enumerate(samples):
        n, ranks = len(values), np.arange(len(values))
        if n > _MOST_QUANTILES:
            scores = np.linspace(-1, 1, _MOST_QUANTILES) * normal.inv_cdf(1 - 0.5 / n)
            ranks = np.unique([int(n * normal.cdf(score)) for score in scores])
        expected = np.array([normal.inv_cdf(share) for share in (ranks + 0.5) / n])
        observed = (np.sort(values)[ranks] - values.mean()) / (values.std(ddof=1) or 1)
        drawn = draw_points(axes, expected, observed, style.colour(index), style.marker(index))
        if labels:
            legend(sheet(axes), {labels[index]: drawn})
    draw_guide(axes)
    label_axes(axes, "Normal quantile", "Standardised value")
