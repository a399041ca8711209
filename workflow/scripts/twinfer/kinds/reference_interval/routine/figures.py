"""The fitted healthy and ill parts, over the histogram of routine results."""

from typing import Any

import numpy as np
import scipy  # It loads a submodule on first use, which spares other studies the time.
from matplotlib.axes import Axes

from twinfer.kinds.reference_interval.phrases import Intervals
from twinfer.plotting.canvas import Key, note
from twinfer.plotting.histogram import draw_histogram
from twinfer.plotting.style import INK, colour


def extent(c: Intervals, ordered: np.ndarray) -> np.ndarray:
    """The healthy and the ill beside them. A long tail would squash both."""
    low, high = np.quantile(ordered, [0.001, 0.999]) if len(ordered) else (0, 0)
    limits = c.results["limits"]["estimate"].dropna()
    if not len(limits):
        return np.array([low, high])
    inner = np.r_[limits, c.results["groups"]["median"].dropna()]
    reach = np.ptp(inner) * (1 if c.settings.limits == "both" else 1.5)
    return np.array([max(low, inner.min() - reach), min(high, inner.max() + 1.25 * reach)])


def draw_parts(c: Intervals, axes: Axes, group: Any, ordered: np.ndarray, shown: np.ndarray) -> Key:
    inside = ordered[(ordered >= shown[0]) & (ordered <= shown[1])]
    if len(inside) < len(ordered):
        note(axes, "The furthest results are off the axis.")
    if group.below_detection:
        note(axes, "Results below the detection limit count, but are not drawn.")
    if not len(inside):
        return {}
    bars = draw_histogram(axes, inside, bins=int(np.clip(1.5 * np.sqrt(len(inside)), 10, 70)))
    bars.set_alpha(0.25)
    key: Key = {"All results": bars}
    if not group.method:
        return key
    bins, edges = c.results.rows("histogram", group=group.group), bars.get_data()[1]
    ends, parts = bins["to"].to_numpy()[:-1], bins[["healthy", "ill"]].to_numpy()
    # The fit's open bins are closed just beyond the results. Below detection, nothing is drawn.
    width = edges[1] - edges[0]
    ends = np.r_[min(ordered[0], ends[0]) - width, ends, max(ordered[-1], ends[-1]) + width]
    below = np.vstack([[0, 0], parts.cumsum(axis=0)])
    skip = int(np.isfinite(group.detection_limit))
    smooth = scipy.interpolate.PchipInterpolator(ends[skip:], below[skip:], extrapolate=False)
    healthy, ill = np.diff(smooth(edges), axis=0).T
    centres = (edges[:-1] + edges[1:]) / 2
    [key["Healthy people"]] = axes.plot(centres, healthy, color=colour(0), lw=1.5)
    [key["Ill people"]] = axes.plot(centres, ill, color=colour(1), lw=1.2, ls="-.")
    [key["Both"]] = axes.plot(centres, healthy + ill, color=INK, lw=0.8, ls=":")
    return key
