"""Figures of a logistic model."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.formula.design import Coefficient
from twinfer.kinds.logistic_model.curves import probabilities
from twinfer.kinds.logistic_model.phrases import LARGEST_LOG_ODDS, Reading
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.plotting.canvas import characters, label_axes, new_figure
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import Interval, draw_intervals, lines_needed
from twinfer.plotting.style import FAINT, INK, MUTED
from twinfer.present.posterior import prior_names
from twinfer.present.posterior_figures import traces
from twinfer.present.terms import p_text, reference_levels
from twinfer.present.view import View
from twinfer.stats.proportions import wilson

_MOST_ROWS = 40


def draw(view: View[Settings]) -> Iterator[Chart]:
    r = Reading(view)
    yield _odds_ratios(r) if r.has_ratios else _share_of_events(r)
    if len(view.results.tables.get("predictions", ())):
        yield probabilities(r)
    if r.fit["df"] and not r.wholly_separated:
        yield _performance(r)
    if view.settings.sampled:
        yield traces(view, {term: fmt.capital(label) for term, label in r.coefficients.items()})


def _answers(r: Reading, coefficient: Coefficient) -> dict[str, np.ndarray]:
    """The estimate and limits of the log odds ratio, by method."""
    results, term = r.view.results, coefficient.name
    rows = {"Maximum likelihood": results.row("coefficients", term=term)}
    for prior in prior_names(results) if r.view.settings.sampled else ():
        rows[f"Bayesian, {prior} priors"] = results.row("posterior", prior=prior, term=term)
    step, parts = r.step(coefficient), ["estimate", "lower", "upper"]
    return {method: step * row[parts].to_numpy(float) for method, row in rows.items()}


def _odds_ratios(r: Reading) -> Chart:
    settings, shown = r.view.settings, r.ratios[:_MOST_ROWS]
    labels = {c.name: fmt.capital(r.label(c, characters(0.6))) for c in shown}
    rows = [(labels[c.name], *answer) for c in shown for answer in _answers(r, c).items()]
    as_odds = not any((np.abs(logs) > LARGEST_LOG_ODDS).any() for *_, logs in rows)
    intervals = []
    for label, method, logs in rows:
        estimate, lower, upper = np.exp(logs) if as_odds else logs
        intervals.append(Interval(label, estimate, lower, upper, method))
    test = f"χ²({r.fit['df']:.0f}) = {fmt.number(r.fit['statistic'])}, {p_text(r.fit)}"
    subtitle = f"{r.sizes}; whole model {test}"
    figure = new_figure(f"Odds of {r.event}", subtitle, lines=lines_needed(intervals))
    axes = figure.add_subplot()
    draw_intervals(axes, intervals, null=float(as_odds), log=as_odds)
    label_axes(axes, "Odds ratio" if as_odds else "Log odds ratio", share=0.5)
    credible = " and credible intervals" if settings.sampled else ""
    caption = (
        f"Odds ratios with {fmt.level_percent(settings.confidence)} profile-likelihood confidence "
        f"intervals{credible}."
    )
    caption += (" Each is adjusted for the other terms." if len(r.terms) > 1 else "") + r.caveats
    if r.design.levels:
        caption += f" {reference_levels(r.design, r.view)}"
    if r.view.results.facts["infinite"]:
        caption += " An estimate that separation makes infinite is not drawn."
    if len(r.ratios) > len(shown):
        caption += f" The first {len(shown)} of {len(r.ratios)} are shown."
    return Chart("odds_ratios", figure, caption, "main")


def _share_of_events(r: Reading) -> Chart:
    confidence, events, n = r.view.settings.confidence, r.fit["events"], r.fit["n"]
    share = 100 * np.array([events / n, *wilson(events, n, confidence)])
    intervals = [Interval("All rows", *share)]
    subtitle = f"{r.sizes}; {fmt.estimate(*share, unit='%', level=confidence)}"
    figure = new_figure(f"Share of rows with {r.event}", subtitle, lines=lines_needed(intervals))
    axes = figure.add_subplot()
    draw_intervals(axes, intervals, null=None)
    axes.set(xlim=(0, 100), xlabel="Rows with the event (%)")
    caption = "The model has no odds ratio to show, so this is the share, with Wilson's interval."
    return Chart("events", figure, caption, "main")


def _performance(r: Reading) -> Chart:
    subtitle = f"{r.sizes}; AUC {r.area}; Brier score {fmt.number(r.fit['brier'])}"
    title = f"How well the model predicts {r.event}"
    figure = new_figure(title, subtitle, lines=0.2 * characters())
    left, right = figure.subplots(1, 2)
    _draw_calibration(left, r)
    curve = r.view.results["roc"]
    x, y = np.r_[0, 1 - curve["specificity"]], np.r_[0, curve["sensitivity"]]
    right.fill_between(x, y, color=FAINT, alpha=0.45, linewidth=0)
    right.plot(x, y, color=INK)
    right.set(title="ROC curve", xlabel="1 − specificity", ylabel="Sensitivity")
    right.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    for axes in (left, right):
        axes.axline((0, 0), slope=1, color=MUTED, linewidth=0.8, linestyle="--", zorder=1)
        axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    caption = (
        "Left: the share of events against the mean fitted probability, in groups of similar "
        f"probability, with {fmt.level_percent(r.view.settings.confidence)} Wilson intervals; a "
        "calibrated model follows the diagonal. Right: the ROC curve; the diagonal is chance. Both "
        "use the rows that the model was fitted to, so they flatter it."
    )
    return Chart("calibration_roc", figure, caption)


def _draw_calibration(axes: Axes, r: Reading) -> None:
    groups = r.view.results["calibration"]
    axes.vlines(groups["predicted"], groups["lower"], groups["upper"], color=INK, linewidth=1)
    axes.plot(groups["predicted"], groups["estimate"], "o", color=INK)
    shown = groups[["predicted", "lower", "upper"]].to_numpy()
    margin = 0.03 * np.ptp(shown)
    limits = shown.min() - margin, shown.max() + margin
    axes.set(title="Calibration", xlabel="Fitted probability", ylabel="Observed share of events")
    axes.set(xlim=limits, ylim=limits)
