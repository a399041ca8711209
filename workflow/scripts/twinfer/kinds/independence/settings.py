"""Settings of `independence`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from twinfer.config.analysis import BayesianSettings, Use, listed_or_rest
from twinfer.config.base import Block, Name, OneOrMore
from twinfer.config.outcomes import OutcomesSettings
from twinfer.config.priors import WeightPrior

# With an expected count under this, Fisher's test stands in for Pearson's.
SPARSE_BELOW = 5


class Priors(Block):
    """One set of priors."""

    rate: WeightPrior | None = None
    """On the outcome's rates at each level of a feature. The default is `dirichlet(0.5)`."""


class Settings(OutcomesSettings, BayesianSettings[Priors]):
    """Which features are associated with a categorical outcome, and how strongly."""

    outcome: Name
    """The column of categories to explain."""
    features: OneOrMore[Name] | None = None
    """The columns to test against it. The default is all the others."""
    adjust_for: OneOrMore[Name] | None = None
    """Columns whose combinations of values form strata, within which each feature is tested too."""
    event: Name | None = None
    """Of an outcome's two levels, the one that rates count. The default is the second."""
    bins: Annotated[int, Field(ge=2, le=20)] = 4
    """How many groups of equal size a numeric feature is cut into."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        strata = [Use("adjust_for", name, "factor") for name in self.adjust_for or []]
        needed = [Use("outcome", self.outcome, "factor"), *strata]
        features = listed_or_rest("features", self.features, columns, needed)
        return needed + [replace(use, role="feature") for use in features]
