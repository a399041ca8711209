"""What a study of diagnostic accuracy can be asked."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from twinfer.config.analysis import BayesianSettings, Use
from twinfer.config.base import Block, Name, OneOrMore, Share
from twinfer.config.priors import WeightPrior
from twinfer.errors import UserError, suggestion
from twinfer.names import fold

Direction = Literal["higher", "lower"]
Cutoff = float | Literal["youden"]


class Priors(Block):
    """Priors of a test's accuracy."""

    rate: WeightPrior | None = None
    """Sensitivity, specificity and prevalence. The default is `dirichlet(0.5)`."""


class Settings(BayesianSettings[Priors]):
    """Judge tests against a reference standard. A value at the cut-off is positive."""

    truth: Name
    """The column of the reference standard, with two values."""
    event: Name | None = None
    """Its value for those with the condition, if that is not 1, yes, positive or the like."""
    tests: Annotated[OneOrMore[Name], Field(max_length=20)]
    """Columns of numbers, of declared grades, or of positive and negative results."""
    positive: Direction | dict[Name, Direction] = "higher"
    """Which values point to the condition: one answer, or a block with one for each test."""
    cutoff: Cutoff | dict[Name, Cutoff] = "youden"
    """A value in the test's unit, or a block with one for each test. `youden` chooses it from the
    data."""
    prevalence: Share | None = None
    """The share with the condition, for the predictive values. The default is the sample's."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        tests = (Use("tests", name) for name in self.tests)
        return [Use("truth", self.truth, "factor"), *tests]

    def of(self, key: Literal["positive", "cutoff"], test: str) -> Any:
        if not isinstance(given := getattr(self, key), dict):
            return given
        default = type(self).model_fields[key].default
        return next((own for name, own in given.items() if fold(name) == fold(test)), default)

    @model_validator(mode="after")
    def _check_tests(self) -> Self:
        for key in ("positive", "cutoff"):
            for name in given if isinstance(given := getattr(self, key), dict) else ():
                if fold(name) not in map(fold, self.tests):
                    message = f'"{name}" is not among the `tests`. {suggestion(name, self.tests)}'
                    raise UserError(message, key)
        return self
