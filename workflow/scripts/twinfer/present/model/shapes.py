"""Splines and trends, in words and as curves."""

import math
from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.plotting.canvas import label_axes, new_plot
from twinfer.plotting.chart import Chart
from twinfer.plotting.scatter import Curve, draw_curves, draw_guide
from twinfer.present.model.part import Part
from twinfer.present.model.view import ModelView
from twinfer.present.sentences import p_of, quote
from twinfer.present.terms import variable_label


def splines_part(model: ModelView) -> Part:
    asked, others, methods = list[str](), list[str](), []
    for spline in (variable for variable in model.formula.variables if variable.spline):
        label = variable_label(spline, model.view)
        row = model.results.row("non_linearity", term=spline.name)
        if p := p_of(Estimate.of(dict(row))):
            is_asked = not model.focus or model.focus in spline.columns
            (asked if is_asked else others).append(f"{p} for {label}")
        knots = [fmt.exact(float(f"{knot:.4g}")) for knot in model.design.knots[spline.name][1:-1]]
        methods.append(
            f"{fmt.capital(label)} was modelled by a natural cubic spline with {spline.spline} "
            f"degrees of freedom, knotted at its extremes and at "
            f"{fmt.with_unit(fmt.listing(knots), model.view.unit(spline.inner.column or ''))}."
        )
    answer, paragraph = (
        f"The test{'s' * (len(own) > 1)} of non-linearity gave {fmt.listing(own)}." * bool(own)
        for own in (asked, others)
    )
    convention = (
        "A spline was summarised at its column's 10th and 90th percentiles against the median, and "
        "tested for non-linearity against a straight line."
    )
    return Part([answer], [paragraph], methods, [convention * bool(methods)])


def trends_part(model: ModelView) -> Part:
    if not model.settings.trend:
        return Part()
    answer = []
    for found in model.view.estimates("trends", model.measure, "factor"):
        levels, label = model.design.levels[found.term], model.view.label(found.term)
        answer.append(
            f"The trend over {label} could not be estimated."
            if math.isnan(found.estimate)
            else f"In the test for trend over {label}, from {levels[0]} to {levels[-1]}, the "
            f"{model.measure.name} per level was {quote(model.effect_scale(found))}."
        )
    convention = "A trend is the linear contrast of the levels' marginal means, equally spaced."
    return Part(answer, conventions=[convention])


def spline_charts(model: ModelView) -> Iterator[Chart]:
    """Each spline's effect against the median, which every family has."""
    view = model.view
    for column, rows in model.results["splines"].groupby("covariate", sort=False):
        curves = []
        for cell, own in rows.groupby("cell", sort=False):
            values = own[["estimate", "lower", "upper"]].to_numpy().T
            middle, lower, upper = model.base ** values.clip(-200, 200) if model.base else values
            curves.append(Curve(own["value"], middle, lower, upper, cell if cell != "all" else ""))
        figure, axes = new_plot(f"{model.effect_of} by {view.label(column)}", view.sizes)
        factors = [name for name in model.design.partners(column) if name in model.design.levels]
        draw_curves(axes, curves, title=fmt.capital(model.labels(factors[:1])))
        draw_guide(axes, y=model.measure.null)
        if model.base:
            axes.set_yscale("log")
        name, unit = model.measure.name, model.measure.unit
        label_axes(axes, view.axis_label(column), fmt.heading(name, unit))
        median = model.value(str(column), rows["reference"].iloc[0])
        others = model.labels(model.adjusted_for(column), most=6)
        caption = (
            f"Each value is against the median, {median}"
            f"{f', adjusted for {others}' * bool(others)}. "
            f"Bands are pointwise {fmt.level_percent(view.settings.confidence)} confidence "
            "intervals, from the 1st to the 99th percentile."
        )
        yield Chart(f"spline_{column}", figure, caption)
