"""A linear model's figures."""

from collections.abc import Iterator

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.linear_model.facts import Residuals
from twinfer.kinds.linear_model.phrases import Linear
from twinfer.kinds.linear_model.settings import Settings
from twinfer.plotting.canvas import label_axes, new_figure, panels
from twinfer.plotting.chart import Chart
from twinfer.plotting.points import draw_points
from twinfer.plotting.scatter import draw_guide
from twinfer.plotting.style import ALERT, colour
from twinfer.present.model.figures import estimates_chart, fitted_charts, model_charts
from twinfer.present.view import View


def draw(view: View[Settings]) -> Iterator[Chart]:
    model = Linear(view)
    values = model.natural(model.design.response(view.data.frame))
    label = f"{model.outcome} ({model.unit})" if model.unit else model.outcome
    charts = fitted_charts(model, values, label, log=bool(model.base))
    charts += [estimates_chart(model, "coefficients")]
    return model_charts(
        model, [*charts, _residuals(model) if view.results.has(Residuals) else None]
    )


def _residuals(model: Linear) -> Chart:
    fitted, standardised, leverage = model.results.arrays["residuals"]
    most = model.results["influence"].iloc[0]
    statistics = (
        f"{model.view.sizes}; the ringed point, line {most['line']:.0f}, has the largest Cook's "
        f"distance, {fmt.number(most['cooks_distance'], digits=2)}"
    )
    figure = new_figure(f"Residuals of {model.modelled}", statistics)
    spread, normal, influence = panels(figure, 3, sharey=True)
    # Equal leverages differ by rounding, which an axis would magnify.
    influence.set_xlim(0, min(1, 1.15 * leverage.max()) or 1)
    at = np.argmax(standardised**2 * leverage / (1 - leverage))
    for axes, x, name in ((spread, fitted, "Fitted value"), (influence, leverage, "Leverage")):
        draw_points(axes, x, standardised, colour(0))
        axes.plot(x[at], standardised[at], "o", color=ALERT, fillstyle="none", markersize=8)
        draw_guide(axes, y=0)
        label_axes(axes, name)
    expected, observed = model.results.arrays["quantiles"]
    draw_points(normal, expected, observed, colour(0))
    draw_guide(normal)
    label_axes(normal, "Normal quantile")
    label_axes(spread, y="Standardised residual")
    caption = (
        "Against fitted values, residuals should form an even band; against normal quantiles, they "
        "should follow the line. Points of high leverage that are far from zero sway the fit."
    )
    if len(fitted) < model.view.n:
        caption += f" {fmt.count(len(fitted))} points are drawn, the most influential among them."
    return Chart("residuals", figure, caption, "diagnostic")
