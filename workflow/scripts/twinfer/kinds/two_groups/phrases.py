"""Words for a comparison that its figures and its text share."""

import math
from dataclasses import dataclass

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.settings import Settings
from twinfer.present.levels import named
from twinfer.present.view import View

METHODS = {
    "welch": "Welch's t test",
    "student": "Student's t test",
    "mann_whitney": "Mann–Whitney test",
    "permutation": "Permutation test",
    "paired": "Paired t test",
    "wilcoxon": "Wilcoxon signed-rank test",
}


@dataclass(frozen=True)
class Comparison:
    view: View[Settings]

    @property
    def settings(self) -> Settings:
        return self.view.settings

    @property
    def reference(self) -> str:
        return self.view.results.facts["levels"][0]

    @property
    def other(self) -> str:
        return self.view.results.facts["levels"][1]

    def named(self, level: str) -> str:
        return named(self.view, self.settings.group, level)

    @property
    def reference_named(self) -> str:
        return self.named(self.reference)

    @property
    def other_named(self) -> str:
        return self.named(self.other)

    @property
    def outcome(self) -> str:
        return self.view.label(self.settings.outcome)

    @property
    def unit(self) -> str:
        """That of the difference. A ratio has none."""
        return "" if self.settings.log else self.view.unit(self.settings.outcome)

    @property
    def null(self) -> float:
        return 1.0 if self.settings.log else 0.0

    @property
    def smallest(self) -> int:
        """The smaller group's size, or the number of pairs."""
        return int(self.view.results["groups"]["n"].min())

    @property
    def measure(self) -> str:
        return "ratio" if self.settings.log else "difference"

    @property
    def contrast(self) -> str:
        return f"{self.other} {'/' if self.settings.log else '−'} {self.reference}"

    @property
    def axis_label(self) -> str:
        unit = f" ({self.unit})" if self.unit else ""
        return f"{self.measure.capitalize()}, {self.contrast}{unit}"

    @property
    def methods(self) -> pd.DataFrame:
        """The tests that were run, the leading one first."""
        tests = self.view.results["tests"]
        return tests[tests["test"].isin(METHODS) & tests["p_value"].notna()]

    @property
    def leading(self) -> pd.Series:
        return self.methods.iloc[0]

    def estimate(self, row: pd.Series, level: float | None = None) -> str:
        limits, level = (row["lower"], row["upper"]), level or self.settings.confidence
        return fmt.estimate(
            row["estimate"], *limits, unit=self.unit, level=level, ratio=self.settings.log
        )

    def point(self, value: float, lower: float, upper: float) -> str:
        return fmt.point(value, lower, upper, ratio=self.settings.log)

    def interval(self, lower: float, upper: float) -> str:
        return fmt.interval(lower, upper, ratio=self.settings.log)

    def as_reported(self, bound: float) -> float:
        return math.exp(bound) if self.settings.log else bound

    def bound(self, bound: float) -> str:
        shown = fmt.exact(float(f"{math.exp(bound):.4g}") if self.settings.log else bound)
        return fmt.with_unit(shown, self.unit)

    def term_labels(self) -> dict[str, str]:
        """The posterior's terms, with the difference first."""
        suffix = " (log scale)" if self.settings.log else f" ({self.unit})" if self.unit else ""
        labels = {"difference": self.axis_label}
        if self.settings.pair_by:
            return labels | {"sd": f"SD of the differences{suffix}"}
        for term, word in (("mean", "Mean"), ("sd", "SD")):
            levels = (self.reference, self.other)
            labels |= {f"{term}[{level}]": f"{word}, {level}{suffix}" for level in levels}
        return labels
