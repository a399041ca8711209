"""The settings of `count_model`."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import model_validator

from twinfer.config.analysis import Use
from twinfer.config.base import Name
from twinfer.config.mixed import MixedPriors, MixedSettings
from twinfer.config.priors import ScalePrior
from twinfer.errors import UserError


class Priors(MixedPriors):
    """One set of priors of a count model, on the log of the rate."""

    dispersion: ScalePrior | None = None
    """On α, where a negative binomial count has the variance μ + αμ²."""


class Settings(MixedSettings[Priors]):
    """Model counts of events, and give each predictor's rate ratio."""

    family: Literal["negative_binomial", "poisson"] = "negative_binomial"
    """`poisson` assumes that a count's variance is its mean, which real counts seldom obey."""
    exposure: Name | None = None
    """A column of the time at risk, or of whatever else the counts are in proportion to."""

    @model_validator(mode="after")
    def _check_dispersion(self) -> Self:
        for name, priors in self.priors.items():
            key = f"priors.{name}.dispersion"
            if priors.dispersion and self.family == "poisson":
                raise UserError("A Poisson model has no dispersion. Remove this prior.", key)
            if priors.dispersion and not priors.dispersion.proper:
                raise UserError('Give a proper prior, such as "half_normal(2)".', key)
        return self

    def uses(self, columns: Sequence[str]) -> list[Use]:
        exposure = [Use("exposure", self.exposure, "number")] if self.exposure else []
        return super().uses(columns) + exposure
