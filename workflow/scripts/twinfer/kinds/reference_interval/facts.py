"""What the report needs to know of the reference values, beyond the tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recording:
    step: float
    """The unit to which the values were rounded."""
    never_negative: bool
    pooled: bool
    """Whether there were so many different values that they were resampled in pools."""
