"""The probability of each claim about the effect, under either posterior."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from twinfer.kinds.two_groups.settings import Settings

_EVENTS = {"non_inferiority": "non_inferior", "equivalence": "equivalent"}


def probabilities(
    draws: Mapping[str, Mapping[str, np.ndarray]], term: str, settings: Settings
) -> pd.DataFrame:
    """From draws of a difference, or of a ratio's logarithm."""
    events = {"greater": (0.0, math.inf)}
    events |= {_EVENTS[claim.test]: (claim.low, claim.high) for claim in settings.claims}
    rows = [
        (name, event, np.mean((low < own[term]) & (own[term] < high)))
        for name, own in draws.items()
        for event, (low, high) in events.items()
    ]
    return pd.DataFrame(rows, columns=["prior", "event", "probability"])
