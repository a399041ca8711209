"""What an analysis of stability records for its wording, beside its tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rivals:
    """Correlated terms that matter together, and stand in for each other."""

    terms: list[str]
    correlation: float
    p_value: float
    """Of their joint test."""
    any_selected: float
    """The share of bootstrap resamples that select at least one."""


@dataclass(frozen=True)
class OnData:
    """What the procedure did on the data themselves."""

    event: str | None
    model: str
    frequency: float
    """How often the bootstrap selects that model."""
    rivals: list[Rivals]
    outliers: int
    outlier_lines: list[int]
