"""The settings of `linear_model`."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from twinfer.config.analysis import AnalysisSettings
from twinfer.config.model import ModelSettings, NormalModelPriors


class Settings(ModelSettings[NormalModelPriors]):
    """Regression, ANOVA or ANCOVA of a numeric outcome."""

    display_only: ClassVar[frozenset[str]] = AnalysisSettings.display_only | {"sums_of_squares"}

    covariance: Literal["classical", "hc3"] = "classical"
    """`hc3` makes every interval and test robust to unequal variances."""
    sums_of_squares: Annotated[int, Field(ge=1, le=3)] = 2
    """The type of ANOVA that the report leads with. All three are saved."""
