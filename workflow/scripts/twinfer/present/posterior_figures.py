"""Figures of a posterior that suit any kind: traces, and densities under each set of priors."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from twinfer import formatting as fmt
from twinfer.plotting.canvas import Sheet, full_width, hide_y_axis, label_axes, legend, panels
from twinfer.plotting.chart import Chart, first_shown
from twinfer.plotting.style import colour, dash
from twinfer.plotting.text import small, text_width
from twinfer.present.posterior import is_ratio, largest_r_hat, prior_names, under
from twinfer.present.view import View
from twinfer.results import Results

_MOST_PANELS = 6
_CHAINS_SHOWN = 4


def density_curve(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel estimate over the central 99.6% of the draws, from a fine histogram."""
    low, first, third, high = np.quantile(draws, [0.002, 0.25, 0.75, 0.998])
    bandwidth = 1.3 * min(draws.std(), (third - first) / 1.34) * draws.size**-0.2
    bins = 600
    counts, edges = np.histogram(draws, bins, (low - 4 * bandwidth, high + 4 * bandwidth))
    step = edges[1] - edges[0]
    reach = math.ceil(4 * bandwidth / step)
    kernel = np.exp(-0.5 * np.square(np.arange(-reach, reach + 1) * step / bandwidth))
    heights = np.convolve(counts, kernel / kernel.sum(), "same") / (draws.size * step)
    return (edges[:-1] + step / 2)[reach:-reach], heights[reach:-reach]


def traces(view: View, terms: Mapping[str, str]) -> Chart:
    """A few chains of the terms that mixed worst. `terms` maps terms to their labels."""
    prior = prior_names(view.results)[0]
    table = view.results.rows("posterior", prior=prior)
    worst = table[table["term"].isin(list(terms))].nsmallest(4, "ess_bulk").sort_index()
    subtitle = (
        f"{view.sizes}; {under(prior)}, R-hat is at most {largest_r_hat(table)} "
        f"and bulk ESS at least {fmt.count(table['ess_bulk'].min())}"
    )
    widest = max(text_width(terms[term], small()) for term in worst["term"])
    across = 1 if widest > 0.8 * full_width() else 2
    figure = Sheet("Traces of the sampler", subtitle, lines=9 * math.ceil(len(worst) / across))
    for axes, term in zip(panels(figure, len(worst), most=across), worst["term"], strict=True):
        draws = view.results.draws[prior][term]
        axes.plot(draws[:_CHAINS_SHOWN, :250].T, linewidth=0.5, alpha=0.8)
        label_axes(axes, title=terms[term])
        axes.margins(x=0)
        if is_ratio(view.results, term):
            axes.set_yscale("log")
    for axes in figure.axes[-across:]:
        axes.set_xlabel("Draw")
    which = " for the terms with the fewest effective draws" if len(terms) > len(worst) else ""
    caption = (
        f"The first draws of {_CHAINS_SHOWN} of the {len(draws)} chains{which}. Chains that have "
        "converged overlap, with no drift and no long flat stretch."
    )
    return Chart("traces", figure, caption, "diagnostic")


def _draw_density(axes: Axes, results: Results, prior: str, term: str, times: float) -> Line2D:
    """A ratio's density is that of its logarithm, to suit its logarithmic axis."""
    index, draws = prior_names(results).index(prior), results.draws[prior][term]
    if is_ratio(results, term):
        logs, y = density_curve(np.log(draws.clip(1e-100, 1e100)))
        x = np.exp(logs)
        axes.set_xscale("log")
    else:
        x, y = density_curve(draws)
    row = results.row("posterior", prior=prior, term=term)
    inside = (row["lower"] <= x) & (x <= row["upper"])
    axes.fill_between(times * x[inside], y[inside], color=colour(index), alpha=0.13, linewidth=0)
    return axes.plot(times * x, y, color=colour(index), linestyle=dash(index))[0]


def densities(view: View, terms: Mapping[str, str], times: float = 1) -> Chart:
    """A panel for each of up to six terms, and a curve for each set of priors.

    `terms` maps terms to axis labels, and the subtitle reports the first.
    `times` is 100 for percentages.
    """
    results, confidence = view.results, view.settings.confidence
    priors, shown = prior_names(results), list(terms)[:_MOST_PANELS]
    lead = results.row("posterior", prior=priors[0], term=shown[0])
    span, ratio = times * lead[["estimate", "lower", "upper"]], is_ratio(results, shown[0])
    result = fmt.estimate(*span, level=confidence, kind="CrI", ratio=ratio)
    subtitle = f"{view.sizes}; {terms[shown[0]]}: {result} {under(priors[0])}"
    figure = Sheet("Posterior densities", subtitle, lines=12 if len(shown) == 1 else None)
    for axes, term in zip(panels(figure, len(shown)), shown, strict=True):
        for prior in priors:
            line = _draw_density(axes, results, prior, term, times)
            if len(priors) > 1:
                legend(figure, {under(prior).removeprefix("under the "): line})
        label_axes(axes, terms[term])
        axes.set_ylim(0, None)
        hide_y_axis(axes)
    caption = f"The {fmt.level_percent(confidence)} credible intervals are shaded."
    return Chart("posterior", figure, caption + first_shown(_MOST_PANELS, len(terms), "terms"))
