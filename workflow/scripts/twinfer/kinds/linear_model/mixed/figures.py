"""A mixed model's fitted means over time, alone or over each subject's course."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from twinfer import formatting as fmt
from twinfer.kinds.linear_model.facts import Course
from twinfer.kinds.linear_model.phrases import Linear
from twinfer.plotting import canvas, style
from twinfer.plotting.canvas import Sheet, label_axes, label_groups, label_rows, panels
from twinfer.plotting.chart import Chart
from twinfer.plotting.points import thinned
from twinfer.plotting.scatter import Curve, draw_curves, draw_estimates
from twinfer.present.forest import forest
from twinfer.present.levels import named
from twinfer.present.model.mixed import member, sds
from twinfer.stats.codes import codes_of

_MOST_SUBJECTS = 200


def mixed_charts(
    model: Linear, values: np.ndarray, label: str, usual: list[Chart | None]
) -> list[Chart | None]:
    """With the `usual` ones, whose first stays first if the user has asked how groups are drawn."""
    if not model.predictors:
        title = f"Sources of variation in {model.modelled}"
        found = [each for each in sds(model) if each.measure == sds(model)[-1].measure]
        return [forest("variances", title, model.view.sizes, found), *usual]
    if not model.results.has(Course):
        return usual
    plots = _Courses(model, label)
    if model.settings.repeated:
        return [plots.trajectory(), plots.subjects(values), *usual]
    asked = style.options().brackets or style.options().error_bars != "ci"
    first = int(bool(asked) or model.view.colour is not None)
    return [*usual[:first], plots.subjects(values), *usual[first:]]


class _Courses:
    def __init__(self, model: Linear, label: str) -> None:
        self.model, self.view, self.label = model, model.view, label
        self.shown = shown = model.results.fact(Course)
        self.groups = list(model.results["course"].groupby("group", sort=False))
        self.levels = model.design.levels.get(shown.along)
        self.title = f"{model.outcome} by {model.labels(filter(None, [shown.along, shown.by]))}"
        others = [name for name in model.predictors if name not in (shown.along, shown.by)]
        self.means = (
            f"fitted {model.fitted.name if model.fitted else ''}s"
            + f", adjusted for {model.labels(others, most=6)}," * bool(others)
            + f" with {fmt.level_percent(model.settings.confidence)} confidence intervals"
        )

    def _x_axis(self, axes: Axes) -> np.ndarray:
        """Where the fitted means are. Visits that are rising numbers are spaced by them."""
        if self.levels is None:
            return self.groups[0][1]["value"].to_numpy(float)
        places = pd.to_numeric(pd.Series(self.levels), errors="coerce").to_numpy(float)
        gaps = np.diff(places)
        if not (gaps > np.ptp(places) / 15).all():
            label_groups(axes, self.levels)
            return np.arange(len(places), dtype=float)
        places = (places - places[0]) / gaps.mean()
        label_groups(axes, self.levels, places.tolist())
        axes.set_xlim(-0.4, places[-1] + 0.4)
        return places

    def _spans(self, axes: Axes, means: pd.DataFrame) -> np.ndarray:
        if self.model.base:
            axes.set_yscale("log")
        return self.model.natural(means[["estimate", "lower", "upper"]].to_numpy(float))

    def trajectory(self) -> Chart:
        figure = Sheet(f"Fitted {self.title}", self.view.sizes)
        axes, numbers = figure.subplots(2, height_ratios=[4, 0.01])
        x, size, by = self._x_axis(axes), len(self.groups), self.shown.by
        for index, (name, own) in enumerate(self.groups):
            aside = (index - (size - 1) / 2) * min(0.1, 0.35 / size) * np.diff(x).mean()
            line = draw_estimates(axes, x + aside, self._spans(axes, own), index, linewidth=1.4)
            if by:
                canvas.legend(figure, {name: line}, self.view.label(by))
            for at, n in zip(x, own["n"], strict=True):
                canvas.write(numbers, at, index, fmt.count(n), ha="center")
        label_axes(axes, self.view.axis_label(self.shown.along), self.label)
        label_rows(numbers, [name if by else "All" for name, _ in self.groups], lines=1.2)
        label_axes(numbers, title="Number observed")
        numbers.set(xlim=axes.get_xlim(), xticks=[], frame_on=False)
        return Chart("trajectory", figure, f"Points are {self.means}.")

    def subjects(self, values: np.ndarray) -> Chart:
        """A panel for each group. No subject is named or has a colour of its own."""
        frame, shown = self.view.data.frame, self.shown
        subjects = codes_of(frame, shown.subject)
        drawn = thinned(total := int(subjects.max()) + 1, _MOST_SUBJECTS)
        figure = Sheet(self.title, self.view.sizes)
        made = panels(figure, len(self.groups), sharey=True)
        chosen, along = np.isin(subjects, drawn), frame[shown.along]
        for index, (axes, (name, own)) in enumerate(zip(made, self.groups, strict=True)):
            x, spans = self._x_axis(axes), self._spans(axes, own)
            rows = {"x": x[along.array.codes] if self.levels else along.to_numpy(), "y": values}
            kept = chosen & (frame[shown.by] == name).to_numpy() if shown.by else chosen
            means = pd.DataFrame(rows)[kept].groupby([subjects[kept], "x"]).mean().reset_index("x")
            lines = [course.to_numpy() for _, course in means.groupby(level=0)]
            ink, faint = style.colour(index), np.interp(len(lines), [10, 100], [0.5, 0.25])
            axes.add_collection(LineCollection(lines, colors=ink, linewidths=0.6, alpha=faint))
            axes.plot(means["x"], means["y"], ".", color=ink, markersize=2, alpha=faint)
            if self.levels:
                draw_estimates(axes, x, spans, 0, color=style.INK, linewidth=1.4)
            else:
                draw_curves(axes, [Curve(x, *spans.T)], grey=True)
            title = named(self.view, shown.by, name) if shown.by else ""
            label_axes(axes, self.view.axis_label(shown.along), self.label, title)
        who = " within ".join(member(self.model, name) for name in reversed(shown.subject))
        replicated = frame.duplicated([*shown.subject, shown.along, *filter(None, [shown.by])])
        through = ", through its means" * bool(replicated.any())
        caption = f"Each thin line is one {who}{through}. In black are {self.means}."
        if len(drawn) < total:
            caption += f" Of {fmt.count(total)}, {len(drawn)} chosen at random are drawn."
        return Chart("courses", figure, caption)
