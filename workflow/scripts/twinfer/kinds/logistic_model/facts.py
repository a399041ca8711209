"""What a logistic model records beside its tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    level: str


@dataclass(frozen=True)
class Predicted:
    """The predictors that the table `predictions` varies, and the values of the others."""

    along: str
    by: str | None
    held: dict[str, str | float]
