"""The main figure: each group's values, with its limits."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval import phrases
from twinfer.kinds.reference_interval.settings import EVERYONE, Settings
from twinfer.plotting.canvas import characters, label_axes, legend, new_figure, plain
from twinfer.plotting.chart import Chart
from twinfer.plotting.histogram import bin_edges
from twinfer.plotting.style import ALERT, INK, MUTED, colour
from twinfer.present.view import View

_HEIGHT = 0.72
_KEY: dict[str, dict[str, Any]] = {
    "limit": {"color": INK, "linewidth": 1.2},
    "band": {"facecolor": INK, "alpha": 0.16, "linewidth": 0},
    "outlier": {"color": ALERT, "markersize": 4, "linestyle": ""},
    "censored": {"facecolor": "white", "edgecolor": colour(0), "hatch": "////", "linewidth": 0.6},
    "existing": {"color": colour(2), "linestyle": "--", "linewidth": 1.1},
}


def distribution(view: View[Settings], groups: list[Any], measured: dict[str, np.ndarray]) -> Chart:
    settings = view.settings
    lines = float(np.interp(len(groups), [1, 3, 8, 20], [12, 5.5, 3.5, 3])) * len(groups) + 5
    figure = new_figure(phrases.subject(view), phrases.subtitle(view), lines=lines)
    axes = figure.subplots()
    low, high = _extent(view, groups, measured[EVERYONE])
    for index, group in enumerate(groups):
        tallest = _draw_values(axes, -index, group, measured[group.group], low, high)
        flagged = view.results.rows("outliers", group=group.group)["value"].to_numpy()
        _draw_outliers(axes, -index, flagged, low, high)
        _draw_limits(axes, -index, phrases.leading(view, group), high)
        for end in _existing_limits(settings):
            axes.plot([end, end], [-index, _HEIGHT - index], **_KEY["existing"])
    if len(groups) > 1:
        room = characters(0.22)
        names = [f"{plain(phrases.name(view, g.group), room, 1)}\nn = {g.n:,}" for g in groups]
        axes.set_yticks(_HEIGHT / 2 - np.arange(len(groups)), names)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    else:
        ticks = np.array(MaxNLocator(4, integer=True, steps=[1, 2, 5]).tick_values(0, tallest))
        axes.set_yticks(_HEIGHT * ticks / tallest, [fmt.count(tick) for tick in ticks])
    margin = 0.04 * (high - low)
    axes.set(
        xlim=(low - margin, high + margin),
        ylim=(1 - len(groups), _HEIGHT + 1.6 * len(groups) / lines),
    )
    label_axes(axes, view.axis_label(settings.outcome), "Values" if len(groups) == 1 else "")
    if key := _key(settings, groups):
        legend(figure, list(key.values()), list(key))
    caption = "The distribution of the values, with the limits that the text reports."
    if len(groups) > 1:
        caption += " Each histogram is scaled to its own tallest bar."
    if not view.results["outliers"]["value"].between(low, high).all():
        caption += " An arrowhead stands for outliers beyond the axis."
    if len(groups) < len(view.results["groups"]):
        caption += f" Only the first {len(groups) - 1} groups are shown."
    return Chart("distribution", figure, caption, "main")


def _key(settings: Settings, groups: list[Any]) -> dict[str, Artist]:
    fate = "Removed" if settings.outliers == "remove" else "Flagged"
    entries: dict[str, tuple[Artist, bool]] = {
        "Limit": (Line2D([], [], **_KEY["limit"]), any(g.method for g in groups)),
        f"{fmt.level_percent(settings.confidence)} CI": (
            Patch(**_KEY["band"]),
            any(g.interval for g in groups),
        ),
        f"{fate} value": (
            Line2D([], [], marker="x", **_KEY["outlier"]),
            any(g.outliers for g in groups),
        ),
        "Not detected": (Patch(**_KEY["censored"]), groups[0].below_detection),
        "Existing limit": (Line2D([], [], **_KEY["existing"]), bool(settings.verify)),
    }
    return {label: handle for label, (handle, shown) in entries.items() if shown}


def _existing_limits(settings: Settings) -> list[float]:
    given = settings.verify
    return [end for end in (given.lower, given.upper) if end is not None] if given else []


def _extent(view: View[Settings], groups: list[Any], ordered: np.ndarray) -> tuple[float, float]:
    """Wide enough for every limit, but not for a gross outlier that would squash the rest."""
    limits = [limit for group in groups for limit in phrases.leading(view, group).values()]
    ends = [limit.estimate for limit in limits] + _existing_limits(view.settings)
    if len(ordered):
        inner = np.quantile(ordered, [0.05, 0.95], method="nearest")
        reach = 1.5 * np.ptp(inner) or np.inf
        wanted = [
            ordered[0],
            ordered[-1],
            *(end for one in limits for end in (one.lower, one.upper)),
        ]
        ends += list(np.clip(wanted, inner[0] - reach, inner[1] + reach))
    if groups[0].below_detection:
        ends += [min(0, groups[0].detection_limit), groups[0].detection_limit]
    low, high = np.nanmin(ends), np.nanmax(ends)
    return float(low), float(high if high > low else low + 1)


def _draw_values(
    axes: Axes, base: float, group: Any, ordered: np.ndarray, low: float, high: float
) -> float:
    """A histogram whose tallest bar fills the row. Returns that bar's count."""
    floor = group.detection_limit
    ordered = ordered[~(ordered < floor)]
    hidden = group.below_detection / ((floor - low) or high - low) if group.below_detection else 0
    tallest, width = hidden, high - low
    if len(ordered):
        edges = bin_edges(ordered, low, high, bins=int(np.clip(3 * np.sqrt(group.n), 15, 80)))
        width = edges[1] - edges[0]
        density = np.histogram(ordered, edges)[0] / width
        tallest = max(hidden, density.max(), 1 / width)
        tops = base + _HEIGHT * density / tallest
        axes.stairs(tops, edges, baseline=base, fill=True, color=colour(0), alpha=0.7, linewidth=0)
    if hidden:
        height = _HEIGHT * hidden / tallest
        axes.add_artist(Rectangle((low, base), floor - low, height, **_KEY["censored"]))
    axes.axhline(base, color=MUTED, linewidth=0.5)
    return tallest * width


def _draw_outliers(axes: Axes, base: float, values: np.ndarray, low: float, high: float) -> None:
    for symbol, own in (
        ("<", values < low),
        (">", values > high),
        ("x", (values >= low) & (values <= high)),
    ):
        # Marks that would coincide are drawn once.
        shares = np.unique(
            ((values[own] - low) / (high - low)).clip(0, 1).round(2 if len(values) > 100 else 3)
        )
        if len(shares):
            heights = np.full(len(shares), base + 0.06)
            axes.plot(low + shares * (high - low), heights, marker=symbol, **_KEY["outlier"])


def _draw_limits(axes: Axes, base: float, limits: dict[str, phrases.Limit], high: float) -> None:
    for limit in limits.values():
        if limit.bounds != fmt.ABSENT:
            left = min(0, limit.floor) if np.isnan(limit.lower) else limit.lower
            right = high + abs(high) if np.isnan(limit.upper) else limit.upper
            axes.add_artist(Rectangle((left, base), right - left, _HEIGHT, **_KEY["band"]))
        if not np.isnan(limit.estimate):
            axes.plot([limit.estimate] * 2, [base, base + _HEIGHT], **_KEY["limit"])
            place = (limit.estimate, base + _HEIGHT + 0.01)
            axes.text(*place, limit.value, ha="center", va="bottom", size="small")
