"""What later steps need to know of a mixture, beyond its tables."""

from dataclasses import dataclass

# A row belongs to a component for sure if its probability is at least this.
SURE = 0.9


@dataclass(frozen=True)
class Values:
    """The sample, on the scale analysed."""

    origin: float
    unit: float
    median: tuple[float, float, float]
    """With its bounds, which are NaN in a very small sample."""
    quartiles: tuple[float, float]
    suits_logs: bool
    """Positive, skewed to the right, and not yet logarithms."""
    many_ties: bool
    piles: list[tuple[float, int]]
    """The value and count of each point mass that was left out."""
    spikes: list[tuple[float, int]]
    """The same for very common values that were kept."""


@dataclass(frozen=True)
class Assignment:
    rows: list[int]
    """For how many rows each component is the likeliest."""
    sure: int
    nearly_empty: float
    """The share of draws in which a component is due under one row."""


@dataclass(frozen=True)
class Emptiness:
    chances: dict[str, float]
    """By set of priors, that of an empty component, where it is too small for the chains."""
