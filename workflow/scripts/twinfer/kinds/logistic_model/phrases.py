"""Names and phrases that the figures and the wording share."""

import math
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from twinfer import formatting as fmt
from twinfer.formula.design import Coefficient, Design
from twinfer.formula.terms import Variable
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.present.terms import (
    coefficient_label,
    event_name,
    step_size,
    stepped_label,
    term_label,
)
from twinfer.present.view import View

# Log odds beyond this are no longer read as odds.
LARGEST_LOG_ODDS = 30


def odds_ratio(row: pd.Series, step: float = 1, level: float | None = None) -> str:
    """From a classical or posterior row of log odds."""
    logs = [step * row[part] for part in ("estimate", "lower", "upper")]
    kind = "CrI" if "prior" in row else "CI"
    if max(map(abs, logs)) > LARGEST_LOG_ODDS:
        return f"exp({fmt.estimate(*logs, level=level, kind=kind)})"
    return fmt.estimate(*map(math.exp, logs), level=level, kind=kind, ratio=True)


@dataclass(frozen=True)
class Reading:
    view: View[Settings]

    @cached_property
    def design(self) -> Design:
        return Design.rebuilt(self.view.settings.formula, self.view.results.facts)

    @cached_property
    def fit(self) -> pd.Series:
        return self.view.results["fit"].iloc[0]

    @property
    def event(self) -> str:
        return event_name(self.design.formula.response, self.view.results.facts["event"], self.view)

    @property
    def sizes(self) -> str:
        return f"n = {fmt.count(self.fit['n'])}, {fmt.count(self.fit['events'], 'event')}"

    @property
    def area(self) -> str:
        limits = self.fit["auc_lower"], self.fit["auc_upper"]
        return fmt.estimate(self.fit["auc"], *limits, level=self.view.settings.confidence)

    @property
    def wholly_separated(self) -> bool:
        return self.view.results.facts["separated"] == self.fit["n"]

    @cached_property
    def terms(self) -> dict[str, str]:
        return {term.name: term_label(term, self.view) for term in self.design.formula.terms}

    @cached_property
    def estimable(self) -> list[Coefficient]:
        aliased = self.view.results.facts["aliased"]
        return [c for c in self.design.coefficients if c.name not in aliased]

    @cached_property
    def ratios(self) -> list[Coefficient]:
        """The coefficients that compare odds, unlike an intercept, which states them."""
        design = self.design
        return [
            c
            for c in self.estimable
            if c.term and (design.contrasted[c.term] or design.covariates(c.term))
        ]

    @cached_property
    def curved(self) -> set[Variable]:
        """Variables that share their columns with another, as `x` and `I(x^2)` do."""
        return set(filter(self.design.sharing, self.design.formula.variables))

    @property
    def has_ratios(self) -> bool:
        """Whether any odds ratio has a number, classical or Bayesian."""
        infinite = self.view.results.facts["infinite"]
        return any(self.view.settings.sampled or c.name not in infinite for c in self.ratios)

    @property
    def caveats(self) -> str:
        """How to read odds ratios that do not stand alone."""
        text = ""
        if any(len(term.variables) > 1 for term in self.design.formula.terms):
            text += (
                " An interaction (×) is a ratio of odds ratios, and its terms are shown with their "
                "partners at the reference level or 0."
            )
        if self.curved:
            text += " Terms of the same column form one curve, and are not to be read alone."
        return text

    def step(self, coefficient: Coefficient) -> float:
        return step_size(coefficient, self.design, self.view)

    def label(self, coefficient: Coefficient, width: float = math.inf) -> str:
        return stepped_label(coefficient, self.design, self.view, width)

    @cached_property
    def coefficients(self) -> dict[str, str]:
        """Their labels by name, per unit."""
        return {c.name: coefficient_label(c, self.design, self.view) for c in self.estimable}
