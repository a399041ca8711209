"""The ranking, the cells that matter, the rates, and what adjustment does to the evidence."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.kinds.independence.phrases import RATE, Screen, expected_text, p_text
from twinfer.kinds.independence.settings import Settings
from twinfer.plotting.bars import draw_cells, patches
from twinfer.plotting.canvas import (
    label_axes,
    label_groups,
    label_rows,
    legend,
    new_plot,
)
from twinfer.plotting.chart import Chart, led_by_first
from twinfer.plotting.intervals import Interval
from twinfer.present.forest import bare_forest, forest
from twinfer.present.sentences import named_quote
from twinfer.present.view import View

_MOST_FEATURES = 20
_RESIDUAL_EDGES = (-4, -2, 2, 4)
_RESIDUAL_FILLS = ("#EE8866", "#FAD5C5", "#F2F2F2", "#CBE0F3", "#77AADD")
_RESIDUAL_NAMES = ("below −4", "−4 to −2", "−2 to 2", "2 to 4", "above 4")


def draw(view: View[Settings]) -> Iterator[Chart]:
    screen = Screen(view)
    adjusted = screen.tests.dropna(subset="p_conditional")
    charts = [_evidence(screen, adjusted)] if len(adjusted) > 1 else []
    if screen.leader.n_conditional > 0:
        charts.append(_adjusted_rates(screen))
    if len(screen.tests) > 1:
        charts.append(_ranking(screen))
    charts += [_rates(screen), _residuals(screen)] if screen.layout.event else [_residuals(screen)]
    return led_by_first(charts)


def _leader_result(screen: Screen) -> str:
    test, strength = screen.leader, screen.strength(screen.leader)
    return f"For {strength.term}, n = {test.n:,}; {named_quote(strength)}; {p_text(test)}"


def _tally(screen: Screen) -> str:
    tests, given = screen.tests, f", given {screen.strata}" * bool(screen.strata)
    shown = f"; the strongest {_MOST_FEATURES} are shown" * (len(tests) > _MOST_FEATURES)
    passing = f"{tests['found'].sum():,} of {len(tests):,} features pass"
    return f"{screen.view.sizes}; {passing} {screen.discovery_rate}{given}{shown}"


def _leading(screen: Screen, rows: int) -> pd.DataFrame:
    """The leading features whose levels fit in so many rows, and always the first."""
    return screen.leading[: max(1, (screen.leading["levels"].cumsum() <= rows).sum())]


def _labels(screen: Screen, tests: pd.DataFrame) -> list[str]:
    """Features' labels, or their names where two share a label and would share a row."""
    labels = [fmt.capital(screen.view.label(name)) for name in tests["feature"]]
    return labels if len(set(labels)) == len(labels) else tests["feature"].tolist()


def _ranking(screen: Screen) -> Chart:
    shown = screen.tests[:_MOST_FEATURES]
    estimates = [
        replace(screen.strength(test), term=label + "†" * bool(test.found))
        for label, test in zip(_labels(screen, shown), shown.itertuples(), strict=True)
    ]
    title = f"Features ranked by their association with {screen.outcome}, each on its own"
    caption = "V runs from 0 (independence) to 1."
    caption += " †Passes the false discovery rate." * bool(shown["found"].any())
    return forest("ranking", title, _tally(screen), estimates, caption)


def _rates(screen: Screen) -> Chart:
    leading, estimates = _leading(screen, rows=10), list[Estimate]()
    grouped: dict[str, tuple[str, str]] = {}
    for name, feature in zip(_labels(screen, leading), leading["feature"], strict=True):
        for own in screen.rate_estimates(screen.rates(feature)).values():
            estimates += [replace(rate, term=f"{name}: {rate.term}") for rate in own]
            grouped |= {f"{name}: {rate.term}": (name, rate.term) for rate in own}
    share = screen.share_with(screen.layout.event or "")
    title = f"{share} by {screen.names(leading)}, not adjusted"
    return forest("rates", title, _leader_result(screen), estimates, axis=share, grouped=grouped)


def _adjusted_rates(screen: Screen) -> Chart:
    test, cells = screen.leader, screen.rates(screen.leader.feature)
    method = f"Expected from {screen.strata} alone"
    share = screen.share_with(cells["outcome"].iloc[0])
    expected = [
        Estimate(cell.level, cell.expected_conditional / cell.n, measure=RATE, method=method)
        for cell in cells.itertuples()
    ]
    title = f"{share} by {screen.view.label(test.feature)}"
    result = (
        f"n = {test.n:,}; alone, {p_text(test)}; within strata, {p_text(test, 'p_conditional')}"
    )
    caption = "Only the gap between observed and expected is left for the feature to explain."
    estimates = screen.rate_estimates(cells)[None] + expected
    grouped = {rate.term: (screen.view.label(test.feature), rate.term) for rate in estimates}
    return forest("adjusted_rates", title, result, estimates, caption, axis=share, grouped=grouped)


def _evidence(screen: Screen, adjusted: pd.DataFrame) -> Chart:
    shown = adjusted[:_MOST_FEATURES]
    points = [
        Interval(label, -log10, math.nan, math.nan, series)
        for series, column in (("On its own", "p_value"), ("Within strata", "p_conditional"))
        for label, log10 in zip(_labels(screen, shown), shown[f"log10_{column}"], strict=True)
    ]
    title = f"Evidence of association with {screen.outcome}, before and after adjustment"
    caption = f"Further right is stronger evidence, and the line is p = {screen.alpha:.4g}."
    line = -math.log10(screen.alpha)
    return bare_forest("evidence", title, _tally(screen), points, "−log₁₀ p", caption, line)


def _residuals(screen: Screen) -> Chart:
    outcomes, leading = screen.layout.outcomes, _leading(screen, rows=22)
    names: list[str] = []
    headings, cells = [], {}
    for feature in leading["feature"]:
        headings.append(len(names))
        names.append(screen.view.axis_label(feature))
        for level, own in screen.cells(feature).groupby("level", sort=False):
            for cell in own.itertuples():
                fill = _RESIDUAL_FILLS[np.searchsorted(_RESIDUAL_EDGES, cell.residual)]
                texts = [
                    f"{cell.observed:,} ({expected_text(cell.expected)})",
                    f"{cell.observed:,}",
                ]
                cells[len(names), outcomes.index(cell.outcome)] = fill, texts
            names.append(level)
    figure, axes = new_plot(
        f"Observed (and expected) counts of {screen.outcome}", _leader_result(screen)
    )
    label_rows(axes, names, bold=headings)
    label_groups(axes, outcomes)
    draw_cells(axes, cells)
    label_axes(axes, screen.outcome)
    legend(figure, patches(_RESIDUAL_NAMES, _RESIDUAL_FILLS), "Adjusted residual")
    caption = "Blue cells hold more than independence predicts, and orange cells fewer."
    if len(names) - len(headings) < leading["levels"].sum():
        caption += " Only the levels with the largest residuals are shown."
    return Chart("residuals", figure, caption)
