"""What a reference interval can be asked."""

import math
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from twinfer.config.analysis import Use
from twinfer.config.base import Block, Confidence, Name, OneOrMore
from twinfer.config.outcomes import OutcomesSettings
from twinfer.config.resampling import Resamples
from twinfer.errors import UserError

Method = Literal["nonparametric", "parametric", "box_cox", "robust"]
METHODS: tuple[Method, ...] = ("nonparametric", "parametric", "box_cox", "robust")
EVERYONE = "all"
# The report bases no interval, verification or merging of groups on fewer values.
SMALLEST_SAMPLE = 20
# More would tie a fitted tail to the middle of the distribution, and fewer widen its interval.
TAIL_VALUES = 5


class Existing(Block):
    """A reference interval from elsewhere, such as a manufacturer's."""

    lower: float | None = None
    """Its lower limit. A value equal to a limit is inside."""
    upper: float | None = None
    """Its upper limit."""
    second_set: bool = False
    """`true` if these are the 20 further people that a first set called for."""

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.lower is None and self.upper is None:
            raise UserError("Give `lower`, `upper` or both.")
        if self.lower is not None and self.upper is not None and self.lower >= self.upper:
            raise UserError(f"lower ({self.lower:g}) must be below upper ({self.upper:g}).")
        return self


class Settings(OutcomesSettings):
    """The limits within which most healthy people's results lie."""

    rule: ClassVar[Literal["resample"]] = "resample"
    follows_study_confidence: ClassVar[bool] = False

    outcome: Name
    """The column of results, one for each person. It may hold cells such as `<5`."""
    partition_by: OneOrMore[Name] | None = None
    """A column, such as sex, whose levels may need limits of their own, or a list to cross."""
    population: Literal["healthy", "routine"] = "healthy"
    """`routine` if healthy and ill people are mixed, as in a laboratory's own records."""
    coverage: Annotated[float, Field(ge=0.6, le=0.999)] = 0.95
    """The share of the population inside the interval."""
    limits: Literal["both", "lower", "upper"] = "both"
    """`upper` or `lower` gives one limit, with all the rest of the population beyond it."""
    confidence: Confidence = 0.90
    """The level of the interval around each limit, whatever the study's."""
    outliers: Literal["flag", "remove"] = "flag"
    """`remove` leaves flagged values out, and repeats that inside each resample."""
    verify: Existing | None = None
    """An existing interval to test against these values, as `{lower: 9.1, upper: 10.3}`."""
    methods: OneOrMore[Method] = list(METHODS)
    """The methods to compute. The report leads with the one that suits the sample best."""
    resamples: Resamples = 10_000
    """How many resamples the bootstrap intervals use."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        partition = [Use("partition_by", name, "factor") for name in self.partition_by or ()]
        return [Use("outcome", self.outcome, "censored_number"), *partition]

    @property
    def routine(self) -> bool:
        return self.population == "routine"

    @property
    def takes_first_rows(self) -> bool:
        return self.routine

    @property
    def tail(self) -> float:
        """The share of the population beyond each limit."""
        return round((1 - self.coverage) / (2 if self.limits == "both" else 1), 12)

    @property
    def shares(self) -> dict[str, float]:
        """The share of the population below each limit."""
        both = {"lower": self.tail, "upper": 1 - self.tail}
        return {name: share for name, share in both.items() if self.limits in ("both", name)}

    @property
    def existing(self) -> list[float | None]:
        """The lower and the upper limit to verify."""
        return [self.verify.lower, self.verify.upper] if self.verify else []

    @property
    def fewest_for_limit(self) -> int:
        """Below this size, rank p(n + 1) is under 1."""
        return math.ceil(1 / self.tail - 1 - 1e-8)

    @property
    def fewest_for_tail(self) -> int:
        """Half a value is then expected beyond the limit, so that a tail is not carried far."""
        return max(SMALLEST_SAMPLE, math.ceil(0.5 / self.tail - 1e-8))

    @model_validator(mode="after")
    def _check_routine(self) -> Self:
        given = self.verify
        for key in ("outliers", "methods", "resamples") if self.routine else ():
            if getattr(self, key) != type(self).model_fields[key].default:
                message = "`population: routine` has a method of its own. Remove this setting."
                raise UserError(message, key)
        if self.routine and given:
            if given.second_set:
                message = "Routine results are not verified in sets of 20. Remove `second_set`."
                raise UserError(message, "verify")
            if self.limits != "both" and getattr(given, self.limits) is None:
                message = f"Give the existing `{self.limits}` limit, or change `limits`."
                raise UserError(message, "verify")
        return self
