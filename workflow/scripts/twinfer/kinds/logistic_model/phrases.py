"""How a logistic model's outcome and effects are named."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from twinfer import formatting as fmt
from twinfer.estimates import ODDS_RATIO, RISK_DIFFERENCE, RISK_RATIO, Estimate, Measure
from twinfer.kinds.logistic_model.facts import Event
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.present.levels import occurred_in
from twinfer.present.model.view import ModelView
from twinfer.present.terms import event_name
from twinfer.present.view import View
from twinfer.regression.facts import Effect

PROBABILITY = Measure("probability", "share", None)
RISK_MEASURES = {"risk_difference": RISK_DIFFERENCE, "risk_ratio": RISK_RATIO}


class Logistic(ModelView):
    regression, measure, fitted = "logistic regression", ODDS_RATIO, PROBABILITY

    def __init__(self, view: View[Settings]) -> None:
        super().__init__(view)
        self.outcome = event_name(self.formula.response, view.results.fact(Event).level, view)
        self.quantity = f"the odds of {self.outcome} were"
        self.counted, self.predictor = occurred_in(self.outcome), f"log odds of {self.outcome}"
        self.effect_of = f"odds ratio of {self.outcome}"

    @property
    def area(self) -> Estimate:
        area, lower, upper = self.fit[["auc", "auc_lower", "auc_upper"]].astype(float)
        measure = Measure("AUC", null=None)
        return Estimate("", area, lower, upper, measure=measure, level=self.settings.confidence)

    @property
    def ranks(self) -> bool:
        """Whether there is a performance to speak of: some predictor, and some outcome in doubt."""
        return bool(not self.settings.random and self.fit["df"] and self.fit["deviance"])

    @cached_property
    def leading(self) -> "Logistic":
        chosen = self.settings.measure
        return Standardised(self.view, chosen) if chosen in RISK_MEASURES else self

    @property
    def all_or_none(self) -> bool:
        """Whether a level of the focus has one outcome only. Delta-method limits then fail."""
        own = self.results.rows("means", factor=self.predictors[0] if self.predictors else "")
        return bool((own["events"] % own["n"] == 0).any())

    @property
    def quoted(self) -> "Logistic":
        lacking = self.leading is self or self.results["effects"]["estimate"].isna().all()
        return self if lacking or self.all_or_none else self.leading

    @np.errstate(invalid="ignore")
    def natural(self, values: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -values))

    def observed(self, row: Mapping[str, Any]) -> str:
        share = fmt.percent(row["events"] / row["n"], 1)
        return f"{fmt.count(row['events'])} of {fmt.count(row['n'])} ({share})"


class Standardised(Logistic):
    """The focus's contrasts as differences or ratios of standardised risks."""

    def __init__(self, view: View[Settings], key: str) -> None:
        super().__init__(view)
        self.key, self.measure, self.separation = key, RISK_MEASURES[key], None
        self.base = self.base if self.measure.scale == "ratio" else None
        self.quantity = f"the risk of {self.outcome} was"
        self.effect_of = f"{self.measure.name} of {self.outcome}"

    def shown(self, column: str) -> list[Effect]:
        """They average over whatever the focus interacts with."""
        return self.overall(column)

    def _keys(self, effect: Effect) -> dict[str, Any]:
        return {"contrast": " - ".join(effect.levels or ()), "measure": self.key}

    def estimates(self, effect: Effect) -> list[Estimate]:
        saved, keys = self.results.rows, self._keys(effect)
        found = [self.simultaneous(row) for row in saved("effects", **keys).to_dict("records")]
        if self.settings.sampled:
            rows = saved("posterior_risk_effects", **keys).to_dict("records")
            found += [Estimate.of(row, measure=self.measure, level=found[0].level) for row in rows]
        return [replace(each, term=": ".join(self.row_label(effect))) for each in found]

    def chance_above(self, effect: Effect, prior: str | None) -> float:
        row = self.results.row("posterior_risk_effects", prior=prior, **self._keys(effect))
        return row["probability_positive"]


Model = Logistic
