"""What a study of dose and response can be asked."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from twinfer.config.analysis import BayesianSettings, Use
from twinfer.config.base import Block, Name
from twinfer.config.outcomes import OutcomesSettings
from twinfer.config.priors import LocationPrior, ScalePrior
from twinfer.errors import UserError

TERMS = ("bottom", "top", "ec50", "slope")
ALPHA = 0.01
"""The level of the checks."""


class Priors(Block):
    """Priors of each group's curve."""

    bottom: LocationPrior | None = None
    """The lower plateau."""
    top: LocationPrior | None = None
    """The upper plateau."""
    log10_ec50: LocationPrior | None = None
    """The base-10 logarithm of the EC50."""
    slope: ScalePrior | None = None
    """The slope's size, whichever its sign."""


class Fixed(Block):
    """Parameters that are known, and so not fitted."""

    bottom: float | None = None
    """The lower plateau."""
    top: float | None = None
    """The upper plateau."""
    slope: float | None = None
    """Hill's slope, negative for a falling curve."""

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        if self.slope == 0:
            raise UserError("A slope of 0 is a flat line. Give another, such as 1 or -1.", "slope")
        if self.bottom is not None and self.top is not None and self.bottom >= self.top:
            raise UserError(
                "`top` is the higher plateau, even if the curve falls. Swap them.", "top"
            )
        return self


class Settings(OutcomesSettings, BayesianSettings[Priors]):
    """Fit a log-logistic curve for each group, and compare their EC50s."""

    dose: Name
    """The column of doses or concentrations, not of their logarithms. It may hold 0."""
    outcome: Name
    """The column of responses."""
    group: Name | None = None
    """A column whose levels each get a curve. The first is the reference for ratios."""
    fixed: Fixed = Field(default_factory=Fixed)
    """Known parameters, as `{bottom: 0, top: 100}`."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        group = [Use("group", self.group, "factor")] if self.group else []
        return [Use("dose", self.dose, "number"), Use("outcome", self.outcome, "number"), *group]

    @property
    def free(self) -> list[int]:
        """The places in `TERMS` of the parameters to fit."""
        return [at for at, term in enumerate(TERMS) if getattr(self.fixed, term, None) is None]
