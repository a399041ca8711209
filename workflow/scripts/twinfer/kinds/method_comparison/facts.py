"""What the classical step found, beyond its tables."""

from dataclasses import dataclass

# Beyond this many pairs, limits by resampling come from a few random subsets of them.
MOST_RESAMPLED = 2000
SUBSETS, SUBSET = 8, 500
# Several checks are made, and a clean comparison should seldom fail one.
ALPHA = 0.01


@dataclass(frozen=True)
class Scatter:
    method: str
    """The regression that leads."""
    scale: str
    """`difference` or `percent`: the one on which the spread is steadier."""
    spread_p: dict[str, float]
    """By scale, for a trend in the size of the residuals with concentration."""
    outliers: list[int]
    """The places of the pairs that lie far from the line."""
    linearity_p: float | None
    trend_p: float
    """For a trend in the differences, on `scale`, with concentration."""
    normal: bool
    span: tuple[float, float]
    """Of the reference's results."""

    @property
    def sampled(self) -> str:
        """The Deming regression that gets a posterior."""
        suited = "deming" if self.scale == "difference" else "weighted_deming"
        return suited if self.method == "passing_bablok" else self.method


@dataclass(frozen=True)
class Ratings:
    levels: list[str]
    counts: list[list[int]]
    """The reference in rows, and the candidate in columns."""
    ordered: bool
    positive: int | None
