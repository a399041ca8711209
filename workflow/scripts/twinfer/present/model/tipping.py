"""The tipping point, in words and as a figure."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.plotting.canvas import label_axes, new_plot, note
from twinfer.plotting.chart import Chart
from twinfer.plotting.scatter import Curve, draw_curves, draw_guide
from twinfer.present.levels import named
from twinfer.present.model.view import ModelView
from twinfer.present.sentences import in_unit
from twinfer.regression.facts import Tipping


def _compared(model: ModelView, row: Mapping[Any, Any]) -> str:
    """`for A vs B in month 6`, for a row of `tipping_points`."""
    effect = next(effect for effect in model.structure.effects if effect.name == row["effect"])
    return f"{model.comparison(effect)} {model.condition(effect.within)}".strip()


def _whose(model: ModelView, row: Mapping[Any, Any]) -> str:
    assert model.focus
    if row["group"]:
        return f"for {named(model.view, model.focus, row['group'])}"
    return f"where {model.view.label(model.focus)} is above its median"


def _shifted(model: ModelView, row: Mapping[Any, Any], shift: float) -> str:
    """`the 12 missing values of pain for A were 2 points higher than imputed`."""
    found, whose = model.results.fact(Tipping), _whose(model, row)
    column = model.view.label(found.column)
    values = f"the {fmt.count(row['n'], 'missing value')} of {column} {whose}"
    were, size = "was" if row["n"] == 1 else "were", fmt.number(abs(shift), digits=2)
    if found.scale == "share":
        before, after = found.levels if shift > 0 else found.levels[::-1]
        share = "all" if abs(shift) == 1 else fmt.percent(abs(shift))
        return f", among {values}, {share} of those imputed as “{before}” were “{after}”"
    if found.scale == "levels" and abs(shift) == len(found.levels) - 1:
        return f" {values} {were} at the {'highest' if shift > 0 else 'lowest'} level"
    if found.scale == "ratio":
        return f" {values} {were} {fmt.number(shift)} times as high as imputed"
    size = fmt.with_unit(size, "levels" if found.levels else model.view.unit(found.column))
    return f" {values} {were} {size} {'higher' if shift > 0 else 'lower'} than imputed"


def tipping_sentences(model: ModelView) -> Iterator[str]:
    for row in model.results.records("tipping_points") if model.results.has(Tipping) else ():
        several, null = len(model.shown(model.focus or "")) > 1, fmt.exact(model.measure.null or 0)
        interval = "The interval" + f" {_compared(model, row)}" * several
        clears, fails = f"exclude {null}", f"include {null}"
        if row["bound"]:
            clears, fails = "show non-inferiority", "fail to show non-inferiority"
        now, then = (clears, fails) if row["clear"] else (fails, clears)
        if math.isnan(row["shift"]):
            yield f"{interval} would still {now} if{_shifted(model, row, row['farthest'])}."
        else:
            shifted = _shifted(model, row, row["shift"])
            yield f"{interval} would {then} if{shifted} (the tipping point)."


def tipping_charts(model: ModelView) -> Iterator[Chart]:
    if not model.results.has(Tipping):
        return
    found, view = model.results.fact(Tipping), model.view
    for at, row in enumerate(model.results.records("tipping_points")):
        rows = model.results.rows("tipping", effect=row["effect"])
        bound, *along = (
            in_unit(model.effect_scale(Estimate.of(own, measure=model.measure)))
            for own in [{"estimate": row["bound"]}, *rows.to_dict("records")]
        )
        unit, times, whose = view.unit(found.column), 1, _whose(model, row)
        label = f"Shift in imputed {view.label(found.column)} {whose}"
        if found.scale == "share":
            times = 100 if row["farthest"] > 0 else -100
            before, after = found.levels[:: times // 100]
            label, unit = f"Imputed “{before}” changed to “{after}” {whose}", "%"
        elif found.scale != "difference":
            unit = found.scale
        title = f"Tipping point of the {model.effect_of} {_compared(model, row)}"
        figure, axes = new_plot(title, view.sizes)
        middle, lower, upper = zip(*(each.span for each in along), strict=True)
        draw_curves(axes, [Curve(times * rows["shift"], middle, lower, upper)])
        draw_guide(axes, y=bound.estimate)
        measure = bound.measure
        label_axes(axes, fmt.heading(label, unit), fmt.heading(measure.name, measure.unit))
        if measure.scale == "ratio":
            axes.set_yscale("log")
        if found.scale == "ratio":
            axes.set_xscale("log")
        line = "the margin" if row["bound"] else "no effect"
        level = fmt.level_percent(view.settings.confidence)
        note(axes, f"The band has {level} confidence limits. The horizontal line marks {line}.")
        if not math.isnan(row["shift"]):
            draw_guide(axes, x=times * row["shift"])
            note(axes, "The vertical line marks the shift at which the conclusion changes.")
        yield Chart(f"tipping_{at + 1}" if at else "tipping", figure, "")
