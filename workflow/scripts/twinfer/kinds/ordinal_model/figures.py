"""An ordinal model's figures."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.ordinal_model.phrases import Ordered
from twinfer.kinds.ordinal_model.settings import Settings
from twinfer.plotting.bars import draw_shares
from twinfer.plotting.canvas import label_axes, label_rows, new_plot
from twinfer.plotting.chart import Chart
from twinfer.present.model.figures import estimates_chart, model_charts
from twinfer.present.rows import row_noun
from twinfer.present.view import View


def draw(view: View[Settings]) -> Iterator[Chart]:
    model = Ordered(view)
    return model_charts(model, [_shares(model), estimates_chart(model, "odds_ratios")])


def _shares(model: Ordered) -> Chart:
    view, column, counts = model.view, model.predictors[0], model.counts
    figure, axes = new_plot(f"{model.outcome} by {view.label(column)}", view.sizes)
    sizes = counts.sum(axis=1).items()
    label_rows(axes, [f"{group} (n = {fmt.count(n)})" for group, n in sizes], lines=3)
    draw_shares(axes, counts.to_numpy(), model.levels, ordered=True, title=model.outcome)
    label_axes(axes, f"Share of {row_noun(view)}", view.axis_label(column))
    caption = "Bars are the observed shares, from the lowest level to the highest."
    return Chart("shares", figure, caption)
