"""The settings of `linear_model`."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from twinfer.config.analysis import BayesianSettings, Use
from twinfer.config.base import Block, Name
from twinfer.config.formula import FormulaText, formula_uses
from twinfer.config.priors import LocationPrior, ScalePrior
from twinfer.errors import UserError, suggestion
from twinfer.formula.terms import parse_formula
from twinfer.names import fold


def _prior_form(value: Any) -> str:
    """The config's tags for a mapping and for plain values, which messages leave out of keys."""
    return "<range>" if isinstance(value, dict) else "<values>"


CoefficientPriors = Annotated[
    Annotated[LocationPrior, Tag("<values>")]
    | Annotated[dict[Name, LocationPrior], Tag("<range>")],
    Discriminator(_prior_form),
]


class Priors(Block):
    """One set of priors of a linear model."""

    intercept: LocationPrior | None = None
    """On the intercept as printed, with covariates at 0."""
    coefficients: CoefficientPriors | None = None
    """One prior for every other coefficient, or priors by name: `{age: "normal(0, 2)"}`."""
    sigma: ScalePrior | None = None
    """On the residual standard deviation."""


class Settings(BayesianSettings[Priors]):
    """Regression, ANOVA or ANCOVA of a numeric outcome."""

    rule: ClassVar[Literal["fit_model"]] = "fit_model"
    display_only: ClassVar[frozenset[str]] = frozenset({"title", "sums_of_squares"})

    formula: FormulaText
    """The model, as R writes it: `score ~ grade * gender + log(age)`."""
    focus: Name | None = None
    """The predictor that the answer and the main figure are about. The default is the first."""
    covariance: Literal["classical", "hc3"] = "classical"
    """`hc3` makes every interval and test robust to unequal variances."""
    sums_of_squares: Annotated[int, Field(ge=1, le=3)] = 2
    """The type of ANOVA that the report leads with. All three are saved."""

    @model_validator(mode="after")
    def _check_against_formula(self) -> Self:
        formula = parse_formula(self.formula)
        if self.focus and fold(self.focus) not in map(fold, formula.predictors):
            advice = suggestion(self.focus, formula.predictors) or "Remove `focus`."
            raise UserError(f'"{self.focus}" is not a predictor in the formula. {advice}', "focus")
        for name, priors in self.priors.items():
            if priors.intercept and not formula.intercept:
                raise UserError(
                    "The formula has no intercept. Remove this prior.", f"priors.{name}.intercept"
                )
        return self

    def focus_first(self, names: Sequence[str]) -> list[str]:
        wanted = fold(self.focus or "")
        return sorted(names, key=lambda name: (name != self.focus, fold(name) != wanted))

    def uses(self, columns: Sequence[str]) -> list[Use]:
        return formula_uses(self.formula)
