"""How a logistic model's outcome and effects are named."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from twinfer import formatting as fmt
from twinfer.estimates import ODDS_RATIO, RISK, Estimate, Measure
from twinfer.kinds.logistic_model.facts import Event
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.present.model.view import ModelView
from twinfer.present.terms import event_name
from twinfer.present.view import View


class Logistic(ModelView):
    regression, measure = "logistic regression", ODDS_RATIO
    fitted = Measure("probability", RISK.scale, None)

    def __init__(self, view: View[Settings]) -> None:
        super().__init__(view)
        self.outcome = event_name(self.formula.response, view.results.fact(Event).level, view)
        self.quantity, self.counted = (
            f"the odds of {self.outcome} were",
            f"{self.outcome} occurred in",
        )
        self.effect_of, self.predictor = (
            f"odds ratio of {self.outcome}",
            f"log odds of {self.outcome}",
        )
        area, lower, upper = self.fit[["auc", "auc_lower", "auc_upper"]].astype(float)
        self.area = Estimate(
            "",
            area,
            lower,
            upper,
            measure=Measure("AUC", null=None),
            level=view.settings.confidence,
        )

    def natural(self, values: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -values))

    def observed(self, row: Mapping[str, Any]) -> str:
        share = fmt.percent(row["events"] / row["n"], 1)
        return f"{fmt.count(row['events'])} of {fmt.count(row['n'])} ({share})"
