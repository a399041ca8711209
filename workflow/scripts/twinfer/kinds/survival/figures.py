"""The curves with their numbers at risk, the hazard ratios, and how those change with time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.kinds.survival.checks import is_testable
from twinfer.kinds.survival.follow_up import groups_of, times_of, up_to_first_event
from twinfer.kinds.survival.phrases import Course, Hazards
from twinfer.kinds.survival.risk_table import draw_risk_table
from twinfer.kinds.survival.settings import Settings
from twinfer.plotting.canvas import Sheet, full_width, label_axes, note, panels
from twinfer.plotting.chart import Chart, first_shown, led_by_first
from twinfer.plotting.scatter import Curve, draw_curves, draw_guide
from twinfer.plotting.style import ALERT, colour
from twinfer.plotting.text import small
from twinfer.present.model.figures import estimates_chart, model_charts
from twinfer.present.sentences import named_quote
from twinfer.present.view import View
from twinfer.regression.facts import Imputations

_MOST_MARKS = 400
_MOST_BANDS = 3
_MOST_PANELS = 6


def draw(view: View[Settings]) -> Iterator[Chart]:
    course = Course(view)
    if not course.formula.terms:
        return led_by_first([_curves(course)])
    model, ratio = Hazards(view), ""
    if len(course.groups) == 2 and len(effects := model.shown(course.column or "")) == 1:
        found = model.estimates(effects[0])[0]
        ratio = f"{found.method.lower()} {named_quote(found, p=False)}".strip()
    charts = [_curves(course, ratio), estimates_chart(model, "hazard_ratios")]
    return model_charts(model, [*(charts if course.column else charts[::-1]), _drift(model)])


def _curves(course: Course, ratio: str = "") -> Chart:
    view, frame, by = course.view, course.view.data.frame, course.by
    if view.data.whole:
        frame = view.data.whole.frame.dropna(subset=view.results.fact(Imputations).counted_by)
    frame = frame[up_to_first_event(frame, view.settings, course.statuses.event)]
    height = course.height.removeprefix("share ")
    subject = height if course.competes else course.time_to
    statistics = "; ".join(filter(None, [view.sizes, ratio, course.log_rank()]))
    figure = Sheet(
        subject + by, statistics, lines=6 + np.clip(full_width() / small() / 2.5, 13, 19)
    )
    axes, below = figure.subplots(2, sharex=True, height_ratios=[1, 1e-3])
    (start, stop), groups = times_of(frame, view.settings), groups_of(frame, view.settings)[1]
    start = np.zeros(len(stop)) if start is None else start
    rows = [groups.codes == at for at in range(len(course.groups))]
    _draw_steps(axes, course, [start[own].min() for own in rows])
    axes.set_xlim(start.min() * (start.min() > 0.2 * stop.max()), 1.02 * stop.max())
    label_axes(axes, course.time_axis, f"{height} (%)")
    # Those who enter at 0 are counted there.
    start = np.where(start, start, -1)
    names = course.groups if course.column else [""]
    followed = {name: (start[own], stop[own]) for name, own in zip(names, rows, strict=True)}
    draw_risk_table(below, followed, f"Number at risk{by and ','}{by}", course.unit)
    axes.tick_params(labelbottom=True)
    caption = f"{fmt.capital(course.rivals)} is a competing event." * course.competes
    caption += " Each row is a period of someone's follow-up." * (
        course.split and not course.recurs
    )
    return Chart(course.table, figure, caption.strip())


def _draw_steps(axes: Axes, course: Course, origins: list[float]) -> None:
    banded, first = len(course.groups) <= _MOST_BANDS, 0 if course.competes else 100
    curves, table = [], course.results["curves"]
    marks = table[table["censored"] > 0]
    marked = 0 < len(marks) <= _MOST_MARKS * len(origins) and not course.split
    for index, (group, origin) in enumerate(zip(course.groups, origins, strict=True)):
        steps, own = (rows[rows["group"] == group] for rows in (table, marks))
        y, lower, upper = (np.append(first, 100 * steps[k]) for k in ("estimate", "lower", "upper"))
        curves.append(Curve(np.append(origin, steps["time"]), y, lower if banded else None, upper))
        if marked:
            look: dict[str, Any] = {"markersize": 4, "markeredgewidth": 0.6, "color": colour(index)}
            axes.plot(own["time"], 100 * own["estimate"], "|", **look)
    draw_curves(axes, curves, steps=True)
    level = fmt.level_percent(course.view.settings.confidence)
    note(
        axes,
        f"{course.method} estimate{'s' * bool(course.column)}"
        + ", not adjusted" * bool(course.column and course.formula.predictors[1:])
        + f", with pointwise {level} confidence bands" * banded
        + "; ticks mark censored times" * marked,
    )
    lowest, highest = axes.dataLim.intervaly
    if course.competes:
        axes.set_ylim(0, min(1.05 * highest, 100))
    else:
        floor = 10 * (lowest // 10) * (70 < lowest < 100)
        axes.set_ylim(floor, 100 + 0.015 * (100 - floor))
        if floor:
            note(axes, "The vertical axis does not start at 0.")


def _drift(model: Hazards) -> Chart | None:
    arrays, effects = model.results.arrays, model.effects[:_MOST_PANELS]
    if "drift" not in arrays or not effects or not is_testable(model):
        return None
    figure = Sheet("Hazard ratios over time", model.view.sizes)
    for axes, effect in zip(panels(figure, len(effects), most=2), effects, strict=True):
        smooth = np.exp(arrays["drift"][model.structure.effects.index(effect)].clip(-20, 20))
        found = model.estimates(effect)[0]
        axes.set_yscale("log")
        draw_guide(axes, y=1)
        draw_curves(axes, [Curve(arrays["drift_times"], *smooth)])
        draw_guide(axes, y=found.estimate, color=ALERT, linestyle="--", linewidth=1)
        label_axes(axes, model.course.time_axis, "hazard ratio", found.term)
    caption = (
        "Curves smooth the scaled Schoenfeld residuals, with pointwise "
        f"{fmt.level_percent(model.settings.confidence)} bands. Under proportional hazards they "
        "follow the dashed line, which is the model's ratio."
    ) + first_shown(_MOST_PANELS, len(model.effects))
    return Chart("proportionality", figure, caption, "diagnostic")
