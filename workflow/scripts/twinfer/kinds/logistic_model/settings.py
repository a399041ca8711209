"""What a logistic model can be asked."""

from collections.abc import Sequence
from typing import Self

from pydantic import model_validator

from twinfer.config.analysis import BayesianSettings, Use
from twinfer.config.base import Block, Name
from twinfer.config.formula import FormulaText, formula_uses
from twinfer.config.priors import LocationPrior
from twinfer.formula.binary_outcome import outcome_column
from twinfer.formula.terms import parse_formula


class Priors(Block):
    """Priors of a logistic model, in log odds, on the terms as printed."""

    intercept: LocationPrior | None = None
    """The log odds where every number is 0 and every factor is at its reference."""
    coefficients: LocationPrior | None = None
    """Each of the other coefficients."""


class Settings(BayesianSettings[Priors]):
    """Model the odds of an event, and give each term's odds ratio."""

    rule = "fit_model"

    formula: FormulaText
    """The outcome, which has two values, and its predictors, as in `died ~ age + stage`."""
    event: Name | None = None
    """The outcome's value whose odds are modelled. Not needed for 0/1, no/yes or false/true."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        return formula_uses(self.formula, "factor")

    @model_validator(mode="after")
    def _check_outcome(self) -> Self:
        outcome_column(parse_formula(self.formula))
        return self
