"""What follows from a sensitivity and a specificity, for numbers or for arrays."""

from typing import Any

import numpy as np


@np.errstate(divide="ignore", invalid="ignore")
def measures(sensitivity: Any, specificity: Any, prevalence: Any) -> dict[str, Any]:
    rises, falls = sensitivity / (1 - specificity), (1 - sensitivity) / specificity
    shares = {"sensitivity": sensitivity, "specificity": specificity}
    return shares | from_ratios(rises, falls, prevalence)


@np.errstate(divide="ignore")
def from_ratios(rises: Any, falls: Any, prevalence: Any) -> dict[str, Any]:
    odds = prevalence / (1 - prevalence)
    predictive = {"ppv": 1 - 1 / (1 + odds * rises), "npv": 1 / (1 + odds * falls)}
    return predictive | {"lr_positive": rises, "lr_negative": falls}
