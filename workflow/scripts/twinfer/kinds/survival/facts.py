"""What `survival` records for its figures and wording."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Statuses:
    """The values of the status, by what each means."""

    event: list[str]
    censored: list[str]
    competing: list[str]


@dataclass(frozen=True)
class Grouping:
    column: str | None
    """That whose levels have a curve each."""
    horizon: float
    recurs: bool
    """Whether some were followed after an event, so that the curves are of the first."""
