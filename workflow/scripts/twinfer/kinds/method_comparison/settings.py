"""What a comparison of methods can be asked."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from twinfer.config.amounts import Amount
from twinfer.config.analysis import BayesianSettings, Use
from twinfer.config.base import Block, Name, OneOrMore
from twinfer.config.priors import LocationPrior, WeightPrior
from twinfer.config.resampling import Resamples

Method = Literal["passing_bablok", "deming", "weighted_deming"]


class Priors(Block):
    """Priors of Deming's regression, or of a table of ratings."""

    intercept: LocationPrior | None = None
    """The candidate's result where the reference's is 0."""
    slope: LocationPrior | None = None
    """The candidate's rise for each unit of the reference."""
    rate: WeightPrior | None = None
    """The shares of the pairs of ratings. The default spreads 2 observations over the table."""


class Settings(BayesianSettings[Priors]):
    """Compare a candidate method with a reference. Differences are candidate minus reference."""

    reference: Name
    """The column of the established method's results, or of the first rating."""
    candidate: Name
    """The column of the new method's results for the same samples, or of the second rating."""
    decision_levels: OneOrMore[float] | None = None
    """The reference's values at which to give the bias. The default is its quartiles, rounded."""
    allowable: OneOrMore[Amount] | None = None
    """The largest acceptable bias, as `0.3` or `5%`. Of `[0.3, 5%]`, the greater applies."""
    error_ratio: Annotated[float, Field(ge=1e-6, le=1e6)] = 1
    """For Deming's regression: the variance of the reference's error over the candidate's."""
    method: Method | None = None
    """The regression that leads. The default is the one that suits how the spread grows."""
    resamples: Resamples = 2000
    """How many resamples the limits of the bias use."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        return [Use("reference", self.reference), Use("candidate", self.candidate)]

    def allowed(self, level: float) -> float:
        """The largest acceptable bias at this concentration."""
        return max(size.at(level) for size in self.allowable or ())
