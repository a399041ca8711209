"""The settings of models that allow for several rows from one subject."""

from typing import ClassVar, Generic, Self, TypeVar

from pydantic import model_validator

from twinfer.config.base import Block, Name
from twinfer.config.formula import MixedFormulaText
from twinfer.config.model import ModelPriors, ModelSettings, NormalModelPriors
from twinfer.config.priors import ScalePrior
from twinfer.errors import UserError
from twinfer.formula.terms import Random


class Repeated(Block):
    """Which visit and subject each row is from."""

    visit: Name
    """The column of planned visits. The formula takes it as a factor."""
    subject: Name
    """The column that says whose row it is."""


class MixedPriors(ModelPriors):
    """One set of priors, on the model's own scale and on the terms as printed."""

    sd: ScalePrior | None = None
    """On the standard deviation of each random effect."""


class NormalMixedPriors(MixedPriors, NormalModelPriors):
    """One set of priors of a linear model."""


Priors = TypeVar("Priors", bound=MixedPriors)


class MixedSettings(ModelSettings[Priors], Generic[Priors]):
    """Settings of a regression model that takes random terms."""

    random_slopes: ClassVar[bool] = False

    formula: MixedFormulaText
    """The model, as R writes it: `outcome ~ arm * sex + log(age)`, with any random terms, such
    as `+ (1 | id)`."""

    @property
    def random(self) -> tuple[Random, ...]:
        return self.parsed.random

    @model_validator(mode="after")
    def _check_random(self) -> Self:
        random = self.random
        if not self.random_slopes and (random[1:] or any(own.terms for own in random)):
            raise UserError(
                f"This kind takes one random intercept, such as (1 | {random[0].name}), and no "
                "other random term. Remove the rest, or use `cluster` on the largest groups.",
                "formula",
            )
        for name, priors in self.priors.items():
            key = f"priors.{name}.sd"
            if priors.sd and not random:
                raise UserError("The formula has no random term. Remove this prior.", key)
            if priors.sd and not priors.sd.proper:
                raise UserError('Give a proper prior, such as "half_normal(10)".', key)
        return self
