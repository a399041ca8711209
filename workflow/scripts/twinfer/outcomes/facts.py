"""What an analysis of many outcomes records beside its tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Members:
    detailed: list[str]
    """The outcomes whose whole results are kept: all that could be analysed, or a panel's best."""
    panel: bool


@dataclass(frozen=True)
class Unsampled:
    reasons: dict[str, str]
    """By outcome, why it has no posterior."""
