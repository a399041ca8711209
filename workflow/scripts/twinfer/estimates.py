"""An estimate with its interval, and what it measures. Tables, plots and sentences show these."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

NUMBERS = ("estimate", "std_error", "lower", "upper", "statistic", "df", "p_value", "log10_p_value")
"""The columns that hold an estimate in every result table."""


@dataclass(frozen=True)
class Measure:
    name: str
    """As it reads in a sentence: `odds ratio`."""
    scale: Literal["linear", "ratio", "share"] = "linear"
    """A ratio is drawn on a logarithmic axis, and a share is shown as a percentage."""
    null: float | None = 0.0
    """The value of no effect. A level, such as a mean, has none."""
    unit: str = ""

    @property
    def rounding(self) -> dict[str, Any]:
        """What `formatting` needs to know of it."""
        return {"ratio": self.scale == "ratio", "signed": self.null is not None}


DIFFERENCE = Measure("difference")
MEAN = Measure("mean", null=None)
RISK = Measure("risk", "share", None)
RISK_DIFFERENCE = Measure("risk difference", "share")
RATIO = Measure("ratio", "ratio", 1.0)
RISK_RATIO = Measure("risk ratio", "ratio", 1.0)
ODDS_RATIO = Measure("odds ratio", "ratio", 1.0)
RATE_RATIO = Measure("rate ratio", "ratio", 1.0)
OF_TWO_RISKS = {
    "risk_difference": RISK_DIFFERENCE,
    "risk_ratio": RISK_RATIO,
    "odds_ratio": ODDS_RATIO,
}


@dataclass(frozen=True)
class Estimate:
    """The numbers are on the measure's own scale, unrounded, and NaN where there is none."""

    term: str
    """What is estimated: a key in a result table, or a label for readers."""
    estimate: float
    lower: float = math.nan
    upper: float = math.nan
    std_error: float = math.nan
    statistic: float = math.nan
    df: float = math.nan
    p_value: float = math.nan
    log10_p_value: float = math.nan
    """For a p too small for a float."""
    measure: Measure = DIFFERENCE
    level: float = 0.95
    method: str = ""
    """What tells this estimate from others of the same term: `Crude`, `Adjusted`."""
    prior: str | None = None
    """The set of priors, if this is a posterior's mean and credible interval."""

    @classmethod
    def of(cls, row: Mapping[Any, Any], term: str = "", **given: Any) -> "Estimate":
        """From a row of a classical or posterior table. That of a test has no estimate."""
        numbers = {name: float(row[name]) for name in NUMBERS if row.get(name) is not None}
        # Where a method's own limits cover too little, readers get those that hold.
        if not math.isnan(row.get("widened_lower", math.nan)):
            numbers |= {end: float(row[f"widened_{end}"]) for end in ("lower", "upper")}
        return cls(term, **{"estimate": math.nan, "prior": row.get("prior"), **numbers, **given})

    @property
    def span(self) -> tuple[float, float, float]:
        return self.estimate, self.lower, self.upper

    @property
    def direction(self) -> int:
        """1 or −1 if the whole interval lies above or below no effect, and otherwise 0."""
        null = self.measure.null
        return 0 if null is None else int(self.lower > null) - int(self.upper < null)

    def times(self, step: float) -> "Estimate":
        """A slope over a positive step, in place of one unit."""
        scaled = {name: step * getattr(self, name) for name in NUMBERS[:4]}
        return replace(self, **scaled)

    def unlogged(self, measure: Measure, base: float = math.e) -> "Estimate":
        """From the scale of a model to that of a ratio or a geometric mean. Tests carry over."""
        logs = (math.log(base) * value for value in self.span)
        estimate, lower, upper = (math.inf if log > 700 else math.exp(log) for log in logs)
        return replace(
            self, estimate=estimate, lower=lower, upper=upper, std_error=math.nan, measure=measure
        )
