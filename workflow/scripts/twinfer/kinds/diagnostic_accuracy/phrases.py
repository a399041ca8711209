"""Names and estimates that the wording and the figures share."""

from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.formula.binary_outcome import positive_level
from twinfer.kinds.diagnostic_accuracy.facts import Design
from twinfer.kinds.diagnostic_accuracy.settings import Settings
from twinfer.present.view import View

AUC = Measure("AUC", null=None)
SHARE, RATIO = Measure("estimate", "share", None), Measure("likelihood ratio", "ratio", 1.0)
MEASURES = {
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
    "lr_positive": "positive likelihood ratio",
    "lr_negative": "negative likelihood ratio",
}


class Accuracy:
    def __init__(self, view: View[Settings]) -> None:
        self.view, self.settings, self.design = view, view.settings, view.results.fact(Design)
        truth, event = view.label(view.settings.truth), self.design.event
        # A label is a noun, where a heading may be `Diagnosis` or `status`.
        labelled = truth != view.settings.truth and positive_level([event, ""])
        self.condition = truth if labelled else f"{truth} “{event}”"
        self.graded = [test for test, rule in self.design.rules.items() if not rule.binary]
        self.chosen = [test for test, rule in self.design.rules.items() if rule.chosen]
        cases, controls = map(fmt.count, (self.design.cases, self.design.controls))
        self.classes = f"{cases} with {self.condition} and {controls} without"
        self.shares = [e for test in self.settings.tests for e in self.at_cutoff(test)[:4]]
        """They are rounded alike, or decimals would come and go in one sentence."""

    def area(self, test: str) -> Estimate:
        return self.view.estimates("auc", AUC, lambda _: self.view.label(test), test=test)[0]

    def at_cutoff(self, test: str) -> list[Estimate]:
        """In the order of `MEASURES`: four shares, and two ratios."""
        found = self.view.estimates("accuracy", SHARE, lambda r: MEASURES[r["measure"]], test=test)
        return [*found[:4], *(replace(ratio, measure=RATIO) for ratio in found[4:])]

    def corrected(self, test: str) -> list[str]:
        found = self.view.results.rows("accuracy", test=test)["corrected"].tolist()
        return [*map(fmt.percent, found[:4]), *(fmt.number(r, digits=2) for r in found[4:])]

    def posteriors(self, test: str) -> Iterator[Estimate]:
        for name, like in zip(MEASURES, self.at_cutoff(test), strict=True):
            yield from self.view.posteriors(f"{name}[{test}]", like.measure, like.term)

    def value(self, test: str) -> float:
        return self.view.results.rows("accuracy", test=test)["cutoff"].iloc[0]

    def cutoff(self, test: str) -> str:
        """`≥ 68 U/L`, or a two-valued test's positive result."""
        rule = self.design.rules[test]
        at = rule.level or fmt.with_unit(fmt.exact(self.value(test)), self.view.unit(test))
        sign = "≥" if self.settings.of("positive", test) == "higher" else "≤"
        return at if rule.binary else f"{sign} {at}"

    def rule(self, test: str) -> str:
        return self.view.label(test) + f" {self.cutoff(test)}" * (test in self.graded)
