"""The settings of `ordinal_model`."""

from typing import Self

from pydantic import model_validator

from twinfer.config.model import ModelPriors, ModelSettings
from twinfer.errors import UserError


class Settings(ModelSettings[ModelPriors]):
    """Model an ordered outcome, and give each predictor's odds ratio of a higher level."""

    outcome_role = "factor"

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if not self.parsed.terms:
            raise UserError(
                "Add a predictor. For the shares alone, use `kind: describe`.", "formula"
            )
        if not self.parsed.intercept:
            raise UserError("The thresholds stand for the intercept, so keep it.", "formula")
        return self
