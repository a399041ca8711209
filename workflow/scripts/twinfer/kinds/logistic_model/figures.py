"""A logistic model's figures."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.logistic_model.facts import Predicted
from twinfer.kinds.logistic_model.phrases import PROBABILITY, Logistic
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.plotting.canvas import Sheet, label_axes, new_plot, panels
from twinfer.plotting.chart import Chart
from twinfer.plotting.scatter import Curve, draw_curves, draw_estimates, draw_guide
from twinfer.plotting.style import INK
from twinfer.present.forest import forest
from twinfer.present.model.figures import estimates_chart, model_charts
from twinfer.present.model.mixed import AT_ZERO
from twinfer.present.sentences import named_quote
from twinfer.present.view import View


def draw(view: View[Settings]) -> Iterator[Chart]:
    model = Logistic(view)
    charts = [
        estimates_chart(model, "odds_ratios" if model.predictors else "events"),
        _probabilities(model) if len(view.results.tables.get("predictions", ())) else None,
        _performance(model) if model.ranks else None,
    ]
    return model_charts(model, charts)


def _probabilities(model: Logistic) -> Chart:
    view, shown = model.view, model.results.fact(Predicted)
    varied = model.labels(filter(None, [shown.along, shown.by]))
    title = f"Fitted probability of {model.outcome} by {varied}"
    held = f"Other predictors are at their median or mode ({model.condition(shown.held)})."
    caption = f"{held * bool(shown.held)} {AT_ZERO * bool(view.settings.random)}".strip()
    by = fmt.capital(view.label(shown.by or ""))
    groups = model.results["predictions"].groupby("group", sort=False)
    if shown.along in model.design.levels:
        rows, saved = [], partial(view.estimates, "predictions", PROBABILITY, "value")
        for group in groups.groups:
            rows += saved(f"{by}: {group}" * bool(by), group=group)
        return forest("probabilities", title, view.sizes, rows, caption)
    figure, axes = new_plot(title, view.sizes)
    curves = []
    for group, own in groups:
        middle, lower, upper = 100 * own[["estimate", "lower", "upper"]].to_numpy().T
        curves.append(Curve(own["value"].astype(float), middle, lower, upper, group * bool(by)))
    draw_curves(axes, curves, title=by)
    axes.set_ylim(0, min(100, 105 * model.results["predictions"]["upper"].max()))
    label_axes(axes, view.axis_label(shown.along), "Fitted probability (%)")
    bands = f"Bands are {fmt.level_percent(view.settings.confidence)} confidence intervals."
    return Chart("probabilities", figure, f"{bands} {caption}".strip())


def _performance(model: Logistic) -> Chart:
    statistics = f"{model.view.sizes}; {named_quote(model.area)}"
    figure = Sheet(f"How well the model predicts {model.outcome}", statistics)
    left, right = panels(figure, 2)
    groups, curve = model.results["calibration"], model.results["roc"]
    spans = groups[["estimate", "lower", "upper"]].to_numpy()
    draw_estimates(left, groups["predicted"], spans, 0, color=INK, linestyle="", markersize=3.5)
    label_axes(left, "Fitted probability", "Observed share of events", "Calibration")
    right.plot(np.r_[0, 1 - curve["specificity"]], np.r_[0, curve["sensitivity"]], color=INK)
    label_axes(right, "1 − specificity", "Sensitivity", "ROC curve")
    for axes in (left, right):
        draw_guide(axes)
    caption = (
        "Calibration gives the share of events in groups of similar fitted probability, with "
        f"{fmt.level_percent(model.settings.confidence)} Wilson intervals; a calibrated model "
        "follows the diagonal. For the ROC curve, the diagonal is chance. Both use the data that "
        "the model was fitted to, so they flatter it."
    )
    return Chart("calibration_roc", figure, caption)
