"""One quantity's estimate and interval, from its draws."""

import math

import numpy as np

from twinfer.bayes.quantiles import quantiles
from twinfer.stats.extremes import binary_unit


def summarise_draws(draws: np.ndarray, confidence: float) -> dict[str, float]:
    """The mean, the SD and the equal-tailed interval."""
    lower, upper = quantiles(draws, [(1 - confidence) / 2, (1 + confidence) / 2])
    mean = float(draws.mean())
    unit = binary_unit(np.array([lower, upper]))
    deviations = (draws - mean) / unit
    sd = unit * math.sqrt(np.vdot(deviations, deviations) / (draws.size - 1))
    return {"estimate": mean, "sd": sd, "lower": lower, "upper": upper}
