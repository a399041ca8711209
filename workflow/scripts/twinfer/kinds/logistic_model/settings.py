"""The settings of `logistic_model`."""

from typing import Literal

from twinfer.config.base import Name
from twinfer.config.margins import Claim
from twinfer.config.mixed import MixedPriors, MixedSettings


class Settings(MixedSettings[MixedPriors]):
    """Model the odds of an event, and give each predictor's odds ratio."""

    outcome_role = "factor"

    event: Name | None = None
    """The outcome's value whose odds are modelled. Not needed for 0/1, no/yes or false/true."""
    measure: Literal["odds_ratio", "risk_ratio", "risk_difference"] = "odds_ratio"
    """What the answer leads with, and what a margin is on. Risks are standardised."""

    @property
    def on_ratio_scale(self) -> bool:
        return self.measure != "risk_difference"

    @property
    def model_claims(self) -> list[Claim]:
        return self.claims if self.measure == "odds_ratio" else []

    @property
    def asks_about_focus(self) -> bool:
        return super().asks_about_focus or self.measure != "odds_ratio"
