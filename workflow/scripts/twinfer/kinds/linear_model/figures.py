"""A linear model's figures."""

from collections.abc import Iterator

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.linear_model.mixed.figures import mixed_charts
from twinfer.kinds.linear_model.phrases import Linear
from twinfer.kinds.linear_model.settings import Settings
from twinfer.plotting.canvas import Sheet, label_axes, panels
from twinfer.plotting.chart import Chart
from twinfer.plotting.points import draw_points
from twinfer.plotting.scatter import draw_guide
from twinfer.plotting.style import ALERT, colour
from twinfer.present.model.figures import estimates_chart, fitted_charts, model_charts
from twinfer.present.view import View


def draw(view: View[Settings]) -> Iterator[Chart]:
    model = Linear(view)
    values = model.natural(model.design.response(view.data.frame))
    label = fmt.heading(model.outcome, model.unit)
    charts = fitted_charts(model, values, label, log=bool(model.base))
    charts += [estimates_chart(model, "coefficients")]
    if view.settings.mixed:
        charts = mixed_charts(model, values, label, charts)
    residuals = _residuals(model) if "residuals" in view.results.arrays else None
    return model_charts(model, [*charts, residuals])


def _residuals(model: Linear) -> Chart:
    """A mixed model has no leverages."""
    fitted, standardised, *leverages = model.results.arrays["residuals"]
    against, statistics = {"Fitted value": fitted}, model.view.sizes
    caption = (
        "Against fitted values, residuals should form an even band; against normal quantiles, they "
        "should follow the line."
    )
    if leverages:
        most, against["Leverage"] = model.results["influence"].iloc[0], leverages[0]
        statistics += (
            f"; the ringed point, line {most['line']:.0f}, has the largest Cook's distance, "
            f"{fmt.number(most['cooks_distance'], digits=2)}"
        )
        caption += " Points of high leverage that are far from zero sway the fit."
    figure = Sheet(f"Residuals of {model.modelled}", statistics)
    spread, normal, *influence = panels(figure, len(against) + 1, sharey=True)
    for axes, (name, x) in zip([spread, *influence], against.items(), strict=True):
        draw_points(axes, x, standardised, colour(0))
        draw_guide(axes, y=0)
        label_axes(axes, name, "Standardised residual")
        for leverage in leverages:
            at = np.argmax(standardised**2 * leverage / (1 - leverage))
            axes.plot(x[at], standardised[at], "o", color=ALERT, fillstyle="none", markersize=8)
    if leverages:
        # Equal leverages differ by rounding, which an axis would magnify.
        influence[0].set_xlim(0, min(1, 1.15 * leverages[0].max()) or 1)
    expected, observed = model.results.arrays["quantiles"]
    draw_points(normal, expected, observed, colour(0))
    draw_guide(normal)
    label_axes(normal, "Normal quantile", "Standardised residual")
    if len(fitted) < model.view.n:
        caption += f" {fmt.count(len(fitted))} points are drawn, the most influential among them."
    return Chart("residuals", figure, caption, "diagnostic")
