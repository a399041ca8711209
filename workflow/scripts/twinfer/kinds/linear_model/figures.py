"""A linear model's figures."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.kinds.linear_model.fitted_figures import fitted_charts
from twinfer.kinds.linear_model.reading import Reading
from twinfer.kinds.linear_model.settings import Settings
from twinfer.plotting.canvas import characters, label_axes, new_figure
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import Interval, draw_intervals, lines_needed
from twinfer.plotting.points import draw_points
from twinfer.plotting.style import ALERT, BAYESIAN, MUTED
from twinfer.present import posterior_figures as bayes
from twinfer.present.posterior import prior_names
from twinfer.present.terms import reference_levels, step_size, stepped_label
from twinfer.present.view import View

_MOST_COEFFICIENTS = 30


def draw(view: View[Settings]) -> Iterator[Chart]:
    model = Reading(view)
    first, *others = [*fitted_charts(model), _coefficients(model)]
    yield replace(first, role="main")
    yield from others
    if model.facts["diagnostics"]:
        yield _residuals(model)
    if view.settings.sampled:
        terms = model.results["posterior"]["term"]
        yield bayes.traces(view, {term: fmt.capital(model.coefficients[term]) for term in terms})


def _coefficients(model: Reading) -> Chart:
    results, aliased = model.results, set(model.facts["aliased"])
    estimated = [c for c in model.design.coefficients if c.name not in aliased]
    wanted = [c for c in estimated if c.term] or estimated
    shown = wanted[:_MOST_COEFFICIENTS]
    steps = [step_size(c, model.design, model.view) for c in shown]
    labels = [
        fmt.capital(stepped_label(c, model.design, model.view, characters(0.6))) for c in shown
    ]
    series = {f"Least squares, {model.level} CI": results["coefficients"]}
    for prior in prior_names(results) if model.settings.sampled else ():
        series[f"Posterior, {prior} priors"] = results.rows("posterior", prior=prior)
    intervals = []
    for name, table in series.items():
        rows = table.set_index("term").loc[[c.name for c in shown], ["estimate", "lower", "upper"]]
        scaled = zip(labels, rows.mul(steps, axis=0).to_numpy().tolist(), strict=True)
        intervals += [
            Interval(label, value, low, high, name) for label, (value, low, high) in scaled
        ]
    subtitle = f"{model.view.sizes}; {_fit(model)}"
    figure = new_figure(
        f"Coefficients for {model.outcome}", subtitle, lines=lines_needed(intervals)
    )
    axes = figure.add_subplot()
    draw_intervals(axes, intervals, null=0 if shown[0].term else None)
    label_axes(axes, f"Coefficient ({model.unit})" if model.unit else "Coefficient", share=0.5)
    caption = [
        f"Coefficients with {model.level} confidence intervals"
        + (", beside posterior means with credible intervals." if model.settings.sampled else "."),
        "A term that also interacts is shown at its partner's reference level, or at 0."
        * any(map(model.formula.containing, model.formula.terms)),
        reference_levels(model.design, model.view) * bool(model.design.levels),
        f"The first {len(steps)} of {len(wanted)} are shown." if len(steps) < len(wanted) else "",
    ]
    return Chart("coefficients", figure, " ".join(filter(None, caption)))


def _fit(model: Reading) -> str:
    sigma = fmt.with_unit(fmt.number(model.fit["sigma"]), model.unit)
    return f"R² = {fmt.number(model.fit['r_squared'], 0.01)}, residual SD {sigma}"


def _residuals(model: Reading) -> Chart:
    fitted, standardised, leverage = model.results.arrays["residuals"]
    most = model.results["influence"].iloc[0]
    subtitle = (
        f"{model.view.sizes}; largest Cook's distance "
        f"{fmt.number(most['cooks_distance'], digits=2)} (line {most['line']:.0f}, ringed)"
    )
    figure = new_figure(f"Residuals of {model.outcome}", subtitle, lines=14)
    spread, normal, influence = figure.subplots(1, 3, sharey=True)
    _scatter(spread, fitted, standardised, f"Fitted {model.outcome}", "Standardised residual")
    expected, observed = model.results.arrays["quantiles"]
    _scatter(normal, expected, observed, "Normal quantile")
    # Equal leverages differ by rounding, which an axis would magnify.
    influence.set_xlim(0, min(1, 1.15 * leverage.max()) or 1)
    _scatter(influence, leverage, standardised, "Leverage")
    spread.axhline(0, color=MUTED, linewidth=0.8)
    influence.axhline(0, color=MUTED, linewidth=0.8)
    normal.axline((0, 0), slope=1, color=MUTED, linewidth=0.8)
    at = np.argmax(standardised**2 * leverage / (1 - leverage))
    for axes, x in ((spread, fitted), (influence, leverage)):
        axes.plot(x[at], standardised[at], "o", color=ALERT, fillstyle="none", markersize=8)
    caption = (
        "Left: residuals should form an even band, with no curve or funnel. Middle: normal "
        "residuals follow the line. Right: rows far to the right and far from zero sway the fit."
    )
    if len(fitted) < model.view.n:
        caption += f" {fmt.count(len(fitted))} rows are drawn, the most influential among them."
    return Chart("residuals", figure, caption, "diagnostic")


def _scatter(axes: Axes, x: np.ndarray, y: np.ndarray, across: str, up: str = "") -> None:
    draw_points(axes, x, y, BAYESIAN)
    label_axes(axes, across, up, share=0.28)
    axes.locator_params(axis="x", nbins=3)
