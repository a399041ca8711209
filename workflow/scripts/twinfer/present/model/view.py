"""A model's saved results, as its figures and its wording speak of them."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.formula.design import Design
from twinfer.formula.terms import Term
from twinfer.present import terms
from twinfer.present.levels import named
from twinfer.present.tables import column as table_column
from twinfer.present.view import View
from twinfer.regression.facts import (
    SIMULTANEOUS,
    Clusters,
    Effect,
    Imputations,
    Separation,
    Structure,
)
from twinfer.regression.families.mixed.grouping import spread_name


class ModelView:
    """A kind's subclass names the outcome and its scale. All else is the same for every model."""

    regression: str
    """`logistic regression`."""
    outcome: str
    """`body mass`, `survival`."""
    quantity: str
    """What is higher or lower, with its verb: `the odds of survival were`."""
    measure: Measure
    """Of an effect."""
    effect_of: str
    """`odds ratio of survival`."""
    predictor: str
    """What the coefficients add up to: `log odds of survival`."""
    fitted: Measure | None = None
    """Of a fitted value after `natural`, if readers have a use for it."""
    base: float | None = math.e
    """That of the logarithms on which effects are estimated, unless they are differences."""
    counted = ""
    """What leads the counts that `observed` gives: `survival occurred in`."""
    anova_type = 2
    default_priors: Sequence[str] = (
        "In models of odds, rates or hazards, default priors were normal, with mean 0 and SD 5 for "
        "a log ratio between two levels, and 2.5 for a log ratio per SD (or IQR / 1.35, if less) "
        "of a predictor. Any intercept or threshold at the predictors' means had SD 10, about 0 "
        "or, for counts, the whole number nearest the log of the overall rate.",
    )
    """For the conventions, which a paper gives once for all its models."""

    def __init__(self, view: View[Any]) -> None:
        self.view, self.settings, self.results = view, view.settings, view.results
        self.design = Design.rebuilt(view.settings.formula, view.results.facts)
        self.formula, self.structure = self.design.formula, view.results.fact(Structure)
        self.predictors: list[str] = view.settings.focus_first(self.formula.predictors)
        self.fit = self.results["fit"].iloc[0]
        self.separation = self.results.fact(Separation) if self.results.has(Separation) else None

    @property
    def imputed(self) -> bool:
        return self.results.has(Imputations)

    @property
    def by_wald(self) -> bool:
        """Whether `cluster` or `impute` has replaced the family's own limits and tests."""
        return self.imputed or self.results.has(Clusters)

    def natural(self, values: np.ndarray) -> np.ndarray:
        """From the linear predictor to the outcome's own scale."""
        with np.errstate(over="ignore"):
            return self.base**values if self.base else values

    def fitted_columns(self, found: list[Estimate]) -> dict[str, list[str]]:
        """The columns of a table of means, from estimates on the linear predictor."""
        return table_column([self.fitted_scale(each) for each in found])

    @property
    def modelled(self) -> str:
        """The outcome as the methods name it, with any transform."""
        return self.outcome

    def observed(self, row: Mapping[str, Any]) -> str:
        """The counts behind a row of `means`, which an answer gives before any ratio."""
        return ""

    @property
    def in_all(self) -> str:
        return f"In all, {self.counted} {self.observed(dict(self.fit))}."

    def tallied(self, columns: Container[str]) -> str:
        """What `tally` gives, for rows with these columns."""
        if "total" in columns and self.fitted:
            return f"{self.fitted.name} (n)"
        return "events/n" if "events" in columns else "n"

    def tally(self, row: Mapping[Any, Any]) -> str:
        """The same in a table's cell, for a row of `means` or `subgroup_totals`."""
        n = fmt.count(row["n"])
        if "total" in row and row["n"]:
            mean = float(self.natural(np.array(row["total"] / row["n"])))
            precision = None if self.base else self.fit.get("sigma", 0) / 2 or None
            return f"{fmt.number(mean, precision)} ({n})"
        return f"{fmt.count(row['events'])}/{n}" if "events" in row else n

    def tallies(self, effect: Effect) -> list[str]:
        """Those of the two levels that it compares, if it is over all the rows."""
        rows = self.results.rows("means", factor=effect.column).set_index("level")
        if not effect.levels or effect.within or rows.empty:
            return []
        return [self.tally(rows.loc[level]) for level in effect.levels]

    @property
    def leading(self) -> "ModelView":
        """The view whose measure the answer leads with, and any margin is on."""
        return self

    @property
    def quoted(self) -> "ModelView":
        """The same, unless these data give that measure no limits to rely on."""
        return self.leading

    def simultaneous(self, row: Mapping[Any, Any]) -> Estimate:
        """From a row that also has limits and p for all of a factor's contrasts at once."""
        joint = {own: row[name] for own, name in SIMULTANEOUS.items()}
        return Estimate.of({**row, **joint}, measure=self.measure, level=self.settings.confidence)

    def chance_above(self, effect: Effect, prior: str | None) -> float:
        """The posterior probability that it is above no effect."""
        row = self.results.row("posterior_effects", prior=prior, effect=effect.name)
        return row["probability_positive"]

    @property
    def focus(self) -> str | None:
        """The predictor that the answer is about, unless it covers them all."""
        return self.structure.focus or None

    @property
    def adjustment(self) -> str:
        """Whose method allows for all of a factor's contrasts."""
        return "Dunnett" if self.settings.contrasts == "control" else "Tukey"

    def labels(self, columns: Iterable[str], most: int | None = None) -> str:
        return fmt.listing([self.view.label(column) for column in columns], most=most)

    def term_label(self, term: Term) -> str:
        return terms.term_label(term, self.view, self.formula)

    @cached_property
    def coefficients(self) -> dict[str, str]:
        """The labels of the terms of `coefficients` and `posterior`."""
        labels = {name: name for name in self.results["coefficients"]["term"]}
        for own in self.design.coefficients:
            labels[own.name] = terms.coefficient_label(own, self.design, self.view)
        return labels | {"sigma": "residual SD"} | self._spreads

    @cached_property
    def _spreads(self) -> dict[str, str]:
        """Those of a mixed model's SDs and correlations."""
        tables = (self.results.tables.get(name) for name in ("variances", "correlations"))
        rows = [row for own in tables if own is not None for row in own.to_dict("records")]
        keys = [(row["group"], row["term"], row.get("other", "")) for row in rows]
        return {spread_name(*key): terms.spread_label(*key[:2], self.view, key[2]) for key in keys}

    @property
    def in_words(self) -> dict[str, str]:
        """The same, within a sentence."""
        words = {term: f"the coefficient for {label}" for term, label in self.coefficients.items()}
        words |= {term: f"the {label}" for term, label in self._spreads.items()}
        return words | {"sigma": "the residual SD", "Intercept": "the intercept"}

    @cached_property
    def answered(self) -> dict[str, str]:
        """Those of them that the answer is about."""
        own = [c.name for c in self.design.coefficients if c.term and self.focus in c.term.columns]
        words = self.in_words
        return {name: words[name] for name in own} or words

    @cached_property
    def tests(self) -> dict[str, Estimate]:
        """By term."""
        found = self.results.rows("anova", type=self.anova_type).to_dict("records")
        return {row["term"]: Estimate.of(row) for row in found}

    def effect_scale(self, found: Estimate) -> Estimate:
        """A difference on the linear predictor, as readers see it."""
        return found.unlogged(self.measure, self.base) if self.base else found

    def fitted_scale(self, found: Estimate) -> Estimate:
        estimate, lower, upper = self.natural(np.array(found.span)).tolist()
        plain = Estimate(found.term, estimate, lower, upper, level=found.level, prior=found.prior)
        return replace(plain, measure=self.fitted or self.measure)

    def shown(self, column: str) -> list[Effect]:
        """A predictor's effects at each level of what it interacts with, or else overall."""
        within = [e for e in self.structure.effects if e.column == column and e.within]
        # More than a sentence can hold are led by their average.
        crowded = len(within) > self.most_quoted
        return self.overall(column) + within if crowded or not within else within

    @property
    def most_quoted(self) -> int:
        """Of one predictor's effects."""
        return 12 if self.focus else 6

    def overall(self, column: str) -> list[Effect]:
        """Those averaged over whatever it interacts with."""
        return [e for e in self.structure.effects if e.column == column and not e.within]

    @cached_property
    def effects(self) -> list[Effect]:
        return [effect for column in self.predictors or [""] for effect in self.shown(column)]

    @cached_property
    def _estimates(self) -> dict[str, list[Estimate]]:
        """By effect: the adjusted estimate, the crude one if there is any, and the posteriors."""
        saved = partial(self.view.estimates, measure=self.measure, term="effect")
        crude, found = saved("estimates", method="Crude", model="crude"), dict[str, list]()
        rows = saved("estimates", method="Adjusted" * bool(crude), model="adjusted") + crude
        rows += saved("posterior_effects") if self.settings.sampled else []
        for row in rows:
            found.setdefault(row.term, []).append(row)
        return found

    def estimates(self, effect: Effect) -> list[Estimate]:
        """The classical estimate first, all under the effect's label."""
        scale = self.effect_scale if effect.column else self.fitted_scale
        heading, label = self.row_label(effect)
        term = f"{heading}: {label}" if label else heading
        return [replace(scale(found), term=term) for found in self._estimates[effect.name]]

    def adjusted(self, effect: Effect) -> list[Estimate]:
        """The same without the crude one, and so with no method to tell apart."""
        return [replace(e, method="") for e in self.estimates(effect) if e.method != "Crude"]

    def comparison(self, effect: Effect) -> str:
        """`for Gentoo vs Adelie`, `per 1 mm increase in bill length`."""
        if effect.pair:
            return terms.versus(self.view, effect.column, *effect.pair)
        if effect.step:
            return terms.step_of(self.design.variable(effect.column), self.view, effect.step)
        return f"for {self.view.label(effect.column)} {self._ends(effect)}"

    def _ends(self, effect: Effect) -> str:
        return " vs ".join(self.value(effect.column, end) for end in reversed(effect.ends or ()))

    def value(self, column: str, value: float) -> str:
        """As it was measured, or to four digits if it was calculated."""
        text = fmt.exact(value, 6 if float(f"{value:.6g}") == value or abs(value) > 1e4 else 4)
        return fmt.with_unit(text, self.view.unit(column))

    def condition(self, within: Mapping[str, str | float]) -> str:
        """`in females`, `at age 20 years`."""
        levels = [named(self.view, name, at) for name, at in within.items() if isinstance(at, str)]
        values = [
            f"at {self.view.label(name)} {self.value(name, at)}"
            for name, at in within.items()
            if not isinstance(at, str)
        ]
        return " ".join([f"in {fmt.listing(levels)}"] * bool(levels) + values)

    def within(self, row: Mapping[str, Any]) -> str:
        """The cell of a row of `contrasts_within` or `slopes`."""
        factors, levels = row["within"].split(":"), row["cell"].split(":")
        if len(factors) != len(levels) or not set(factors) <= self.design.levels.keys():
            return f"{row['within']} {row['cell']}"
        return self.condition(dict(zip(factors, levels, strict=True))).removeprefix("in ")

    def row_label(self, effect: Effect) -> tuple[str, str]:
        """The predictor, and what is compared: `sex` and `male vs female, in first class`."""
        if not effect.column:
            return self.outcome, ""
        variable, heading = self.design.variable(effect.column), self.view.label(effect.column)
        what = " vs ".join(effect.pair) if effect.pair else self._ends(effect)
        if effect.step and not effect.pair:
            what = terms.short_step(variable, self.view, effect.step)
            if not (variable.transform or "").startswith("log"):
                heading = terms.variable_label(variable, self.view)
        return heading, ", ".join(filter(None, [what, self.condition(effect.within)]))

    def adjusted_for(self, column: str) -> list[str]:
        """The predictors that it does not interact with."""
        own = {name for term in self.formula.reading(column) for name in term.columns}
        return [name for name in self.formula.predictors if name not in own]
