"""What a comparison records for its wording, beside its tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Exactness:
    ranks: bool
    permutation: bool = False
    arrangements: int = 0
    """How many the permutation test used, if it was run."""


@dataclass(frozen=True)
class Shape:
    skewness: float
    """That of the estimate's sampling distribution."""
    all_positive: bool
    quartiles_meet: bool
    far_out: int
    far_out_lines: list[int]
    """The first few."""
    more_lines: bool
    pull: float
    """How many standard errors the estimate would move without the far-out values."""


@dataclass(frozen=True)
class Events:
    """Only a comparison of risks has this."""

    event: str
    cells: list[list[int]]
    """As `counts.cross` gives them."""
    test: str
    """The one whose p leads."""
