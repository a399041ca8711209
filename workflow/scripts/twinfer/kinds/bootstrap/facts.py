"""What the report needs to know of a bootstrap, beyond its tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Resampling:
    units: int
    fewest_units: int
    """In either group."""
    groups_are_strata: bool
    approximated: bool
    failed: int
    """Resamples in which the statistic did not exist."""
    isolated_lines: list[int]
    """The first line of each row or cluster that stands far apart from the rest."""
    looks_normal: bool | None
    """Judged only under the parametric scheme."""
