"""What an analysis of stability can be asked."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from twinfer.config.analysis import Use
from twinfer.config.base import Block, Name, Share
from twinfer.config.formula import FormulaText, formula_uses
from twinfer.config.outcomes import OutcomesSettings
from twinfer.config.resampling import Resamples, design_uses
from twinfer.errors import UserError
from twinfer.formula.binary_outcome import outcome_column
from twinfer.formula.terms import parse_formula


class Outliers(Block):
    """Rows to drop inside each resample, in one pass before selection."""

    rule: Literal["studentized"] = "studentized"
    """Judge rows by the full model's externally studentized residuals."""
    threshold: Annotated[float, Field(ge=1, le=1000)] = 3
    """Drop a row whose residual is larger than this, in either direction."""


class Settings(OutcomesSettings):
    """Repeat outlier removal, selection and fitting in resamples, to see which terms persist."""

    rule = "resample"

    formula: FormulaText
    """The full model, whose terms are the candidates."""
    family: Literal["gaussian", "binomial"] = "gaussian"
    """`gaussian` for a linear model, `binomial` for a logistic one."""
    event: Name | None = None
    """The outcome's value whose odds a `binomial` model gives. It sets only coefficients' signs."""
    selection: Literal["significance", "backward_aic", "backward_bic", "backward_p"] = (
        "significance"
    )
    """Keep the terms whose type 2 tests are significant, or drop terms one at a time."""
    alpha: Share = 0.05
    """The level of the tests of `significance` and `backward_p`."""
    outliers: Outliers | None = None
    """A rule for dropping outliers, such as `{rule: studentized, threshold: 3}`."""
    resamples: Resamples = 10_000
    """How many resamples each of the two schemes draws."""
    strata: Name | None = None
    """A column within whose levels the rows are drawn separately."""
    cluster: Name | None = None
    """A column, such as a patient's number, whose rows are drawn together."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        model = formula_uses(self.formula, "factor" if self.family == "binomial" else "as_read")
        return model + design_uses(self.strata, self.cluster)

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        formula = parse_formula(self.formula)
        if not formula.terms:
            raise UserError("There is no term to select. Add the candidates after ~.", "formula")
        if self.family == "binomial":
            outcome_column(formula)
        elif self.event is not None:
            raise UserError("Only a binary outcome has an event. Add `family: binomial`.", "event")
        return self
