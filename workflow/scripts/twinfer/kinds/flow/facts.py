"""What a flow records for its diagram and wording."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    trunk: int
    """How many boxes come before the diagram divides."""
    in_several: int
    """How many people have rows in more than one group."""
