"""Figures of a mixture."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.kinds.mixture import wording
from twinfer.kinds.mixture.choice import UNSAMPLED
from twinfer.kinds.mixture.chosen import Chosen, chosen_in
from twinfer.kinds.mixture.settings import Settings
from twinfer.plotting.canvas import Key, Sheet, label_axes, legend, new_plot, panels
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import Interval
from twinfer.plotting.points import draw_points, thinned
from twinfer.plotting.scatter import Curve, draw_curves, draw_guide
from twinfer.plotting.style import BAYESIAN, FAINT, INK, colour, dash
from twinfer.present import posterior_figures
from twinfer.present.forest import bare_forest
from twinfer.present.view import View


def draw(view: View[Settings]) -> Iterator[Chart]:
    fit = chosen_in(view)
    yield _density(fit)
    yield _comparison(fit)
    if fit.size > 1:
        yield _membership(fit)
    if fit.prior:
        labels = {term: fmt.capital(name.removeprefix("the ")) for term, name in fit.terms.items()}
        if len(view.results.draws) > 1:
            yield posterior_figures.densities(view, labels)
        yield posterior_figures.traces(view, labels)
        yield _pairs(fit, labels, view.results.draws[fit.prior])


def _outcome_axis(fit: Chosen, axes: Axes, y: str) -> None:
    axes.set_xscale("log" if fit.settings.log else "linear")
    axes.set_xlim(*fit.measured(fit.results.arrays["grid"][[0, -1]]))
    label_axes(axes, fit.axis_label(fit.settings.outcome), y)


def _density(fit: Chosen) -> Chart:
    arrays, sampled = fit.results.arrays, fit.settings.sampled and fit.model not in UNSAMPLED
    figure, axes = new_plot(f"{fit.outcome} as {wording.fitted(fit)}", fit.sizes)
    edges = arrays["edges"]
    x, rows = fit.measured(arrays["grid"]), fit.n * (edges[1] - edges[0])
    key: Key = {}
    key["Observed"] = axes.stairs(arrays["heights"], fit.measured(edges), fill=True, color=FAINT)
    [key["Fitted"]] = axes.plot(x, rows * arrays["density"], color=INK, zorder=3)
    if sampled:
        band = axes.fill_between(x, *rows * arrays["band"], color=colour(5), alpha=0.4, linewidth=0)
        key[f"{fmt.level_percent(fit.settings.confidence)} credible band"] = band
    for index, share in enumerate(fit.parameters("weight")):
        look = {"color": colour(index), "linestyle": dash(1 + index % 3), "zorder": 4}
        [line] = axes.plot(x, rows * arrays["parts"][index], **look)
        key[f"Component {index + 1} ({fmt.percent(share.estimate)})"] = line
    axes.set_ylim(0, None)
    _outcome_axis(fit, axes, "Count")
    legend(figure, key)
    caption = "The curve is the maximum-likelihood density."
    if sampled:
        caption = "The curve is the posterior predictive density, and the band its uncertainty."
    return Chart("density", figure, caption, "main")


def _comparison(fit: Chosen) -> Chart:
    errors = fit.rivals.get("difference_std_error", 0 * fit.rivals["lead"]).replace(0, np.nan)
    intervals = [
        Interval(wording.model_label(fit, model), lead, lead - error, lead + error)
        for model, lead, error in zip(fit.rivals.index, fit.rivals["lead"], errors, strict=True)
    ]
    measure = "Gain in elpd over" if fit.settings.sampled else "Fall in BIC from"
    axis = f"{measure} the chosen model (right is better)"
    caption = "How well each model fits by BIC, which charges for each parameter."
    if fit.settings.sampled:
        caption = "How well each model predicts values left out of its fit. Bars are ±1 SE."
    title = f"Models of {fit.outcome} compared"
    return bare_forest("comparison", title, fit.sizes, intervals, axis, caption)


def _membership(fit: Chosen) -> Chart:
    figure, axes = new_plot(f"The probability of each component by {fit.outcome}", fit.sizes)
    x = fit.measured(fit.results.arrays["grid"])
    shares = enumerate(fit.results.arrays["membership"], 1)
    draw_curves(axes, [Curve(x, share, label=f"Component {index}") for index, share in shares])
    caption = "Ticks mark evenly spaced quantiles of the values."
    if cuts := [cut for cut in fit.cut_points if not np.isnan(cut.estimate)]:
        level = fmt.level_percent(fit.settings.confidence)
        shaded = f", with their {level} credible intervals shaded" * fit.settings.sampled
        caption += f" Vertical lines are the cut-points{shaded}."
    for cut in cuts:
        draw_guide(axes, x=cut.estimate)
        if fit.settings.sampled:
            axes.axvspan(cut.lower, cut.upper, color=FAINT, alpha=0.6, linewidth=0, zorder=0)
    values = fit.results["membership"].dropna()["value"]
    rug = np.quantile(values, np.linspace(0, 1, min(len(values), 400)))
    axes.plot(rug, np.full(len(rug), -0.05), "|", color=INK, alpha=0.4, markeredgewidth=0.6)
    axes.set_ylim(-0.09, 1.04)
    _outcome_axis(fit, axes, "Probability")
    return Chart("membership", figure, caption)


def _pairs(fit: Chosen, labels: dict[str, str], saved: dict[str, np.ndarray]) -> Chart:
    terms = [term for term in labels if term != f"weight[{fit.size}]"]
    draws = np.array([saved[term].ravel() for term in terms])
    matrix = np.corrcoef(draws / np.ptp(draws, axis=1, keepdims=True))
    ranked = sorted(combinations(range(len(terms)), 2), key=lambda pair: -abs(matrix[pair]))[:2]
    correlations = fmt.listing([fmt.number(matrix[pair], 0.1) for pair in ranked])
    figure = Sheet("The most correlated posterior draws", f"r = {correlations}")
    shown = draws[:, thinned(draws.shape[1], 500)]
    for axes, (across, up) in zip(panels(figure, len(ranked)), ranked, strict=True):
        draw_points(axes, shown[across], shown[up], BAYESIAN)
        label_axes(axes, labels[terms[across]], labels[terms[up]])
    caption = (
        "A slanted or curved cloud means that the data fix a combination of the two terms better "
        "than either; separate clouds are rival explanations."
    )
    return Chart("pairs", figure, caption, "diagnostic")
