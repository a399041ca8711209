"""The values with their limits, the methods side by side, and a check of normality."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.kinds.reference_interval.phrases import METHODS, Intervals
from twinfer.kinds.reference_interval.routine import figures as indirect
from twinfer.kinds.reference_interval.settings import EVERYONE, Settings
from twinfer.kinds.reference_interval.tally import members
from twinfer.plotting.canvas import Key, Sheet, label_axes, legend, note, panels
from twinfer.plotting.chart import Chart
from twinfer.plotting.histogram import draw_histogram, draw_qq
from twinfer.plotting.style import ALERT, INK, colour
from twinfer.present.forest import forest
from twinfer.present.view import View

_MOST_PANELS = 5
_OWN_INTERVAL = {
    "nonparametric": "rank",
    "parametric": "exact",
    "box_cox": "profile",
    "robust": "percentile",
}


def draw(view: View[Settings]) -> Iterator[Chart]:
    c, settings = Intervals(view), view.settings
    values, groups = view.data.frame[settings.outcome].to_numpy(), c.groups
    censored, rows = view.data.below_limit[settings.outcome], members(view.data, settings)
    shown = groups if len(groups) <= _MOST_PANELS else groups[:1]
    measured = {g.group: np.sort(values[rows[g.group]][~censored[rows[g.group]]]) for g in shown}
    yield _distribution(c, shown, measured)
    if len(shown) < len(groups):
        yield from _by_group(c)
    if len(settings.methods) > 1 and not (settings.routine or censored.any()):
        yield from _by_method(c, shown)
        yield from _normality(c, shown[1:] or shown, measured)


def _distribution(c: Intervals, groups: list[Any], measured: dict[str, np.ndarray]) -> Chart:
    tall = 1 + 7.5 * len(groups) if len(groups) > 1 else None
    each = [
        f"{c.name(g.group)}: " * (len(groups) > 1) + f"{c.interval(g)} (n = {g.n:,})"
        for g in groups
    ]
    figure = Sheet(c.subject, "; ".join(each), lines=tall)
    all_axes = figure.subplots(len(groups), sharex=True, squeeze=False)[:, 0]
    limits = c.results.rows("limits", leads=True)["estimate"].dropna()
    routine, everyone = c.settings.routine, measured[EVERYONE]
    extent = indirect.extent(c, everyone) if routine else _extent(everyone)
    draw_values = indirect.draw_parts if routine else _draw_values
    ends = np.array([*extent, *limits, *c.settings.existing], dtype=float)
    shown = np.array([np.nanmin(ends), np.nanmax(ends)])
    for axes, group in zip(all_axes, groups, strict=True):
        key = draw_values(c, axes, group, measured[group.group], shown)
        key |= _draw_limits(c, axes, group)
        legend(figure, key)
        label_axes(axes, title=c.name(group.group) * (len(groups) > 1))
    label_axes(all_axes[-1], c.view.axis_label(c.settings.outcome))
    return Chart("distribution", figure, role="main")


def _extent(ordered: np.ndarray) -> np.ndarray:
    """Beyond this range a flagged value is left off the axis, or it would squash the rest."""
    if not len(ordered):
        return np.zeros(2)
    inner = np.quantile(ordered, [0.025, 0.975], method="nearest")
    inner = ordered[[1, -2]] if 3 < len(ordered) <= 40 else inner
    return inner + (1.5 * np.ptp(inner) or np.inf) * np.array([-1, 1])


def _draw_values(
    c: Intervals, axes: Axes, group: Any, ordered: np.ndarray, shown: np.ndarray
) -> Key:
    key: Key = {}
    low, high = np.minimum(shown[0], group.lower_fence), np.maximum(shown[1], group.upper_fence)
    inside = ordered[~((ordered < np.fmax(low, group.detection_limit)) | (ordered > high))]
    width = abs(group.detection_limit)
    if len(inside):
        bars = draw_histogram(axes, inside, bins=int(np.clip(2.5 * np.sqrt(group.n), 10, 70)))
        width = np.diff(bars.get_data()[1])[0]
    if group.below_detection:
        # From 0 to the detection limit, with the area that its values would take in the histogram.
        reach = max(group.detection_limit, width) or 1
        ends, height = group.detection_limit - np.array([reach, 0]), group.below_detection / reach
        look: dict[str, Any] = {"facecolor": "white", "edgecolor": colour(0), "hatch": "////"}
        key["Below detection"] = axes.fill_between(ends, height * (width or 1), lw=0.6, **look)
    flagged = c.results.rows("outliers", group=group.group)["value"].to_numpy()
    drawn = np.fmin(np.fmax(flagged, low), high)
    fate = "Removed" if c.settings.outliers == "remove" else "Flagged"
    for symbol, own in (("<", flagged < drawn), (">", flagged > drawn), ("x", flagged == drawn)):
        if len(at := np.unique(drawn[own])):
            at = at[np.linspace(0, len(at) - 1, min(len(at), 200)).astype(int)]
            place = axes.get_xaxis_transform()
            [marks] = axes.plot(at, 0 * at + 0.08, symbol, color=ALERT, ms=4, transform=place)
            key[f"{fate} value{', off the axis' * (symbol != 'x')}"] = marks
    return key


def _draw_limits(c: Intervals, axes: Axes, group: Any) -> Key:
    key: Key = {}
    for limit in c.leading(group).values():
        if not np.isnan(limit.estimate):
            key["Limit"] = axes.axvline(limit.estimate, color=INK, linewidth=1.2)
        if limit.bounds:
            # A bound can lie far beyond the values, and is not worth stretching the axis for.
            low = min(0, limit.upper) if np.isnan(limit.lower) else limit.lower
            band = Rectangle((low, 0), limit.upper - low, 1, color=INK, alpha=0.14, linewidth=0)
            axes.add_artist(band).set_transform(axes.get_xaxis_transform())
            key[f"{c.bounds} of the limit"] = band
            if group.interval == "tail":
                note(axes, "A band that reaches the end of the axis continues beyond it.")
    for end in (end for end in c.settings.existing if end is not None):
        key["Existing limit"] = axes.axvline(end, color=colour(2), linestyle="--", lw=1.1)
    return key


def _estimate(c: Intervals, row: dict[Any, Any], term: str, series: str) -> Estimate:
    measure, level = Measure(c.label, null=None, unit=c.unit), c.settings.confidence
    return Estimate.of(row, term, measure=measure, level=level, method=fmt.capital(series))


def _by_group(c: Intervals) -> Iterator[Chart]:
    """For more groups than have room for a histogram each."""
    rows = c.results.rows("limits", leads=True).dropna(subset="estimate").to_dict("records")
    found = [_estimate(c, r, c.name(r["group"]), f"{r['limit']} limit") for r in rows]
    title = f"{c.subject} by {c.by}"
    if len({limit.term for limit in found}) > 1:
        caption = "Groups with no interval are left out."
        yield forest("groups", title, c.view.sizes, found, caption, credible=c.settings.routine)


def _by_method(c: Intervals, groups: list[Any]) -> Iterator[Chart]:
    found, grouped = [], {}
    for group, method in itertools.product(groups, _OWN_INTERVAL):
        interval = (method == group.method and group.interval) or _OWN_INTERVAL[method]
        rows = c.results.rows("limits", group=group.group, method=method, interval=interval)
        heading = c.name(group.group) * (len(groups) > 1)
        for row in rows.dropna(subset="estimate").to_dict("records"):
            found.append(_estimate(c, row, f"{heading} {row['limit']}", METHODS[method]))
            grouped[found[-1].term] = heading, f"{row['limit']} limit"
    caption = (
        "The parametric and robust methods assume symmetry, so on skewed values they depart from "
        "the others and are wrong."
    )
    if found:
        title = f"Reference limits of {c.label} by each method"
        yield forest("methods", title, c.view.sizes, found, caption, grouped=grouped)


def _normality(c: Intervals, groups: list[Any], measured: dict[str, np.ndarray]) -> Iterator[Chart]:
    if not (groups := [group for group in groups if not np.isnan(group.misfit)]):
        return
    used = [measured[group.group] for group in groups]
    used = [v[(v >= g.minimum) & (v <= g.maximum)] for v, g in zip(used, groups, strict=True)]
    samples = {"As measured": [values / np.ptp(values) for values in used]}
    if not any(np.isnan(group.power) for group in groups):
        samples["After the Box–Cox transformation"] = [
            np.expm1((power := g.power or 1e-12) * np.log(v / g.median)) / power
            for v, g in zip(used, groups, strict=True)
        ]
    figure = Sheet(f"Normal Q–Q plot of {c.label}", c.view.sizes)
    names = [c.name(group.group) for group in groups if len(groups) > 1]
    for axes, title in zip(panels(figure, len(samples), sharey=True), samples, strict=True):
        draw_qq(axes, samples[title], names)
        label_axes(axes, title=title)
    caption = "Normal values follow the line. Nonparametric limits do not depend on that."
    yield Chart("normality", figure, caption, "diagnostic")
