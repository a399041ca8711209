"""What a linear model's diagnostics found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unreplicated:
    """Rows of leverage 1, which the model fits whatever their value."""

    count: int
    lines: list[int]


@dataclass(frozen=True)
class Residuals:
    """Each is NaN where it could not be found."""

    skewness: float
    kurtosis: float
    shapiro_p: float
    curvature_share: float
    curvature_p: float
    spread_p: float
    robust_ratio: float
