"""Figures of a mixture."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.kinds.mixture.choice import CLEAR_ELPD, CLEAR_ERRORS
from twinfer.kinds.mixture.evidence import fitted
from twinfer.kinds.mixture.reading import Reading
from twinfer.kinds.mixture.settings import Settings
from twinfer.plotting.canvas import characters, label_axes, legend, new_figure, plain
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import Interval, draw_intervals, lines_needed, log_axis
from twinfer.plotting.points import draw_points, thinned
from twinfer.plotting.style import BAYESIAN, FAINT, INK, MUTED, PALETTE, dash
from twinfer.present import posterior as bayes
from twinfer.present import posterior_figures as bayes_figures
from twinfer.present.view import View

_BAND = PALETTE[5]


def draw(view: View[Settings]) -> Iterator[Chart]:
    r = Reading(view)
    yield _density(r)
    yield _comparison(r)
    if r.size > 1:
        yield _membership(r)
    if view.settings.sampled:
        labels = {term: fmt.capital(label.removeprefix("the ")) for term, label in r.labels.items()}
        if len(view.results.draws) > 1:
            yield bayes_figures.densities(view, labels)
        yield bayes_figures.traces(view, labels)
        yield _pairs(r, labels)


def _ink(component: int) -> str:
    """The blue of the band is taken last."""
    inks = [ink for ink in PALETTE if ink != _BAND] + [_BAND]
    return inks[component]


def _outcome_axis(r: Reading, axes: Axes, y: str) -> None:
    axes.set_xlim(*r.measured(r.view.results.arrays["grid"][[0, -1]]))
    if r.settings.log:
        log_axis(axes)
    label_axes(axes, r.view.axis_label(r.settings.outcome), y)


def _density(r: Reading) -> Chart:
    arrays, n = r.view.results.arrays, r.view.n
    level = fmt.level_percent(r.settings.confidence)
    title = f"{r.outcome}: {fitted(r)}"
    figure = new_figure(title, f"n = {fmt.count(n)}; {r.means()}", lines=21)
    axes = figure.subplots()
    x, rows = r.measured(arrays["grid"]), n * (arrays["edges"][1] - arrays["edges"][0])
    key: dict[str, Artist] = {}
    key["Observed"] = axes.stairs(
        arrays["heights"], r.measured(arrays["edges"]), fill=True, color=FAINT
    )
    [key["Fitted"]] = axes.plot(x, rows * arrays["density"], color=INK, zorder=3)
    if r.settings.sampled:
        low, high = rows * arrays["band"]
        key[f"{level} credible band"] = axes.fill_between(
            x, low, high, color=_BAND, alpha=0.4, lw=0
        )
    for index, part in enumerate(arrays["parts"] if r.size > 1 else []):
        share = fmt.percent(r.leading[f"weight[{index + 1}]"]["estimate"])
        [line] = axes.plot(x, rows * part, color=_ink(index), linestyle="--", zorder=4)
        key[f"Component {index + 1} ({share})"] = line
    axes.set_ylim(0, None)
    _outcome_axis(r, axes, "Rows per bin")
    legend(figure, list(key.values()), list(key))
    curve = "posterior predictive" if r.settings.sampled else "maximum-likelihood"
    band = (
        " The band is the uncertainty of that curve, not of each bar." if r.settings.sampled else ""
    )
    return Chart("density", figure, f"The histogram under the {curve} density.{band}", "main")


def _comparison(r: Reading) -> Chart:
    table, sampled = r.view.results["comparison"], r.settings.sampled
    intervals = []
    for row in table.itertuples():
        label = fmt.capital(r.name(row.model).rsplit(maxsplit=1)[0]) + (
            " (chosen)" if row.chosen else ""
        )
        if sampled:
            label += " (unresolved)" if not row.resolved else ""
            gain, reach = row.elpd_difference, row.difference_std_error
        else:
            gain, reach = table.loc[table["chosen"], "bic"].iloc[0] - row.bic, np.nan
        reach = np.nan if row.chosen else reach
        intervals.append(Interval(label, gain, gain - reach, gain + reach))
    subtitle = f"n = {fmt.count(r.view.n)}; chosen: {r.description}" + (
        "; bars are ±1 SE" if sampled else ""
    )
    figure = new_figure(
        f"{r.outcome}: how many populations", subtitle, lines=lines_needed(intervals)
    )
    axes = figure.subplots()
    draw_intervals(axes, intervals, values=False)
    measure = "Gain in elpd" if sampled else "Fall in BIC"
    label_axes(axes, f"{measure} from the chosen model (right is better)", share=0.6)
    caption = "How well each model fits by BIC, which charges for each parameter."
    if sampled:
        caption = (
            "How well each model predicts rows left out of its fit. A gap counts if it is over "
            f"{CLEAR_ELPD} in elpd and over {CLEAR_ERRORS} standard errors."
        )
    return Chart("comparison", figure, caption)


def _membership(r: Reading) -> Chart:
    results = r.view.results
    cuts = results["cut_points"].dropna(subset="estimate")
    found = [fmt.estimate(c.estimate, c.lower, c.upper, unit=r.unit) for c in cuts.itertuples()]
    result = f"cut-point{'s' * (len(found) > 1)} {fmt.listing(found)}" if found else "no cut-point"
    title = f"{r.outcome}: which component a value belongs to"
    figure = new_figure(title, f"n = {fmt.count(r.view.n)}; {result}", lines=16)
    axes = figure.subplots()
    x = r.measured(results.arrays["grid"])
    key: dict[str, Artist] = {}
    for index, curve in enumerate(results.arrays["membership"]):
        [key[f"Component {index + 1}"]] = axes.plot(x, curve, color=_ink(index), ls=dash(index))
    for cut in cuts.itertuples():
        key["Cut-point"] = axes.axvline(cut.estimate, color=MUTED, linewidth=0.8)
        if r.settings.sampled:
            axes.axvspan(cut.lower, cut.upper, color=FAINT, alpha=0.6, linewidth=0, zorder=0)
    values = results["membership"].dropna()["value"].to_numpy()
    rug = values[thinned(len(values), 400)]
    axes.plot(rug, np.full(len(rug), -0.05), "|", color=INK, alpha=0.4, markeredgewidth=0.6)
    axes.set_ylim(-0.09, 1.04)
    _outcome_axis(r, axes, "Probability")
    legend(figure, list(key.values()), list(key))
    shaded = f" Shading gives each cut-point's {fmt.level_percent(r.settings.confidence)} CrI."
    caption = (
        "The probability that a row with each value belongs to each component. Ticks mark "
        f"{'the rows' if len(rug) == len(values) else f'{len(rug)} rows chosen at random'}."
    )
    return Chart("membership", figure, caption + shaded * bool(r.settings.sampled and found))


def _pairs(r: Reading, labels: dict[str, str]) -> Chart:
    prior = bayes.prior_names(r.view.results)[0]
    saved = r.view.results.draws[prior]
    draws = {term: saved[term].ravel() for term in labels if term != f"weight[{r.size}]"}
    matrix = np.corrcoef(list(draws.values()))
    terms = list(draws)
    ranked = sorted(combinations(range(len(terms)), 2), key=lambda pair: -abs(matrix[pair]))[:2]
    subtitle = (
        f"n = {fmt.count(r.view.n)}; the most correlated terms {bayes.under(prior)}, with "
        f"r = {fmt.listing([fmt.number(matrix[pair], 0.1) for pair in ranked])}"
    )
    figure = new_figure(f"{r.outcome}: pairs of posterior draws", subtitle, lines=13)
    shown = thinned(len(draws[terms[0]]), 500)
    for axes, pair in zip(figure.subplots(1, len(ranked), squeeze=False)[0], ranked, strict=True):
        across, up = (terms[index] for index in pair)
        draw_points(axes, draws[across][shown], draws[up][shown], BAYESIAN)
        axes.set_xlabel(plain(labels[across], characters(0.8 / len(ranked))))
        axes.set_ylabel(plain(labels[up]))
        axes.locator_params(nbins=4, steps=[1, 2, 5, 10])
    caption = (
        f"{len(shown)} draws. A slanted or curved cloud means that the data fix a combination of "
        "the two terms better than either; separate clouds are rival explanations."
    )
    return Chart("pairs", figure, caption, "diagnostic")
