"""Figures of a model's stability."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from twinfer import formatting as fmt
from twinfer.kinds.stability.phrases import OUTCOMES, SCHEME_NAMES, Reading
from twinfer.kinds.stability.settings import Settings
from twinfer.plotting.canvas import characters, label_axes, legend, new_figure, plain
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import Interval, draw_intervals, lines_needed
from twinfer.plotting.style import FAINT, INK, colour
from twinfer.present.terms import coefficient_label
from twinfer.present.view import View

_MOST_ROWS = 30


def draw(view: View[Settings]) -> Iterator[Chart]:
    r = Reading(view)
    yield _frequencies(r)
    if r.facts["rivals"]:
        yield _rivals(r)
    if chart := _coefficients(r):
        yield chart


def _label_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), [plain(text, characters(0.3), 2) for text in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _frequencies(r: Reading) -> Chart:
    shown, selected = list(r.ranked.index[:_MOST_ROWS]), r.on_data("original")["selected"]
    subtitle = (
        f"{r.sizes}; the data's own model recurs in {fmt.percent(r.facts['chosen_frequency'])}"
    )
    title = f"Selected predictors of {r.outcome}"
    figure = new_figure(title, subtitle, lines=5.5 + 2.3 * len(shown))
    axes, handles = figure.add_subplot(), []
    for index, scheme in enumerate(r.schemes):
        shares = r.terms(scheme)["frequency"][shown].to_numpy()
        y = np.arange(len(shown)) + 0.38 * (index - (len(r.schemes) - 1) / 2)
        handles.append(axes.barh(y, 100 * shares, 0.36, color=colour(5 * index))[0])
        for at, share in zip(y, shares, strict=True):
            axes.text(100 * share + 1, at, fmt.percent(share), va="center", size="small")
    _label_rows(axes, [fmt.capital(r.labels[term]) for term in shown])
    for term, tick in zip(shown, axes.get_yticklabels(), strict=True):
        tick.set_fontweight("bold" if selected[term] else "normal")
    axes.set(xlim=(0, 110), xticks=range(0, 101, 25), xlabel="Selected in (% of resamples)")
    axes.spines["bottom"].set_bounds(0, 100)
    legend(figure, handles, [SCHEME_NAMES[scheme] for scheme in r.schemes])
    caption = f"Selection by {r.rule}. Terms in bold are those selected on the data themselves."
    if len(r.ranked) > len(shown):
        caption += f" The top {len(shown)} of {len(r.ranked)} terms are shown."
    return Chart("frequencies", figure, caption, "main")


def _rivals(r: Reading) -> Chart:
    """The pair of the first group that trades places most."""
    pairs = r.pairs_among(r.facts["rivals"][0]["terms"]).sort_values("phi", kind="stable")
    keys = pairs.iloc[0][["first", "second"]].to_dict()
    first, second = (r.labels[term] for term in keys.values())
    rows = [r.view.results.row("pairs", scheme=scheme, **keys) for scheme in r.schemes]
    subtitle = (
        f"{r.sizes}; in the bootstrap, one without the other in "
        f"{fmt.percent(rows[0]['first_only'] + rows[0]['second_only'])}, both in "
        f"{fmt.percent(rows[0]['both'])}"
    )
    figure = new_figure(f"{first} and {second} are rivals", subtitle, lines=6 + 2.5 * len(rows))
    axes, handles, left = figure.add_subplot(), [], np.zeros(len(rows))
    fills = zip(OUTCOMES, (INK, colour(0), colour(4), FAINT), ("w", "w", INK, INK), strict=True)
    for outcome, fill, ink in fills:
        widths = 100 * np.array([row[outcome] for row in rows])
        handles.append(axes.barh(range(len(rows)), widths, 0.7, left, color=fill)[0])
        for y in np.flatnonzero(widths > 500 / characters()).tolist():
            text = fmt.percent(widths[y] / 100)
            axes.text(left[y] + widths[y] / 2, y, text, color=ink, ha="center", va="center")
        left += widths
    _label_rows(axes, [SCHEME_NAMES[scheme] for scheme in r.schemes])
    axes.set(xlim=(0, 100), xlabel="Share of resamples (%)")
    legend(figure, handles, ["Both", f"Only {first}", f"Only {second}", "Neither"])
    caption = f"Which of {first} and {second} each resample selected."
    return Chart("rivals", figure, caption)


def _coefficients(r: Reading) -> Chart | None:
    table = r.view.results.rows("coefficients", scheme="bootstrap")
    table = table.iloc[int(r.design.formula.intercept) :].dropna(subset=["rmsd_ratio"])
    shown = table.head(_MOST_ROWS)
    if shown.empty:
        return None
    parts = shown[["estimate", "lower", "upper", "full_estimate"]]
    scaled = parts.div(shown["full_std_error"], axis=0).to_numpy()
    named = {
        c.name: coefficient_label(c, r.design, r.view, characters(0.6))
        for c in r.design.coefficients
    }
    labels = [fmt.capital(named[term]) for term in shown["term"]]
    intervals = [Interval(label, *row[:3]) for label, row in zip(labels, scaled, strict=True)]
    worst = table.loc[table["rmsd_ratio"].idxmax()]
    subtitle = (
        f"{r.sizes}; largest RMSD ratio {fmt.number(worst['rmsd_ratio'], 0.1)}, "
        f"for {named[worst['term']]}"
    )
    title = f"Coefficients in the model of {r.outcome}, after selection"
    figure = new_figure(title, subtitle, lines=lines_needed(intervals) + 2)
    axes = figure.add_subplot()
    draw_intervals(axes, intervals, values=False)
    [full] = axes.plot(scaled[:, 3], range(len(shown)), "D", color=colour(1), fillstyle="none")
    label_axes(axes, "Coefficient, in standard errors of the full model", share=0.7)
    level = fmt.level_percent(r.view.settings.confidence)
    bagged = Line2D([], [], marker="o", color=INK)
    legend(figure, [bagged, full], [f"Bagged mean and {level} range", "Full model on the data"])
    caption = (
        f"The mean and the central {level} of each coefficient over bootstrap resamples, counting "
        "it as 0 where its term was not selected. Each is divided by its standard error in the "
        "full model, so that all share one scale."
    )
    if len(table) > len(shown):
        caption += f" The first {len(shown)} of {len(table)} are shown."
    return Chart("coefficients", figure, caption)
