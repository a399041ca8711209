"""What a description records for its wording, beside its tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Levels:
    groups: list[str]
    """As the data spell them."""
    events: dict[str, str]
    """For each column of no and yes, 0 and 1 or the like, the level that means yes."""
