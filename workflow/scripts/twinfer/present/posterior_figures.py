"""Figures of a posterior that suit any kind: traces, and densities under each set of priors."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from twinfer import formatting as fmt
from twinfer.plotting.canvas import characters, legend, new_figure, plain
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import log_axis
from twinfer.plotting.style import MUTED, colour, dash
from twinfer.present.posterior import credible, is_ratio, largest_r_hat, prior_names, under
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


def _panels(figure: Figure, count: int, columns: int) -> list[Axes]:
    rows = math.ceil(count / columns)
    return [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def traces(view: View, terms: Mapping[str, str]) -> Chart:
    """A few chains of the terms that mixed worst. `terms` maps terms to their labels."""
    prior = prior_names(view.results)[0]
    table = view.results.rows("posterior", prior=prior)
    worst = table[table["term"].isin(list(terms))].nsmallest(4, "ess_bulk").sort_index()
    columns = min(len(worst), 2)
    subtitle = (
        f"{view.sizes}; {under(prior)}, R-hat is at most {largest_r_hat(table)} "
        f"and bulk ESS at least {fmt.count(table['ess_bulk'].min())}"
    )
    figure = new_figure("Traces of the sampler", subtitle, lines=2 + 7 * -(-len(worst) // columns))
    for axes, term in zip(_panels(figure, len(worst), columns), worst["term"], strict=True):
        draws = view.results.draws[prior][term]
        axes.plot(draws[:_CHAINS_SHOWN, :250].T, linewidth=0.5, alpha=0.8)
        axes.set_title(plain(terms[term], characters(0.8 / columns), lines=2))
        axes.margins(x=0)
        axes.locator_params(nbins=4)
        if is_ratio(view.results, term):
            log_axis(axes, "y")
    for axes in figure.axes[-columns:]:
        axes.set_xlabel("Draw")
    which = " for the terms with the fewest effective draws" if len(terms) > len(worst) else ""
    caption = (
        f"The first draws of {_CHAINS_SHOWN} of the {len(draws)} chains{which}. Chains that have "
        "converged overlap, with no drift and no long flat stretch."
    )
    return Chart("traces", figure, caption, "diagnostic")


def _draw_density(axes: Axes, results: Results, prior: str, term: str) -> Line2D:
    """A ratio's density is that of its logarithm, to suit its logarithmic axis."""
    index, draws = prior_names(results).index(prior), results.draws[prior][term]
    ratio = is_ratio(results, term)
    x, y = density_curve(np.log(draws.clip(1e-100, 1e100)) if ratio else draws)
    x = np.exp(x) if ratio else x
    row = results.row("posterior", prior=prior, term=term)
    inside = (row["lower"] <= x) & (x <= row["upper"])
    axes.fill_between(x[inside], y[inside], color=colour(index), alpha=0.13, linewidth=0)
    return axes.plot(x, y, color=colour(index), linestyle=dash(index))[0]


def densities(
    view: View, terms: Mapping[str, str], marks: Mapping[str, float] | None = None
) -> Chart:
    """A panel for each of up to six terms, and a curve for each set of priors.

    `terms` maps terms to axis labels, and the subtitle reports the first. `marks` gives a term a
    vertical line, such as at no effect.
    """
    results, confidence = view.results, view.settings.confidence
    priors, shown = prior_names(results), list(terms)[:_MOST_PANELS]
    columns = 2 if len(shown) == 4 else min(len(shown), 3)
    lead = results.row("posterior", prior=priors[0], term=shown[0])
    result = credible(lead, confidence, ratio=is_ratio(results, shown[0]))
    subtitle = f"{view.sizes}; {terms[shown[0]]}: {result} {under(priors[0])}"
    lines = 3 + 9 * math.ceil(len(shown) / columns)
    figure = new_figure("Posterior distributions", subtitle, lines=lines)
    for axes, term in zip(_panels(figure, len(shown), columns), shown, strict=True):
        curves = [_draw_density(axes, results, prior, term) for prior in priors]
        if marks and term in marks:
            axes.axvline(marks[term], color=MUTED, linewidth=0.8)
        axes.set_xlabel(plain(terms[term], characters(0.85 / columns)))
        axes.xaxis.set_major_locator(MaxNLocator(7 - columns, steps=[1, 2, 5, 10]))
        if is_ratio(results, term):
            log_axis(axes)
        axes.set(yticks=[], ylim=(0, None))
        axes.spines["left"].set_visible(False)
    if len(priors) > 1:
        legend(figure, curves, [under(prior).removeprefix("under the ") for prior in priors])
    cut = (
        f" The first {len(shown)} of {len(terms)} terms are shown." if terms.keys() - shown else ""
    )
    caption = (
        f"Posterior densities, with {fmt.level_percent(confidence)} credible intervals shaded."
    )
    return Chart("posterior", figure, caption + cut)
