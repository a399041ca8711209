"""Figures of a comparison of two groups."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.phrases import Means, Risks, compared
from twinfer.kinds.two_groups.samples import split
from twinfer.kinds.two_groups.settings import Settings
from twinfer.plotting.canvas import Sheet, label_axes, legend, new_plot, panels
from twinfer.plotting.chart import Chart
from twinfer.plotting.groups import Bracket, draw_groups
from twinfer.plotting.intervals import Interval
from twinfer.plotting.scatter import draw_guide
from twinfer.plotting.style import BAYESIAN, INK
from twinfer.present import posterior as bayes
from twinfer.present import posterior_figures
from twinfer.present.forest import forest, mark_margins
from twinfer.present.sentences import in_unit, interval_name, named_quote
from twinfer.present.view import View

_REPLICATES = 400
_RANKS = 80


def draw(view: View[Settings]) -> Iterator[Chart]:
    c = compared(view)
    found = not math.isnan(c.leading.estimate)
    result = f"n = {c.counted.removesuffix(' values')}" + f"; {named_quote(c.leading)}" * found
    result += f" by {c.leading_name}" * isinstance(c, Means)
    yield _groups(c, result) if isinstance(c, Means) else _risks(c, result)
    if not found:
        return
    # A bare point would look the most precise of all.
    estimates = [own for own in c.by_method if own.lower < own.upper]
    for test in (verdict.test for verdict in c.verdicts if verdict.is_equivalence):
        estimates.append(replace(test, term=f"equivalence test ({interval_name(test)})"))
    title = f"{c.outcome}: {c.other} against {c.reference}"
    charts = [forest("difference", title, result, estimates, axis=c.contrast)]
    if view.settings.sampled:
        measure, times = in_unit(c.leading).measure, 100 if c.measure.scale == "share" else 1
        axis = fmt.heading(c.contrast, measure.unit)
        charts.append(posterior_figures.densities(view, {c.key: axis}, times))
        draw_guide(charts[-1].figure.axes[0], x=measure.null or 0)
    for chart in charts:
        mark_margins(chart.figure.axes[0], c.settings.claims, c.measure)
        yield chart
    if view.settings.sampled and isinstance(c, Means):
        yield _predictive_check(c)
        labels = {term: fmt.capital(label) for term, label in c.term_labels().items()}
        yield posterior_figures.traces(view, labels)


def _risks(c: Risks, result: str) -> Chart:
    risks = [
        replace(risk, term=f"{name} ({row['events']:,}/{row['n']:,})")
        for risk, row, name in zip(c.risks, c.groups, c.names, strict=True)
    ]
    chart = forest("risks", c.title, result, risks[::-1], axis=f"risk of {c.outcome}")
    chart.figure.axes[0].set_xlim(0, min(100, 110 * max(risk.upper for risk in risks)))
    return replace(chart, role="main")


def _groups(c: Means, result: str) -> Chart:
    view, settings, frame = c.view, c.settings, c.view.data.frame
    pairs = frame[settings.pair_by] if settings.pair_by else None
    used = np.ones(len(frame), bool) if pairs is None else pairs.duplicated(keep=False).to_numpy()
    figure, axes = new_plot(c.title, result)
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


def _predictive_check(c: Means) -> Chart:
    prior, level = bayes.prior_names(c.view.results)[0], c.settings.confidence
    draws, samples = c.view.results.draws[prior], split(c.view.data, c.settings)
    label = f"log of {c.outcome}" if c.log else c.view.axis_label(c.settings.outcome)
    if c.paired:
        mean = np.log(draws["difference"]) if c.log else draws["difference"]
        models = {"Paired differences": (mean, draws["sd"])}
    else:
        models = {group: (draws[f"mean[{group}]"], draws[f"sd[{group}]"]) for group in c.levels}
    title = f"Posterior predictive check of {c.outcome}, {bayes.under(prior)}"
    figure = Sheet(title, c.view.sizes)
    row = panels(figure, len(models), sharey=True)
    for axes, values, (name, model) in zip(row, samples.independent, models.items(), strict=True):
        ranks = np.unique(np.linspace(1, len(values), _RANKS).round().astype(int))
        replicated, shares = _replicated(ranks, len(values), *model), ranks / len(values)
        low, high = np.quantile(replicated, [(1 - level) / 2, (1 + level) / 2], axis=0)
        band = axes.fill_betweenx(shares, low, high, color=BAYESIAN, alpha=0.25, linewidth=0)
        [seen] = axes.plot(np.sort(values)[ranks - 1], shares, ".", color=INK, markersize=4)
        label_axes(axes, label, "Cumulative share" * (axes is row[0]), name)
    legend(figure, {"Observed": seen, f"{fmt.level_percent(level)} of simulated samples": band})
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
    # SciPy's inverse would take longer to import than the figure takes to draw.
    scores = np.vectorize(NormalDist().inv_cdf)(gaps.cumsum(axis=1)[:, :-1])
    return mean.take(chosen) + sd.take(chosen) * scores
