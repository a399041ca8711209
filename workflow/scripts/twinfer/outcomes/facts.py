"""What an analysis of many outcomes records beside its tables."""

from dataclasses import dataclass

from twinfer.results import Losses


@dataclass(frozen=True)
class Members:
    detailed: list[str]
    """The outcomes whose whole results are kept: all that could be analysed, or a panel's best."""
    panel: bool
    lost: int
    """The rows that every outcome loses, for want of a value in another column."""
    losses: Losses


@dataclass(frozen=True)
class Unsampled:
    reasons: dict[str, str]
    """By outcome, why it has no posterior."""
