"""What any model can be asked about the levels of its factors, and about its focus."""

from typing import Literal

from twinfer.config.base import Name, OneOrMore
from twinfer.config.margins import Claim, MarginSettings


class ComparisonSettings(MarginSettings):
    """A margin is on the contrasts of the focus, or else of the first predictor."""

    contrasts: Literal["pairwise", "control"] = "pairwise"
    """All pairs of a factor's levels (Tukey), or each against its reference (Dunnett)."""
    subgroups: OneOrMore[Name] | None = None
    """Columns within whose levels the focus's effect is estimated, with a test of interaction."""
    trend: OneOrMore[Name] | None = None
    """Factors of the formula to test for a linear trend over their levels, in order."""

    @property
    def on_ratio_scale(self) -> bool:
        return True

    @property
    def model_claims(self) -> list[Claim]:
        """The claims, with their bounds on the scale of the contrasts."""
        return self.claims

    @property
    def asks_about_focus(self) -> bool:
        """Whether a setting shows that the question is about one predictor."""
        return bool(self.claims or self.subgroups)
