"""The settings that every regression model shares."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import Discriminator, Tag, model_validator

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


class ModelPriors(Block):
    """One set of priors, on the model's own scale and on the terms as printed."""

    intercept: LocationPrior | None = None
    """On the intercept, with covariates at 0, or on each threshold of an ordered outcome."""
    coefficients: CoefficientPriors | None = None
    """One prior for every other coefficient, or priors by name: `{age: "normal(0, 2)"}`."""


class NormalModelPriors(ModelPriors):
    """One set of priors of a linear model."""

    sigma: ScalePrior | None = None
    """On the residual standard deviation."""


Priors = TypeVar("Priors", bound=ModelPriors)


class ModelSettings(BayesianSettings[Priors], Generic[Priors]):
    """Settings of a regression model."""

    rule: ClassVar[Literal["fit_model"]] = "fit_model"
    outcome_role: ClassVar[Literal["as_read", "factor"]] = "as_read"

    formula: FormulaText
    """The model, as R writes it: `outcome ~ arm * sex + log(age)`."""
    focus: Name | None = None
    """The predictor that the answer and the main figure are about. Without it they cover all."""

    @model_validator(mode="after")
    def _check_against_formula(self) -> Self:
        formula = parse_formula(self.formula)
        if self.focus and fold(self.focus) not in map(fold, formula.predictors):
            advice = suggestion(self.focus, formula.predictors) or "Remove `focus`."
            raise UserError(f'"{self.focus}" is not a predictor in the formula. {advice}', "focus")
        if self.outcome_role == "factor" and not (formula.response.column or formula.times):
            raise UserError(
                f"The outcome must be a column of categories, and {formula.response.name} is a "
                "computed number. Put the bare column before ~.",
                "formula",
            )
        for name, priors in self.priors.items():
            if priors.intercept and not formula.intercept:
                raise UserError(
                    "The formula has no intercept. Remove this prior.", f"priors.{name}.intercept"
                )
        return self

    @property
    def arm(self) -> str:
        """The predictor by whose levels the rows left out are counted."""
        return self.focus or next(iter(parse_formula(self.formula).predictors), "")

    def focus_first(self, names: Sequence[str]) -> list[str]:
        wanted = fold(self.focus or "")
        return sorted(names, key=lambda name: (name != self.focus, fold(name) != wanted))

    def uses(self, columns: Sequence[str]) -> list[Use]:
        return formula_uses(self.formula, self.outcome_role)
