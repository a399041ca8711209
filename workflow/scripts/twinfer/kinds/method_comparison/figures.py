"""The regression beside the Bland–Altman plot, the bias, or a table of ratings."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.kinds.method_comparison.facts import Ratings
from twinfer.kinds.method_comparison.phrases import Comparison, rated
from twinfer.kinds.method_comparison.settings import Settings
from twinfer.plotting import canvas
from twinfer.plotting.bars import draw_cells
from twinfer.plotting.canvas import label_axes, new_plot, note, square_panels, write
from twinfer.plotting.chart import Chart
from twinfer.plotting.scatter import Curve, draw_guide, draw_scatter
from twinfer.plotting.style import ALERT, INK, colour
from twinfer.present.sentences import quote
from twinfer.present.view import View


def draw(view: View[Settings]) -> Iterator[Chart]:
    if view.results.has(Ratings):
        yield _ratings(view)
        return
    c = Comparison(view)
    title, level = f"{c.candidate} against {c.reference}", fmt.level_percent(c.line[0].level)
    statistics = f"{view.sizes}; the line has {c.equation}"
    line = f"{c.name} line with its {level} bootstrap confidence band; the grey line is identity."
    limits = (
        "mean difference (solid) and 95% limits of agreement (dashed), with their "
        f"{level} confidence intervals shaded."
    )
    figure, (left, right) = square_panels(title, statistics, 2)
    _regression(left, c)
    _differences(right, c, c.found.scale)
    label_axes(left, title="A")
    label_axes(right, title="B")
    yield Chart("comparison", figure, f"A, the {line} B, the {limits}", "main")
    figure, [axes] = square_panels(title, statistics, 1)
    _regression(axes, c)
    yield Chart("regression", figure, f"The {line}")
    for scale in c.found.spread_p:
        figure, axes = new_plot(f"Bland–Altman plot of {title}", view.sizes)
        _differences(axes, c, scale)
        yield Chart(f"bland_altman_{scale}", figure, f"The {limits}")
    if view.settings.allowable:
        yield _bias(c)


def _pairs(view: View[Settings]) -> np.ndarray:
    return view.data.frame[[view.settings.reference, view.settings.candidate]].to_numpy().T


def _regression(axes: Axes, c: Comparison) -> None:
    (x, y), view = _pairs(c.view), c.view
    draw_scatter(axes, x, y, [Curve(*view.results.arrays[c.found.method])], colour=view.colour)
    ends = [*axes.get_xlim(), *axes.get_ylim()]
    if np.ptp(ends) < 2 * min(np.ptp(ends[:2]), np.ptp(ends[2:])):
        axes.set(xlim=(min(ends), max(ends)), ylim=(min(ends), max(ends)))
    draw_guide(axes)
    slope, intercept = (fmt.point(*e.span, **e.measure.rounding) for e in c.line)
    equation = f"y = {slope}x + {intercept}".replace("+ −", "− ")
    write(axes, 0.04, 0.97, equation, place=axes.transAxes, va="top")
    label_axes(axes, fmt.heading(c.reference, c.unit), fmt.heading(c.candidate, c.unit))


def _differences(axes: Axes, c: Comparison, scale: str) -> None:
    (x, y), percent = _pairs(c.view), scale == "percent"
    differences = (y - x) * (200 / (x + y) if percent else 1)
    draw_scatter(axes, (x + y) / 2, differences, colour=c.view.colour)
    draw_guide(axes, y=0)
    if percent:
        note(axes, "Differences are in percent of each pair's mean.")
    found = c.agreement(scale)
    texts = fmt.alike([e.span for e in found])
    for e, text, dashes in zip(found, texts, ("-", "--", "--"), strict=True):
        axes.axhspan(e.lower, e.upper, color=INK, alpha=0.1, linewidth=0)
        axes.axhline(e.estimate, color=INK, linestyle=dashes, linewidth=1)
        write(axes, 1.02, e.estimate, text[0], place=axes.get_yaxis_transform())
    difference = fmt.heading(f"{c.candidate} − {c.reference}", "%" if percent else c.unit)
    label_axes(axes, fmt.heading("Mean of the two methods", c.unit), difference)


def _bias(c: Comparison) -> Chart:
    (x, y), view = _pairs(c.view), c.view
    grid, *heights = view.results.arrays[c.found.method]
    figure, axes = new_plot(f"Bias of {c.candidate} against the allowable bias", view.sizes)
    draw_scatter(axes, x, y - x, [Curve(grid, *(heights - grid))], colour=view.colour)
    most = np.array([view.settings.allowed(level) for level in grid])
    axes.plot(grid, np.c_[-most, most], color=ALERT, linestyle="--", linewidth=1)
    rows = view.results.rows("bias", method=c.found.method)
    axes.vlines(rows["level"], rows["lower"], rows["upper"], color=INK, linewidth=2)
    draw_guide(axes, y=0)
    difference = fmt.heading(f"{c.candidate} − {c.reference}", c.unit)
    label_axes(axes, fmt.heading(c.reference, c.unit), difference)
    caption = (
        f"The line is the bias by {c.name} regression, with its confidence band. Bars mark "
        "the decision levels, and dashed lines the allowable bias."
    )
    return Chart("bias", figure, caption)


def _ratings(view: View[Settings]) -> Chart:
    found, names = view.results.fact(Ratings), (view.settings.candidate, view.settings.reference)
    counts, (candidate, reference) = np.array(found.counts), map(view.label, names)
    shown = [f"{e.term} {quote(e)}" for e in rated(view) if "tive" not in e.term]
    figure, axes = new_plot(f"{candidate} against {reference}", "; ".join([view.sizes, *shown]))
    shades = 0.06 * (counts > 0) + 0.5 * counts / counts.max()
    cells = {
        (row, column): ((colour(int(row != column)), shades[row, column]), [fmt.count(n)])
        for (row, column), n in np.ndenumerate(counts)
    }
    canvas.label_rows(axes, found.levels, lines=3 if len(counts) < 6 else 1.6)
    canvas.label_groups(axes, found.levels)
    draw_cells(axes, cells)
    label_axes(axes, candidate, reference)
    caption = "Numbers of pairs of ratings. Those that agree are on the diagonal, in blue."
    return Chart("counts", figure, caption, "main")
