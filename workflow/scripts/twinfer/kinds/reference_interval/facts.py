"""What the report needs to know of the reference values, beyond the tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recording:
    step: float
    """The unit to which the values were rounded."""
    never_negative: bool
    pooled: bool
    """Whether there were so many different values that they were resampled in pools."""


@dataclass(frozen=True)
class Mixing:
    by_group: dict[str, bool | None]
    """Whether values said to be healthy look mixed with ill ones. None if it cannot be told."""
