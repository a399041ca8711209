"""One quantity's estimate and interval, from its draws."""

import math

import numpy as np

from twinfer.stats.extremes import binary_unit


def summarise_draws(draws: np.ndarray, confidence: float) -> dict[str, float]:
    """The mean, the SD and the equal-tailed interval."""
    lower, upper = (_quantile(draws, (1 + side * confidence) / 2) for side in (-1, 1))
    mean = float(draws.mean())
    unit = binary_unit(np.array([lower, upper]))
    deviations = (draws - mean) / unit
    sd = unit * math.sqrt(np.vdot(deviations, deviations) / (draws.size - 1))
    return {"estimate": mean, "sd": sd, "lower": lower, "upper": upper}


def _quantile(draws: np.ndarray, share: float) -> float:
    """R's type 7, from one partition. `np.quantile` takes twice as long."""
    fraction, below = math.modf((draws.size - 1) * share)
    rest = np.partition(draws, int(below), axis=None)[int(below) :]
    return float(rest[0] + (fraction and fraction * (rest[1:].min() - rest[0])))
