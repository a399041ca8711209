"""The settings of `logistic_model`."""

from twinfer.config.base import Name
from twinfer.config.model import ModelPriors, ModelSettings


class Settings(ModelSettings[ModelPriors]):
    """Model the odds of an event, and give each predictor's odds ratio."""

    outcome_role = "factor"

    event: Name | None = None
    """The outcome's value whose odds are modelled. Not needed for 0/1, no/yes or false/true."""
