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


class Counts(ModelView):
    measure = RATE_RATIO

    def __init__(self, view: View[Settings]) -> None:
        super().__init__(view)
        self.poisson, exposure = view.settings.family == "poisson", view.settings.exposure
        self.regression = f"{'Poisson' if self.poisson else 'negative binomial'} regression"
        self.outcome = variable_label(self.formula.response, view)
        self.exposure = self.per = ""
        if exposure and (unit := view.unit(exposure)):
            self.exposure, self.per = unit, f"per {unit.removesuffix('s') or unit}"
        elif exposure:
            self.exposure, self.per = (
                f"{w} of {view.label(exposure)}" for w in ("units", "per unit")
            )
        self.fitted = Measure("rate" if exposure else "mean count", null=None, unit=self.per)
        self.quantity, self.counted = (
            f"the rate of {self.outcome} was",
            f"the total of {self.outcome} was",
        )
        self.effect_of, self.predictor = (
            f"rate ratio of {self.outcome}",
            f"log rate of {self.outcome}",
        )

    @property
    def modelled(self) -> str:
        return f"the rate of {self.outcome}"

    def tallied(self, columns: Container[str]) -> str:
        return f"events{f'/{self.exposure}' * bool(self.exposure)} (n)"

    def tally(self, row: Mapping[Any, Any]) -> str:
        over = f"/{fmt.number(row['exposure'])}" * bool(self.exposure)
        return f"{fmt.count(row['events'])}{over} ({fmt.count(row['n'])})"

    def observed(self, row: Mapping[str, Any]) -> str:
        among = (
            f"{fmt.number(row['exposure'])} {self.exposure}"
            if self.exposure
            else f"{fmt.count(row['n'])} {row_noun(self.view)}"
        )
        return f"{fmt.count(row['events'])} in {among}"
