"""ROC curves, each marker's values by class, and accuracy at the cut-offs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.diagnostic_accuracy.phrases import Accuracy
from twinfer.kinds.diagnostic_accuracy.settings import Settings
from twinfer.plotting import style
from twinfer.plotting.canvas import Sheet, label_axes, legend, panels, square_panels
from twinfer.plotting.chart import Chart
from twinfer.plotting.groups import draw_groups
from twinfer.plotting.scatter import draw_guide
from twinfer.present.forest import forest
from twinfer.present.sentences import quote
from twinfer.present.view import View

_MOST_PANELS = 6


def draw(view: View[Settings]) -> Iterator[Chart]:
    a = Accuracy(view)
    sizes = f"{view.sizes}: {a.classes}"
    if a.graded:
        yield _curves(a, sizes)
    if numeric := [test for test in a.graded if not a.design.rules[test].level][:_MOST_PANELS]:
        yield _values(a, numeric, sizes)
    found, grouped = [], {}
    for test in a.settings.tests:
        for e in a.at_cutoff(test)[:2]:
            grouped[f"{test}: {e.term}"] = a.rule(test), e.term
            found.append(replace(e, term=f"{test}: {e.term}"))
    caption = "A cut-off chosen from these data flatters them." * bool(a.chosen)
    title, axis = f"Accuracy for {a.condition}", "share classified correctly"
    chart = forest("accuracy", title, sizes, found, caption, axis=axis, grouped=grouped)
    chart.figure.axes[0].set_xlim(0, 102)
    yield replace(chart, role="detail" if a.graded else "main")


def _curves(a: Accuracy, sizes: str) -> Chart:
    name = "ROC curves" if len(a.graded) > 1 else "ROC curve"
    figure, [axes] = square_panels(f"{name} for {a.condition}", sizes, 1)
    for index, test in enumerate(a.settings.tests):
        look: dict[str, Any] = {"color": style.colour(index), "clip_on": False, "zorder": 3}
        sensitivity, specificity = (100 * e.estimate for e in a.at_cutoff(test)[:2])
        [shown] = axes.plot(100 - specificity, sensitivity, style.marker(index), ms=6, **look)
        label = a.view.label(test)
        if test in a.graded:
            curve = a.view.results.rows("roc", test=test)
            x, y = 100 * np.r_[0, 1 - curve["specificity"]], 100 * np.r_[0, curve["sensitivity"]]
            [shown] = axes.plot(x, y, linestyle=style.dash(index), **look)
            label += f": AUC {quote(a.area(test), beside=[*map(a.area, a.graded)])}"
        legend(figure, {fmt.capital(label): shown})
    axes.set(xlim=(0, 100), ylim=(0, 100))
    draw_guide(axes)
    label_axes(axes, "100 − specificity (%)", "Sensitivity (%)")
    rules = [a.rule(test) for test in a.settings.tests]
    marked = f"{'Points mark' if rules[1:] else 'The point marks'} {fmt.listing(rules)}"
    return Chart("roc", figure, f"The diagonal is chance. {marked}.", "main")


def _values(a: Accuracy, tests: list[str], sizes: str) -> Chart:
    figure, frame = Sheet(f"Results with and without {a.condition}", sizes), a.view.data.frame
    ill = (frame[a.settings.truth] == a.design.event).to_numpy(int)
    classes = pd.Series(pd.Categorical.from_codes(ill, pd.Index(["Without", "With"])))
    for axes, test in zip(panels(figure, len(tests)), tests, strict=True):
        values = frame[test]
        log = values.min() > 0 and values.max() > 10 * values.median()
        draw_groups(axes, values, classes, [], confidence=a.settings.confidence, log=log)
        axes.axhline(a.value(test), color=style.INK, linestyle="--", linewidth=0.8)
        label_axes(axes, a.condition, a.view.axis_label(test))
    return Chart("values", figure, "A dashed line is the cut-off.")
