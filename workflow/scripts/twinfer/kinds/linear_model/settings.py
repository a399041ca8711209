"""The settings of `linear_model`."""

import math
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from twinfer.config.analysis import AnalysisSettings
from twinfer.config.margins import Claim
from twinfer.config.model import ModelSettings, NormalModelPriors
from twinfer.formula.terms import parse_formula

LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}


class Settings(ModelSettings[NormalModelPriors]):
    """Regression, ANOVA or ANCOVA of a numeric outcome."""

    display_only: ClassVar[frozenset[str]] = AnalysisSettings.display_only | {"sums_of_squares"}

    covariance: Literal["classical", "hc3"] = "classical"
    """`hc3` makes every interval and test robust to unequal variances."""
    sums_of_squares: Annotated[int, Field(ge=1, le=3)] = 2
    """The type of ANOVA that the report leads with. All three are saved."""

    @property
    def on_ratio_scale(self) -> bool:
        return parse_formula(self.formula).response.transform in LOG_BASES

    @property
    def model_claims(self) -> list[Claim]:
        unit = math.log(LOG_BASES.get(parse_formula(self.formula).response.transform or "", math.e))
        return [Claim(test, low / unit, high / unit) for test, low, high in self.claims]
