"""What a comparison of two groups can be asked."""

from collections.abc import Sequence
from typing import Literal

from twinfer.config.analysis import BayesianSettings, Use
from twinfer.config.base import Block, Name, TwoLevels
from twinfer.config.margins import MarginSettings
from twinfer.config.outcomes import OutcomesSettings
from twinfer.config.priors import LocationPrior, ScalePrior, WeightPrior


class Priors(Block):
    """Priors of a comparison. With `scale: log` they are on the logarithms."""

    mean: LocationPrior | None = None
    """Each group's mean, or for pairs the mean difference."""
    sd: ScalePrior | None = None
    """Each group's SD, or for pairs the SD of the differences."""
    rate: WeightPrior | None = None
    """Each group's risk of an event. The default is `dirichlet(0.5)`."""


class Settings(OutcomesSettings, MarginSettings, BayesianSettings[Priors]):
    """Compare a quantity or a risk between two groups. Differences are other minus reference."""

    outcome: Name
    """The column to compare: numbers, or a factor of two levels."""
    group: Name
    """The column that says which group a row is in."""
    levels: TwoLevels | None = None
    """The two groups, as `[reference, other]`."""
    pair_by: Name | None = None
    """A column, such as a patient's number, that pairs one row of each group."""
    scale: Literal["linear", "log"] = "linear"
    """`log` compares geometric means, and estimates and margins become ratios."""
    event: Name | None = None
    """The outcome's level to count. It makes a column of numbers, such as 0 and 1, a factor."""
    measure: Literal["risk_difference", "risk_ratio", "odds_ratio"] | None = None
    """For two levels: what leads, and what a margin is on. The default is `risk_difference`."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        levels = tuple(self.levels) if self.levels else None
        pairing = [Use("pair_by", self.pair_by, "factor")] if self.pair_by else []
        return [
            Use("outcome", self.outcome, "factor" if self.event else "as_read"),
            Use("group", self.group, "factor", levels),
            *pairing,
        ]

    @property
    def on_ratio_scale(self) -> bool:
        return self.scale == "log" or self.measure in ("risk_ratio", "odds_ratio")
