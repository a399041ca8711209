"""Names and estimates that the wording and the figures share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.kinds.method_comparison.facts import Scatter
from twinfer.kinds.method_comparison.settings import Settings
from twinfer.present.sentences import quote
from twinfer.present.view import View

METHODS = {
    "passing_bablok": "Passing–Bablok",
    "deming": "Deming",
    "weighted_deming": "weighted Deming",
}
AGREEMENT = {
    "bias": "mean difference",
    "lower_limit": "lower limit of agreement",
    "upper_limit": "upper limit of agreement",
}
RATED = {
    "overall": "overall agreement",
    "positive": "positive agreement",
    "negative": "negative agreement",
    "kappa": "Cohen's kappa",
    "weighted_kappa": "weighted kappa",
}


class Comparison:
    def __init__(self, view: View[Settings]) -> None:
        self.view, self.found = view, view.results.fact(Scatter)
        columns = view.settings.reference, view.settings.candidate
        self.reference, self.candidate = map(view.label, columns)
        self.unit = view.unit(columns[0]) or view.unit(columns[1])
        self.name = METHODS[self.found.method]
        self.line = self.regression(self.found.method)
        self.bias = self.biases(self.found.method)

    def level(self, value: float) -> str:
        return fmt.with_unit(fmt.exact(value), self.unit)

    def _found(self, row: Mapping[Any, Any], term: str, measure: Measure) -> Estimate:
        name, level = fmt.capital(METHODS[row["method"]]), self.view.settings.confidence
        return Estimate.of(row, term, measure=measure, level=level, method=name)

    def regression(self, method: str) -> list[Estimate]:
        intercept, slope = self.view.results.rows("regression", method=method).to_dict("records")
        return [
            self._found(slope, "slope", Measure("slope", "ratio", 1.0)),
            self._found(intercept, "intercept", Measure("intercept", unit=self.unit)),
        ]

    def biases(self, method: str) -> list[Estimate]:
        return [
            self._found(row, f"bias at {self.level(row['level'])}", Measure("bias", unit=self.unit))
            for row in self.view.results.rows("bias", method=method).to_dict("records")
        ]

    def agreement(self, scale: str) -> list[Estimate]:
        measure = Measure("difference", unit="%" if scale == "percent" else self.unit)
        return self.view.estimates(
            "agreement", measure, lambda r: AGREEMENT[r["term"]], scale=scale
        )

    @property
    def equation(self) -> str:
        return f"a slope of {quote(self.line[0])} and an intercept of {quote(self.line[1])}"


def rated(view: View[Settings], table: str = "agreement") -> list[Estimate]:
    """The measures of agreement between ratings, classical or from the table `posterior`."""
    share, kappa = Measure("agreement", "share", None), Measure("kappa", null=None)
    return [
        replace(found, term=RATED[found.term], measure=kappa if "kappa" in found.term else share)
        for found in view.estimates(table, share)
    ]
