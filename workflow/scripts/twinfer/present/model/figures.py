"""A model's figures: its estimates, and what it predicts over the raw points."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.plotting.canvas import Sheet, label_axes, panels
from twinfer.plotting.chart import Chart, led_by_first
from twinfer.plotting.groups import Bracket, draw_groups
from twinfer.plotting.intervals import Interval
from twinfer.plotting.scatter import Curve, draw_scatter
from twinfer.plotting.style import PALETTE, options
from twinfer.present.forest import forest, mark_margins
from twinfer.present.model.answer import pooled_over
from twinfer.present.model.shapes import spline_charts
from twinfer.present.model.subgroups import subgroups_chart
from twinfer.present.model.tipping import tipping_charts
from twinfer.present.model.view import ModelView
from twinfer.present.posterior_figures import traces
from twinfer.regression.facts import Effect

_MOST_LEVELS = 40
_MOST_PANELS = 3
_MOST_LEVELS_IN_PANELS = 10


def model_charts(model: ModelView, charts: Iterable[Chart | None]) -> Iterator[Chart]:
    """The main figure is one that a setting asks for, or else the first of these that exists."""
    own, asked = [chart for chart in charts if chart], [subgroups_chart(model)]
    if model.design.knots:
        curved = model.focus and model.design.variable(model.focus).spline
        at = 0 if curved and own[0].name != "fitted" else 1
        own[at:at] = spline_charts(model)
    overall = model.overall(model.focus) if model.focus else []
    if overall and (model.settings.claims or model.leading is not model):
        name = "margins" if model.settings.claims else "effects"
        asked.append(_effects_chart(model.leading, name, overall))
    yield from led_by_first([*asked, *own, *tipping_charts(model.leading)])
    if model.settings.sampled:
        terms = model.results["posterior"]["term"]
        yield traces(model.view, {term: model.coefficients.get(term, term) for term in terms})


def estimates_chart(model: ModelView, name: str) -> Chart:
    """The table `estimates` as a forest plot; failing that, the coefficients that exist."""
    if effects := (model.focus and model.shown(model.focus)) or model.effects:
        return _effects_chart(model, name, effects)
    measure = replace(model.measure, name="coefficient", scale="linear", null=0)
    rows = model.view.estimates("coefficients", measure, lambda r: model.coefficients[r["term"]])
    return forest(name, f"Coefficients for {model.predictor}", model.view.sizes, rows)


def _effects_chart(model: ModelView, name: str, effects: list[Effect]) -> Chart:
    rows, first = [each for effect in effects for each in model.adjusted(effect)], effects[0]
    grouped = {model.estimates(e)[0].term: model.row_label(e) for e in effects if e.column}
    others = model.labels(model.adjusted_for(first.column), most=6)
    adjusted = f"Adjusted for {others}." * bool(others)
    if first.column != model.focus and any(map(model.adjusted_for, model.predictors)):
        adjusted = "Each is adjusted for the other predictors."
    overall = all(effect.column == model.focus and not effect.within for effect in effects)
    pooled = pooled_over(model, first.column) * overall
    alone = " alone" * model.settings.sampled
    sentences = [
        adjusted,
        f"Estimates are{pooled}." * bool(pooled),
        f"Confidence limits{alone} are {model.adjustment}-adjusted." * first.simultaneous,
        "The classical estimates are Firth's." * bool(model.separation),
    ]
    title = model.effect_of if grouped else model.outcome
    caption = " ".join(filter(None, sentences))
    chart = forest(name, title, model.view.sizes, rows, caption, grouped=grouped)
    mark_margins(chart.figure.axes[0], model.settings.claims * (name == "margins"), model.measure)
    return chart


def fitted_charts(
    model: ModelView, values: np.ndarray, label: str, *, log: bool = False
) -> list[Chart | None]:
    """Means, interaction and curve over the outcome's `values`. The first shows the focus."""
    if not model.predictors:
        return []
    plots = _Fitted(model, values, label, log)
    charts = {"interaction": plots.interaction(), "means": plots.means(), "curve": plots.curve()}
    focus, levels, curve = model.predictors[0], model.design.levels, model.structure.curve
    partners = model.design.partners(focus)
    if curve and (focus not in levels or curve[0] in partners):
        first = "curve"
    else:
        first = "interaction" if levels.keys() & set(partners) else "means"
    return [charts.pop(first), *charts.values()]


class _Fitted:
    def __init__(self, model: ModelView, values: np.ndarray, label: str, log: bool) -> None:
        self.model, self.values, self.label, self.log = model, values, label, log
        self.view, self.levels = model.view, model.design.levels

    def _column(self, name: str) -> pd.Series:
        return self.view.data.frame[name].rename(self.view.label(name))

    def _chart(self, name: str, columns: list[str], count: int = 1) -> tuple[Chart, list[Axes]]:
        figure = Sheet(f"{self.model.outcome} by {self.model.labels(columns)}", self.view.sizes)
        others = [other for other in self.model.predictors if other not in columns or count > 1]
        which = "the other predictors" if count > 1 else self.model.labels(others, most=6)
        caption = f"The fitted values are adjusted for {which}; the points are not." * bool(others)
        if self.view.data.whole:
            complete = fmt.count(len(self.view.data.frame))
            caption += (
                f" Points are the {complete} complete cases; the fit includes imputed values."
            )
        # In a journal's column, panels side by side leave their groups no room.
        across = count if options().width > 120 else 1
        return Chart(name, figure, caption.strip()), panels(figure, count, most=across, sharey=True)

    def _groups(
        self,
        axes: Axes,
        factor: str,
        means: list[Interval],
        brackets: list[Bracket],
        by: pd.Series | None = None,
    ) -> None:
        assert self.model.fitted
        compared = self.levels[factor] if by is None else by.cat.categories
        draw_groups(
            axes,
            self.values,
            self._column(factor),
            means,
            confidence=self.model.settings.confidence,
            centre=f"fitted {self.model.fitted.name}s",
            log=self.log,
            series=by,
            colour=self.view.colour,
            brackets=brackets,
            test="the model's contrasts"
            + f", {self.model.adjustment}-adjusted" * (len(compared) > 2),
        )
        label_axes(axes, self.view.axis_label(factor), self.label)

    def _intervals(self, table: pd.DataFrame) -> list[tuple[float, float, float]]:
        return self.model.natural(table[["estimate", "lower", "upper"]].to_numpy(float)).tolist()

    def means(self) -> Chart | None:
        """A panel for the focus or else each of the first factors, as far as their levels fit."""
        results, sizes = self.model.results, {f: len(own) for f, own in self.levels.items()}
        estimated = set(results["means"].dropna(subset="estimate")["factor"])
        factors = [f for f in self.model.predictors if f in estimated and sizes[f] <= _MOST_LEVELS]
        factors = factors[: 1 if self.model.focus in factors else _MOST_PANELS]
        while len(factors) > 1 and sum(map(sizes.__getitem__, factors)) > _MOST_LEVELS_IN_PANELS:
            factors.pop()
        if not factors:
            return None
        chart, made = self._chart("means", factors, len(factors))
        for axes, factor in zip(made, factors, strict=True):
            table, pairs = (results.rows(name, factor=factor) for name in ("means", "contrasts"))
            means = [
                Interval(level, *span)
                for level, span in zip(table["level"], self._intervals(table), strict=True)
            ]
            brackets = [Bracket(p.reference, p.level, p.p_value) for p in pairs.itertuples()]
            self._groups(axes, factor, means, brackets)
        return chart

    def interaction(self) -> Chart | None:
        """The factor with more levels runs along the axis, and the others' cells are the lines."""
        focus, frame = self.model.predictors[0], self.view.data.frame
        cells = min(
            self.model.structure.cell_sets, key=lambda own: focus not in own.factors, default=None
        )
        if cells is None or not cells.interact:
            return None
        keys = pd.DataFrame(cells.levels, columns=cells.factors)
        across = max(sorted(keys, key=lambda f: f == focus), key=lambda f: len(self.levels[f]))
        by = [factor for factor in keys if factor != across]
        lines = keys[by].agg(", ".join, axis=1)
        if lines.nunique() > len(PALETTE) or len(self.levels[across]) > _MOST_LEVELS:
            return None
        joined = frame[by[0]]
        if by[1:]:
            joined = joined.astype(str).str.cat(frame[by[1:]].astype(str), sep=", ")
        series = pd.Series(pd.Categorical(joined, lines.unique()), name=self.model.labels(by))
        table = self.model.results.rows("cells", factors=":".join(keys))
        means = [
            Interval(x, *span, line)
            for x, span, line in zip(keys[across], self._intervals(table), lines, strict=True)
        ]
        pairs = self.model.results.rows("contrasts_within", factor=by[0], within=across)
        brackets = [
            Bracket((p.cell, p.reference), (p.cell, p.level), p.p_value) for p in pairs.itertuples()
        ]
        chart, [axes] = self._chart("interaction", [across, *by])
        self._groups(axes, across, means, brackets, series)
        return chart

    def curve(self) -> Chart | None:
        if not self.model.structure.curve:
            return None
        column, by = self.model.structure.curve
        chart, [axes] = self._chart("fitted", [column, *filter(None, [by])])
        saved, labels = self.model.results.arrays["curves"], self.levels[by] if by else [""]
        curves = [
            Curve(along, middle, lower, upper, label)
            for along, (middle, lower, upper), label in zip(
                saved[:, 0], self.model.natural(saved[:, 1:]), labels, strict=True
            )
        ]
        series = self._column(by) if by else None
        draw_scatter(
            axes, self._column(column), self.values, curves, series=series, colour=self.view.colour
        )
        label_axes(axes, self.view.axis_label(column), self.label)
        if self.log:
            axes.set_yscale("log")
        level = fmt.level_percent(self.model.settings.confidence)
        caption = f"Lines are fitted values with {level} confidence bands."
        return replace(chart, caption=f"{caption} {chart.caption}".strip())
