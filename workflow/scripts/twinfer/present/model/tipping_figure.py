"""An estimate and its limits, against the shift in one group's imputed outcomes."""

import math
from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.plotting.canvas import label_axes, new_plot, note
from twinfer.plotting.chart import Chart
from twinfer.plotting.scatter import Curve, draw_curves, draw_guide
from twinfer.present.model.tipping import compared, shifted_group
from twinfer.present.model.view import ModelView
from twinfer.present.sentences import in_unit
from twinfer.regression.facts import Tipping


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
        unit, times, whose = view.unit(found.column), 1, shifted_group(model, row)
        label = f"Shift in imputed {view.label(found.column)} {whose}"
        if found.scale == "share":
            times = 100 if row["farthest"] > 0 else -100
            before, after = found.levels[:: times // 100]
            label, unit = f"Imputed “{before}” changed to “{after}” {whose}", "%"
        elif found.scale != "difference":
            unit = found.scale
        title = f"Tipping point of the {model.effect_of} {compared(model, row)}"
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
