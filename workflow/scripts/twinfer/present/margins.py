"""Non-inferiority and equivalence, in words."""

import math
from dataclasses import dataclass, replace

from twinfer import formatting as fmt
from twinfer.config.margins import Claim
from twinfer.estimates import Estimate, Measure
from twinfer.present.sentences import in_unit, interval_name, p_of, quote


@dataclass(frozen=True)
class Verdict:
    """On one claim about a group against its reference."""

    claim: Claim
    saved: Estimate
    """The claim's test as readers see it, so a ratio for a ratio, with the analysis's `level`."""
    group: str
    reference: str

    @property
    def is_equivalence(self) -> bool:
        return self.claim.test == "equivalence"

    @property
    def test(self) -> Estimate:
        """With the level that its limits really have."""
        level = self.saved.level
        return replace(self.saved, level=2 * level - 1 if self.is_equivalence else level)

    @property
    def alpha(self) -> float:
        return (1 - self.test.level) / 2

    @property
    def shown(self) -> bool:
        return self.test.p_value < self.alpha

    @property
    def bounds(self) -> str:
        """`−2 ms`, `0.8 to 1.25`."""
        return bounds_text(self.claim, self.test.measure)

    def cleared_by(self, found: Estimate) -> bool:
        """Whether an interval lies wholly within the claim's bounds."""
        reported = math.exp if found.measure.scale == "ratio" else float
        return reported(self.claim.low) < found.lower and found.upper < reported(self.claim.high)

    def answer(self) -> str:
        was = "was shown" if self.shown else "was not shown"
        if self.is_equivalence:
            return (
                f"Equivalence of {self.group} and {self.reference} within {self.bounds} {was} "
                f"({p_of(self.test)})."
            )
        return (
            f"Non-inferiority of {self.group} at a margin of {self.bounds} {was} "
            f"(one-sided {p_of(self.test)})."
        )

    def explanation(self) -> str:
        """Only equivalence has an interval of its own to quote."""
        name, test = self.test.measure.name, in_unit(self.test)
        if self.is_equivalence:
            lies = "lies" if self.shown else "does not lie"
            found = f"The {name} was {quote(test, p=False)}"
            return f"{found}, and this interval {lies} wholly within {self.bounds}."
        interval = f"The {interval_name(test)} of the {name}"
        side = "above" if math.isfinite(self.claim.low) else "below"
        if self.shown:
            return f"{interval} lies wholly {side} the margin of {self.bounds}."
        if test.lower <= finite_bounds(self.claim, self.test.measure)[0] <= test.upper:
            return f"{interval} includes the margin, so the data allow both verdicts."
        return f"{interval} lies wholly beyond the margin, so {self.group} is inferior."

    def method(self) -> str:
        name, alpha = self.test.measure.name, f"{self.alpha:.4g}"
        if self.is_equivalence:
            return (
                f"Equivalence was defined as the {name} lying within {self.bounds}, and tested by "
                f"two one-sided tests, each at the {alpha} level."
            )
        better = "higher" if math.isfinite(self.claim.low) else "lower"
        return (
            f"With {better} values better, the non-inferiority margin for the {name} was "
            f"{self.bounds}, tested one-sided at the {alpha} level."
        )


def finite_bounds(claim: Claim, measure: Measure) -> list[float]:
    """The finite bounds, in the unit that readers see."""
    bounds = [bound for bound in (claim.low, claim.high) if math.isfinite(bound)]
    if measure.scale == "ratio":
        return [math.exp(bound) for bound in bounds]
    return [in_unit(Estimate("", bound, measure=measure)).estimate for bound in bounds]


def bounds_text(claim: Claim, measure: Measure) -> str:
    digits = 4 if measure.scale == "ratio" else 12
    span = " to ".join(
        fmt.exact(float(f"{end:.{digits}g}")) for end in finite_bounds(claim, measure)
    )
    return fmt.with_unit(span, in_unit(Estimate("", 0, measure=measure)).measure.unit)
