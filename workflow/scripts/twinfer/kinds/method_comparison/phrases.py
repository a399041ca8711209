"""Names and estimates that the wording and the figures share."""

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
        self.line, self.bias = self.regression(self.found.method), self.biases(self.found.method)
        self.rows = view.results.records("bias", method=self.found.method)
        self.equation = "a slope of {} and an intercept of {}".format(*map(quote, self.line))

    def level(self, value: float) -> str:
        return fmt.with_unit(fmt.exact(value), self.unit)

    def regression(self, method: str) -> list[Estimate]:
        """The slope, and then the intercept."""
        intercept, slope = self._by(method, "regression", Measure("intercept", unit=self.unit))
        return [replace(slope, measure=Measure("slope", "ratio", 1.0)), intercept]

    def biases(self, method: str) -> list[Estimate]:
        bias = Measure("bias", unit=self.unit)
        return self._by(method, "bias", bias, lambda row: f"bias at {self.level(row['level'])}")

    def _by(self, method: str, table: str, measure: Measure, term: Any = "term") -> list[Estimate]:
        rows = self.view.estimates(table, measure, term)
        own = zip(rows, self.view.results[table]["method"], strict=True)
        return [replace(e, method=fmt.capital(METHODS[by])) for e, by in own if by == method]

    def agreement(self, scale: str) -> list[Estimate]:
        size = Measure("difference", unit="%" if scale == "percent" else self.unit)
        return self.view.estimates("agreement", size, lambda r: AGREEMENT[r["term"]], scale=scale)


def rated(view: View[Settings], table: str = "agreement") -> list[Estimate]:
    """The measures of agreement between ratings, classical or from the table `posterior`."""
    share, kappa = Measure("agreement", "share", None), Measure("kappa", null=None)
    return [
        replace(found, term=RATED[found.term], measure=kappa if "kappa" in found.term else share)
        for found in view.estimates(table, share)
    ]
