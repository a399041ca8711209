"""What the classical step found, beyond its tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """When a test is positive."""

    binary: bool
    chosen: bool
    """Its cut-off came from the data."""
    level: str = ""
    """For a factor, the level at the cut-off."""


@dataclass(frozen=True)
class Design:
    event: str
    cases: int
    controls: int
    rules: dict[str, Rule]
    resamples: int
