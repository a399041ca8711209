"""How a linear model's outcome and effects are named."""

from collections.abc import Mapping

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.kinds.linear_model.original_unit import in_original_unit
from twinfer.kinds.linear_model.settings import Settings
from twinfer.present.model.view import ModelView
from twinfer.present.terms import variable_label
from twinfer.present.view import View

ON_LOG_SCALE = "Effects on the log scale are given as ratios of geometric means."
_PRIORS = (
    "In linear models, default priors were normal, with mean 0 and 10 times the outcome's SD, for "
    "any intercept of the centred data and each coefficient of the predictors made uncorrelated "
    "with unit SD.",
    "The default for a residual SD, in SDs of the outcome, was gamma (shape 0.01, rate 0.01).",
)


class Linear(ModelView):
    """Effects on the log of an outcome are read as ratios of its geometric means."""

    regression = "linear regression"

    def __init__(self, view: View[Settings]) -> None:
        super().__init__(view)
        response, wanted = self.formula.response, view.settings.sums_of_squares
        self.base, self.robust = view.settings.log_base, view.settings.covariance == "hc3"
        self.default_priors = _PRIORS[: 1 if view.settings.cluster else 2]
        self.anova_type = wanted if len(self.results.rows("anova", type=wanted)) else 2
        measured = bool(response.column or self.base)
        self.outcome = view.label(response.columns[0]) if measured else self.modelled
        self.unit = view.unit(response.columns[0]) * measured
        self.fitted = Measure("geometric mean" if self.base else "mean", null=None, unit=self.unit)
        self.predictor, mean = f"mean {self.modelled}", f"{self.fitted.name} {self.outcome}"
        self.quantity = f"{mean} was"
        if self.base:
            self.measure, self.effect_of = Measure("ratio", "ratio", 1), f"ratio of {mean}"
        else:
            self.measure = Measure("difference", unit=self.unit)
            self.effect_of = f"difference in {mean}"

    @property
    def modelled(self) -> str:
        return variable_label(self.formula.response, self.view)

    def condition(self, within: Mapping[str, str | float]) -> str:
        """`at month 2`, for a visit."""
        text, repeated = super().condition(within), self.settings.repeated
        visit = repeated and list(within) == self.settings.spelt([repeated.visit])
        return f"at{text[2:]}" if visit else text

    def fitted_columns(self, found: list[Estimate]) -> dict[str, list[str]]:
        columns, response = super().fitted_columns(found), self.formula.response
        original = None if self.base else in_original_unit(response, [each.span for each in found])
        if original is not None:
            heading = f"Back-transformed: {self.view.axis_label(response.columns[0])}"
            columns[heading] = [fmt.estimate(*values) for values in original]
        return columns


Model = Linear
