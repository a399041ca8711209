"""The settings that every regression model shares."""

from collections.abc import Collection, Sequence
from typing import Annotated, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import model_validator

from twinfer.config.analysis import BayesianSettings, Use
from twinfer.config.base import BLOCK, BY_FORM, PLAIN, Block, Name
from twinfer.config.comparisons import ComparisonSettings
from twinfer.config.formula import FormulaText, formula_uses
from twinfer.config.imputation import Imputation, Impute
from twinfer.config.outcomes import OutcomesSettings
from twinfer.config.priors import LocationPrior, ScalePrior
from twinfer.errors import UserError, suggestion
from twinfer.formula.binary_outcome import outcome_column
from twinfer.formula.terms import Formula, parse_formula
from twinfer.names import fold

CoefficientPriors = Annotated[
    Annotated[LocationPrior, PLAIN] | Annotated[dict[Name, LocationPrior], BLOCK], BY_FORM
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


class ModelSettings(
    OutcomesSettings, ComparisonSettings, BayesianSettings[Priors], Generic[Priors]
):
    """Settings of a regression model."""

    rule: ClassVar[Literal["fit_model"]] = "fit_model"
    outcome_role: ClassVar[Literal["as_read", "factor"]] = "as_read"

    formula: FormulaText
    """The model, as R writes it: `outcome ~ arm * sex + log(age)`."""
    focus: Name | None = None
    """The predictor that the answer and the main figure are about. Without it they cover all."""
    cluster: Name | None = None
    """A column whose rows may be alike, such as a patient's. Every limit and test allows for it."""
    impute: Impute | None = None
    """Fill missing values by multiple imputation: the number of sets, such as `50`, or a block."""

    @model_validator(mode="after")
    def _check_against_formula(self) -> Self:
        formula = self.parsed
        if self.focus and fold(self.focus) not in map(fold, formula.predictors):
            advice = suggestion(self.focus, formula.predictors) or "Remove `focus`."
            raise UserError(f'"{self.focus}" is not a predictor in the formula. {advice}', "focus")
        self._check_comparisons(formula)
        self._check_cluster(formula)
        if self.outcome_role == "factor" and not formula.times:
            outcome_column(formula)
        for name, priors in self.priors.items():
            if priors.intercept and not formula.intercept:
                raise UserError(
                    "The formula has no intercept. Remove this prior.", f"priors.{name}.intercept"
                )
        return self

    def _check_comparisons(self, formula: Formula) -> None:
        if self.asks_about_focus and not formula.predictors:
            raise UserError("The formula has no predictor to compare. Add one.", "formula")
        for name in self.spelt(self.trend or []):
            if name not in formula.predictors:
                advice = suggestion(name, formula.predictors) or "Add it to the formula."
                raise UserError(f'"{name}" is not a predictor in the formula. {advice}', "trend")
        for name in self.spelt(self.subgroups or []):
            if name in formula.response.columns or fold(name) == fold(self.arm):
                raise UserError(
                    f'"{name}" is the outcome or the focus, so it cannot form subgroups. Remove '
                    "it, or name the predictor whose effect is wanted in `focus`.",
                    "subgroups",
                )

    def _check_cluster(self, formula: Formula) -> None:
        if not self.cluster:
            return
        if self.cluster_column in formula.response.columns:
            raise UserError(f'"{self.cluster}" is the outcome. Name another column.', "cluster")
        if getattr(self, "covariance", None) == "hc3":
            message = "`cluster` already allows for unequal variances. Remove `covariance`."
            raise UserError(message, "covariance")
        for name, priors in self.priors.items():
            for key in priors.model_fields_set - ModelPriors.model_fields.keys():
                raise UserError(
                    "With `cluster`, only coefficients have a posterior. Remove this prior.",
                    f"priors.{name}.{key}",
                )

    @property
    def parsed(self) -> Formula:
        return parse_formula(self.formula)

    @property
    def cluster_column(self) -> str:
        return self.spelt([self.cluster])[0] if self.cluster else ""

    @property
    def imputation(self) -> Imputation | None:
        return Imputation(sets=self.impute) if isinstance(self.impute, int) else self.impute

    @property
    def imputed(self) -> list[str]:
        """Not those that say whose a row is, or when; nor a time to an event or its status."""
        uses = self.uses([]) if self.impute else []
        fixed = {u.column for u in uses if u.groups_rows or u.key.startswith("repeated")}
        fixed |= {*self.parsed.response.columns} if self.parsed.times else set()
        needed = (use.column for use in uses if not (use.keep_missing or use.column in fixed))
        return list(dict.fromkeys(needed))

    def spelt(self, names: Sequence[str]) -> list[str]:
        """These columns once each, as the formula spells any that it has."""
        own = [use.column for use in formula_uses(self.formula)]
        folded = {fold(name): name for name in reversed([*own, *names])}
        return list(dict.fromkeys(name if name in own else folded[fold(name)] for name in names))

    def answered(self, predictors: Sequence[str], factors: Collection[str]) -> str:
        """The predictor that the answer is about, or nothing if it covers them all."""
        first = next(iter(self.focus_first(predictors)), "")
        controlled = self.contrasts == "control" and first in factors
        asked = self.focus or self.asks_about_focus or controlled
        return first * bool(asked or len(predictors) == 1)

    @property
    def arm(self) -> str:
        """The predictor by whose levels the rows left out are counted."""
        return self.focus or next(iter(self.parsed.predictors), "")

    def focus_first(self, names: Sequence[str]) -> list[str]:
        wanted = fold(self.focus or "")
        return sorted(names, key=lambda name: (name != self.focus, fold(name) != wanted))

    def uses(self, columns: Sequence[str]) -> list[Use]:
        uses = formula_uses(self.formula, self.outcome_role)
        read = {use.column for use in uses}
        uses += [
            Use("subgroups", name, "factor", keep_missing=True)
            for name in self.spelt(self.subgroups or [])
            if name not in read
        ]
        if self.cluster:
            known = self.cluster_column in read
            uses.append(Use("cluster", self.cluster_column, "as_read" if known else "factor"))
        helping = self.spelt(self.imputation.using or []) if self.imputation else []
        read = {use.column for use in uses}
        return uses + [
            Use("impute", name, keep_missing=True) for name in helping if name not in read
        ]
