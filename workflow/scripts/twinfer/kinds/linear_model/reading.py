"""A linear model's saved results, as figures and wording speak of them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from twinfer import formatting as fmt
from twinfer.formula.design import Design
from twinfer.formula.terms import Term, Variable
from twinfer.kinds.linear_model.original_unit import LOG_BASES
from twinfer.kinds.linear_model.settings import Settings
from twinfer.present.terms import (
    coefficient_label,
    level_name,
    p_text,
    step_of,
    term_label,
    variable_label,
    versus,
)
from twinfer.present.view import View

Effect = dict[str, Any]


class Reading:
    def __init__(self, view: View[Settings]) -> None:
        self.view, self.settings, self.results = view, view.settings, view.results
        self.facts = view.results.facts
        self.design = Design.rebuilt(view.settings.formula, self.facts)
        self.formula = self.design.formula
        self.predictors = view.settings.focus_first(self.formula.predictors)
        self.fit = self.results["fit"].iloc[0]
        self.level = fmt.level_percent(view.settings.confidence)
        self.robust = view.settings.covariance == "hc3"
        response = self.formula.response
        self.outcome = variable_label(response, view)
        self.unit = view.unit(response.column) if response.column else ""
        self.log_base = LOG_BASES.get(response.transform or "")
        wanted = view.settings.sums_of_squares
        self.anova_type = wanted if len(self.results.rows("anova", type=wanted)) else 2
        self.tests = self.results.rows("anova", type=self.anova_type).set_index("term")

    def labels(self, columns: Sequence[str]) -> str:
        return fmt.listing([self.view.label(column) for column in columns], most=5)

    @property
    def subject(self) -> str:
        """The outcome as it was measured, for titles."""
        columns = self.formula.response.columns
        return self.labels(columns) if len(columns) == 1 else self.outcome

    def term_label(self, term: Term) -> str:
        return term_label(term, self.view)

    @cached_property
    def coefficients(self) -> dict[str, str]:
        """Their labels by name, and that of the posterior's sigma."""
        labels = {
            c.name: coefficient_label(c, self.design, self.view) for c in self.design.coefficients
        }
        return labels | {"sigma": "residual SD"}

    def within(self, row: Any) -> str:
        """The cell that a contrast or a slope holds in: `females and class 3`."""
        factors, levels = row["within"].split(":"), row["cell"].split(":")
        if len(factors) != len(levels) or not set(factors) <= self.design.levels.keys():
            return f"{row['within']} {row['cell']}"
        return fmt.listing([level_name(self.view, *p) for p in zip(factors, levels, strict=True)])

    def variable(self, column: str) -> Variable:
        return next(v for v in self.formula.variables if column in v.columns)

    def interactions(self, column: str) -> list[Term]:
        terms = (term for term in self.formula.terms if len(term.variables) > 1)
        return [term for term in terms if any(column in v.columns for v in term.variables)]

    def cell_sets(self) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
        """Each set of factors that has cell means, with its rows of that table."""
        for cells in self.facts["cell_sets"]:
            yield cells, self.results.rows("cells", factors=":".join(cells["factors"]))

    def posterior_contrasts(self) -> pd.DataFrame:
        """With the simultaneous limits as `lower` and `upper`, to stand beside Tukey's."""
        table = self.results["posterior_contrasts"]
        return table.assign(lower=table["simultaneous_lower"], upper=table["simultaneous_upper"])

    def is_interaction(self, term: Term) -> bool:
        """Without its lower terms, as in `a/b`, a product also holds their effects."""
        present = {other.members for other in self.formula.terms}
        return all(term.members - {variable} in present for variable in term.variables)

    def f_test(self, term: Term) -> str:
        """`F(2, 54) = 60.1, p = 0.0031`, or nothing if the term has no test."""
        test = self.tests.loc[term.name]
        if np.isnan(test["p_value"]):
            return ""
        df = f"{test['df']:.0f}, {self.fit['df_residual']:.0f}"
        return f"F({df}) = {fmt.number(test['statistic'])}, {p_text(test)}"

    def shown(self, row: Any) -> tuple[float, float, float]:
        """An estimate and its limits: for the log of an outcome, as a ratio or geometric mean."""
        values = np.array([row["estimate"], row["lower"], row["upper"]], dtype=float)
        with np.errstate(over="ignore"):
            estimate, lower, upper = self.log_base**values if self.log_base else values
        return estimate, lower, upper

    def estimate(self, effect: Effect, row: Any, kind: str = "CI") -> str:
        """`1.9 ms (95% CI −3.7 to 7.4)`, for an effect or its posterior."""
        is_ratio = bool(self.log_base) and effect["form"] != "mean"
        unit = "" if is_ratio else self.view.unit(self._measured or "")
        return fmt.estimate(
            *self.shown(row), unit=unit, level=self.settings.confidence, kind=kind, ratio=is_ratio
        )

    @property
    def _measured(self) -> str | None:
        """The outcome's column, if effects are given in its unit or as ratios of it."""
        response = self.formula.response
        return response.columns[0] if self.log_base else response.column

    @property
    def quantity(self) -> str:
        """`mean Score`, `geometric mean Dose`."""
        name = self.view.label(self._measured) if self._measured else self.outcome
        return f"{'geometric ' if self.log_base else ''}mean {name}"

    def measure(self, effect: Effect) -> str:
        """What an effect's number is."""
        if effect["form"] == "mean":
            return "mean"
        return "ratio" if self.log_base else "slope" if effect["form"] == "slope" else "difference"

    def comparison(self, effect: Effect, word: str) -> str:
        """`for Gentoo than for Adelie`, `per 1 mm increase in bill length`."""
        column = effect["column"]
        if effect["form"] == "slope":
            return step_of(self.variable(column), self.view, effect["step"])
        if effect["form"] == "curve":
            label, unit = self.view.label(column), self.view.unit(column)
            low, high = (
                fmt.with_unit(fmt.exact(float(f"{end:.6g}")), unit) for end in effect["ends"]
            )
            ends = "quartiles" if effect["quartiles"] else "extremes"
            return f"at {label} {high} {word} at {low}, its {ends}"
        word += " for" if word != "vs" else ""
        pair = versus(self.view, column, effect["level"], effect["reference"], word)
        return f"{pair} within {self.within(effect)}" if effect["within"] else pair

    def brief(self, effect: Effect) -> str:
        """For a subtitle: `difference 913 g (95% CI 736 to 1,090) for Gentoo vs Adelie`."""
        estimate = self.estimate(effect, effect)
        return f"{self.measure(effect)} {estimate} {self.comparison(effect, 'vs')}"

    def finding(self, effect: Effect) -> str:
        """Direction, estimate, unit and interval, as a clause."""
        if effect["form"] == "mean":
            return f"{self.quantity} was {self.estimate(effect, effect)}"
        estimate, lower, upper = self.shown(effect)
        size, limits = fmt.point(abs(estimate), lower, upper, ratio=bool(self.log_base)), "CI"
        if self.log_base:
            change = f"{size} times as high {self.comparison(effect, 'as')}"
        else:
            side = "lower" if estimate < 0 else "higher"
            change = f"{fmt.with_unit(size, self.unit)} {side} {self.comparison(effect, 'than')}"
            limits += f" of the {self.measure(effect)}" * int(estimate < 0)
        text = f"{self.quantity} was {change}"
        if np.isnan(effect["p_value"]):
            return text
        interval = fmt.interval(lower, upper, ratio=bool(self.log_base))
        adjusted = "Tukey-adjusted " if effect.get("means_compared", 2) > 2 else ""
        return f"{text} ({self.level} {limits} {interval}; {adjusted}{p_text(effect)})"
