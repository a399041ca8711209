"""How a count model's outcome and effects are named."""

from collections.abc import Container, Mapping
from typing import Any

from twinfer import formatting as fmt
from twinfer.estimates import RATE_RATIO, Measure
from twinfer.kinds.count_model.settings import Settings
from twinfer.present.model.view import ModelView
from twinfer.present.rows import row_noun
from twinfer.present.terms import variable_label
from twinfer.present.view import View

_DISPERSION = (
    "The default prior for a negative binomial's dispersion was gamma (shape 0.5, rate 0.1)."
)


class Counts(ModelView):
    measure = RATE_RATIO

    def __init__(self, view: View[Settings]) -> None:
        super().__init__(view)
        self.poisson, exposure = view.settings.family == "poisson", view.settings.exposure
        self.regression = f"{'Poisson' if self.poisson else 'negative binomial'} regression"
        self.outcome = variable_label(self.formula.response, view)
        self.exposure = self.per = ""
        if not (self.poisson or view.settings.cluster):
            self.default_priors = (*self.default_priors, _DISPERSION)
        if exposure and (unit := view.unit(exposure)):
            self.exposure, self.per = unit, f"per {unit.removesuffix('s') or unit}"
        elif exposure:
            label = view.label(exposure)
            self.exposure, self.per = f"units of {label}", f"per unit of {label}"
        self.fitted = Measure("rate" if exposure else "mean count", null=None, unit=self.per)
        self.quantity, self.predictor = f"{self.modelled} was", f"log rate of {self.outcome}"
        self.counted = f"the total of {self.outcome} was"
        self.effect_of = f"rate ratio of {self.outcome}"

    @property
    def modelled(self) -> str:
        return f"the rate of {self.outcome}"

    def tallied(self, columns: Container[str]) -> str:
        return f"events{f'/{self.exposure}' * bool(self.exposure)} (n)"

    def tally(self, row: Mapping[Any, Any]) -> str:
        over = f"/{fmt.number(row['exposure'])}" * bool(self.exposure)
        return f"{fmt.count(row['events'])}{over} ({fmt.count(row['n'])})"

    def observed(self, row: Mapping[str, Any]) -> str:
        events = fmt.count(row["events"])
        if self.exposure:
            return f"{events} in {fmt.number(row['exposure'])} {self.exposure}"
        return f"{events} in {fmt.count(row['n'])} {row_noun(self.view)}"


Model = Counts
