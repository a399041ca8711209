"""A count model's figures."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.ticker import MaxNLocator

from twinfer.kinds.count_model.phrases import Counts
from twinfer.kinds.count_model.settings import Settings
from twinfer.plotting.canvas import label_axes, legend, new_plot
from twinfer.plotting.chart import Chart
from twinfer.plotting.style import INK, colour
from twinfer.present.model.figures import estimates_chart, fitted_charts, model_charts
from twinfer.present.model.mixed import AT_ZERO
from twinfer.present.rows import row_noun
from twinfer.present.view import View


def draw(view: View[Settings]) -> Iterator[Chart]:
    model, frame = Counts(view), view.data.frame
    rates = model.design.response(frame) / np.asarray(frame.get(view.settings.exposure, 1))
    fitted = fitted_charts(model, rates, f"{model.outcome} {model.per}".strip())
    if view.settings.random:
        fitted = [replace(c, caption=f"{c.caption} {AT_ZERO}".strip()) for c in fitted if c]
    ratios = estimates_chart(model, "rate_ratios")
    charts = [*fitted, ratios] if model.focus else [ratios, *fitted]
    return model_charts(model, [*charts, None if view.settings.random else _frequencies(model)])


def _frequencies(model: Counts) -> Chart:
    table = model.results["frequencies"]
    figure, axes = new_plot(f"Observed and expected counts of {model.outcome}", model.view.sizes)
    width = table["count"].iloc[1]
    middles = table["count"] + (width - 1) / 2
    bars = axes.bar(middles, table["n"], 0.85 * width, color=colour(0), alpha=0.55)
    [line] = axes.plot(middles, table["expected"], "o-", color=INK, markersize=3, linewidth=1)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    legend(figure, {"Observed": bars[0], "Expected under the model": line})
    label_axes(axes, model.outcome, f"Number of {row_noun(model.view)}")
    return Chart("frequencies", figure, "The last bar includes all higher counts.", "diagnostic")
