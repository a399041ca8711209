"""Figures of a model's stability."""

import math
from collections.abc import Iterator

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.stability.phrases import OUTCOMES, SCHEME_NAMES, Selections
from twinfer.kinds.stability.settings import Settings
from twinfer.plotting.bars import draw_bars, draw_shares
from twinfer.plotting.canvas import label_axes, label_rows, new_plot
from twinfer.plotting.chart import Chart, first_shown
from twinfer.plotting.intervals import Interval
from twinfer.present.forest import bare_forest
from twinfer.present.view import View

_MOST_ROWS = 30


def draw(view: View[Settings]) -> Iterator[Chart]:
    s = Selections(view)
    yield _frequencies(s)
    if s.own.rivals:
        yield _rivals(s)
    if chart := _coefficients(s):
        yield chart


def _frequencies(s: Selections) -> Chart:
    shown = s.ranked.index[:_MOST_ROWS]
    result = f"{s.sizes}; the data's own model recurs in {fmt.percent(s.own.frequency)}"
    figure, axes = new_plot(
        f"How often each predictor of {s.outcome} was selected, by {s.rule}", result
    )
    chosen = np.flatnonzero(s.on_data("original")["selected"][shown])
    label_rows(
        axes, [fmt.capital(s.labels[term]) for term in shown], lines=2.6, bold=chosen.tolist()
    )
    draw_bars(axes, {SCHEME_NAMES[name]: s.terms(name)["frequency"][shown] for name in s.schemes})
    label_axes(axes, "Share of resamples that select it")
    caption = "Terms in bold are those selected on the data themselves."
    caption += first_shown(_MOST_ROWS, len(s.ranked))
    return Chart("frequencies", figure, caption, "main")


def _rivals(s: Selections) -> Chart:
    """The pair of the first group that trades places most."""
    pairs = s.pairs_among(s.own.rivals[0].terms).sort_values("phi", kind="stable")
    keys = pairs.iloc[0][["first", "second"]].to_dict()
    first, second = (s.labels[term] for term in keys.values())
    shares = s.view.results.rows("pairs", **keys).set_index("scheme").loc[s.schemes, list(OUTCOMES)]
    figure, axes = new_plot(f"Which of {first} and {second} each resample selected", s.sizes)
    label_rows(axes, [SCHEME_NAMES[scheme] for scheme in s.schemes], lines=2.5)
    draw_shares(axes, shares.to_numpy(), ["Both", f"Only {first}", f"Only {second}", "Neither"])
    label_axes(axes, "Share of resamples")
    return Chart("rivals", figure)


def _coefficients(s: Selections) -> Chart | None:
    table = s.view.results.rows("coefficients", scheme="bootstrap")
    table = table.iloc[int(s.design.formula.intercept) :].dropna(subset=["rmsd_ratio"])
    if table.empty:
        return None
    bagged = f"Bagged mean and {fmt.level_percent(s.view.settings.confidence)} range"
    intervals = []
    for row in table.head(_MOST_ROWS).itertuples():
        label = fmt.capital(s.coefficients[row.term])
        *span, full = np.divide(
            [row.estimate, row.lower, row.upper, row.full_estimate], row.full_std_error
        )
        intervals.append(Interval(label, span[0], span[1], span[2], bagged))
        intervals.append(Interval(label, full, math.nan, math.nan, "Full model on the data"))
    title = f"Coefficients in the model of {s.outcome}, after selection"
    axis = "Coefficient, in standard errors of the full model"
    caption = "Over bootstrap resamples, a coefficient counts as 0 where its term was not selected."
    caption += first_shown(_MOST_ROWS, len(table))
    return bare_forest("coefficients", title, s.sizes, intervals, axis, caption)
