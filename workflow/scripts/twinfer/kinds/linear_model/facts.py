"""What a linear model's diagnostics found."""

from dataclasses import dataclass

CLEAR_P = 0.01
_MATERIAL_SE_CHANGE = 0.2


@dataclass(frozen=True)
class Shape:
    """Of the residuals. Each is NaN where it could not be found."""

    skewness: float
    kurtosis: float
    shapiro_p: float


@dataclass(frozen=True)
class Residuals(Shape):
    curvature_share: float
    curvature_p: float
    spread_p: float
    robust_ratio: float
    alone: int
    """How many rows have leverage 1, so that the model fits them whatever their value."""
    alone_lines: list[int]

    @property
    def unequal(self) -> bool:
        """Whether the variance differs clearly, and by enough to move a standard error."""
        return self.spread_p < CLEAR_P and abs(self.robust_ratio - 1) >= _MATERIAL_SE_CHANGE


@dataclass(frozen=True)
class MixedResiduals(Shape):
    spread_ratio: float
    spread_p: float
    line: int
    largest: float
    largest_p: float
    widening: float


@dataclass(frozen=True)
class Course:
    """The columns of the table `course`, and those that make a subject."""

    along: str
    by: str
    subject: list[str]
