"""What a comparison of two groups can be asked."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from twinfer.config.analysis import BayesianSettings, Use
from twinfer.config.base import Block, Name
from twinfer.config.margins import MarginSettings
from twinfer.config.priors import LocationPrior, ScalePrior
from twinfer.errors import UserError
from twinfer.names import fold


class Priors(Block):
    """Priors of a comparison. With `scale: log` they are on the logarithms."""

    mean: LocationPrior | None = None
    """Each group's mean, or for pairs the mean difference."""
    sd: ScalePrior | None = None
    """Each group's SD, or for pairs the SD of the differences."""


class Settings(MarginSettings, BayesianSettings[Priors]):
    """Compare a quantity between two groups. Differences are other minus reference."""

    outcome: Name
    """The column of numbers to compare."""
    group: Name
    """The column that says which group a row is in."""
    levels: Annotated[list[Name], Field(min_length=2, max_length=2)] | None = None
    """The two groups, as `[reference, other]`."""
    pair_by: Name | None = None
    """A column, such as a patient's number, that pairs one row of each group."""
    scale: Literal["linear", "log"] = "linear"
    """`log` compares geometric means, and estimates and margins become ratios."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        levels = tuple(self.levels) if self.levels else None
        pairing = [Use("pair_by", self.pair_by, "factor")] if self.pair_by else []
        return [
            Use("outcome", self.outcome, "number"),
            Use("group", self.group, "factor", levels),
            *pairing,
        ]

    @property
    def on_ratio_scale(self) -> bool:
        return self.scale == "log"

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        named: dict[str, str] = {}
        for use in self.uses([]):
            if (first := named.setdefault(fold(use.column), use.key)) != use.key:
                raise UserError(f'"{use.column}" is already the {first}. Name another.', use.key)
        if self.levels and self.levels[0] == self.levels[1]:
            raise UserError("Both levels are the same. Name two different groups.", "levels")
        return self
