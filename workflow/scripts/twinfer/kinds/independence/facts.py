"""What a screen records for its wording, beside its tables."""

from dataclasses import dataclass

SIMULATIONS = 100_000
"""How many tables Fisher's test draws, where it cannot list them."""


@dataclass(frozen=True)
class Layout:
    outcomes: list[str]
    event: str | None
    """Of two outcomes, the one that rates count."""
    evident_event: str | None
    """An outcome such as `yes`, which says that the column's subject is present."""
    strata: int
    cuts: dict[str, list[str]]
    unreadable: list[str]
