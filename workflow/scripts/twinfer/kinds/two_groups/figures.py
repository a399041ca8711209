"""Figures of a comparison of two groups."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.binary import figures as binary
from twinfer.kinds.two_groups.facts import Events
from twinfer.kinds.two_groups.phrases import Comparison, equivalence_tests
from twinfer.kinds.two_groups.samples import split
from twinfer.kinds.two_groups.settings import Settings
from twinfer.plotting.canvas import label_axes, legend, new_figure, panels
from twinfer.plotting.chart import Chart
from twinfer.plotting.groups import Bracket, draw_groups
from twinfer.plotting.intervals import Interval
from twinfer.plotting.style import BAYESIAN, INK
from twinfer.present import posterior as bayes
from twinfer.present import posterior_figures
from twinfer.present.forest import forest, mark_margins
from twinfer.present.sentences import named_quote
from twinfer.present.view import View

_REPLICATES = 400
_RANKS = 80


def draw(view: View[Settings]) -> Iterator[Chart]:
    if view.results.has(Events):
        yield from binary.draw(view)
        return
    c = Comparison(view)
    result = f"n = {c.counted}; {named_quote(c.leading)} by {c.leading_name}"
    margins = partial(mark_margins, claims=c.settings.claims, measure=c.measure)
    yield _groups(c, result)
    # A bare point would look the most precise of all.
    estimates = [found for found in c.by_method if found.lower < found.upper]
    estimates += equivalence_tests(c.verdicts)
    title = f"{c.outcome}: {c.other} against {c.reference}, by every method"
    yield forest("difference", title, result, estimates, axis=c.contrast, mark=margins)
    if view.settings.sampled:
        labels = {term: fmt.capital(label) for term, label in c.term_labels().items()}
        marks = {"difference": float(c.log)}
        chart = posterior_figures.densities(view, {"difference": labels["difference"]}, marks)
        yield replace(chart, caption=f"{chart.caption} {margins(chart.figure.axes[0])}")
        yield _predictive_check(c)
        yield posterior_figures.traces(view, labels)


def _groups(c: Comparison, result: str) -> Chart:
    view, settings, frame = c.view, c.settings, c.view.data.frame
    pairs = frame[settings.pair_by] if settings.pair_by else None
    used = np.ones(len(frame), bool) if pairs is None else pairs.duplicated(keep=False).to_numpy()
    figure = new_figure(f"{c.outcome} by {view.label(settings.group)}", result)
    axes = figure.add_subplot()
    draw_groups(
        axes,
        frame[settings.outcome][used],
        frame[settings.group][used],
        [Interval(mean.term, *mean.span) for mean in c.means],
        confidence=settings.confidence,
        centre=f"{c.centre.name}s",
        log=c.log,
        pairs=None if pairs is None else pairs[used],
        colour=None if view.colour is None else view.colour[used],
        brackets=[Bracket(c.levels[0], c.levels[1], c.leading.p_value)],
        test=c.leading_name,
    )
    label_axes(axes, view.axis_label(settings.group), view.axis_label(settings.outcome))
    return Chart("groups", figure, role="main")


def _predictive_check(c: Comparison) -> Chart:
    prior, level = bayes.prior_names(c.view.results)[0], c.settings.confidence
    draws, samples = c.view.results.draws[prior], split(c.view.data, c.settings)
    label = f"log of {c.outcome}" if c.log else c.view.axis_label(c.settings.outcome)
    if c.paired:
        mean = np.log(draws["difference"]) if c.log else draws["difference"]
        models = {"Paired differences": (mean, draws["sd"])}
    else:
        models = {group: (draws[f"mean[{group}]"], draws[f"sd[{group}]"]) for group in c.levels}
    title = f"Posterior predictive check of {c.outcome}, {bayes.under(prior)}"
    figure = new_figure(title, f"n = {c.counted}")
    row = panels(figure, len(models), sharey=True)
    for axes, values, (name, model) in zip(row, samples.independent, models.items(), strict=True):
        ranks = np.unique(np.linspace(1, len(values), _RANKS).round().astype(int))
        replicated, shares = _replicated(ranks, len(values), *model), ranks / len(values)
        low, high = np.quantile(replicated, [(1 - level) / 2, (1 + level) / 2], axis=0)
        band = axes.fill_betweenx(shares, low, high, color=BAYESIAN, alpha=0.25, linewidth=0)
        [seen] = axes.plot(np.sort(values)[ranks - 1], shares, ".", color=INK, markersize=4)
        label_axes(axes, label, "Cumulative share" * (axes is row[0]), name)
    legend(figure, [seen, band], ["Observed", f"{fmt.level_percent(level)} of simulated samples"])
    caption = (
        "Each ordered value, against where it falls in samples of the same size simulated from the "
        "posterior. A run of points outside the band means that the normal model misses the shape."
    )
    return Chart("predictive", figure, caption, "diagnostic")


def _replicated(ranks: np.ndarray, n: int, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Order statistics of new samples. Uniform ones are sums of gammas, at any sample size."""
    rng = np.random.default_rng(0)
    gaps = rng.dirichlet(np.diff(ranks, prepend=0, append=n + 1), _REPLICATES)
    chosen = rng.integers(mean.size, size=(_REPLICATES, 1))
    return mean.take(chosen) + sd.take(chosen) * ndtri(gaps.cumsum(axis=1)[:, :-1])
