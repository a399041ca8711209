"""What either posterior says of the effect: the probability of each claim, and ratios."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from twinfer.kinds.two_groups.settings import Settings
from twinfer.results import Results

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


def report_ratios(results: Results, terms: Sequence[str]) -> None:
    """Exponentiate the summary, as the classical estimate is: the ratio's own mean is infinite.

    The SD and the Monte Carlo error follow by the delta method.
    """
    table = results["posterior"]
    rows = table["term"].isin(terms)
    with np.errstate(over="ignore"):
        for column in ("estimate", "lower", "upper"):
            table.loc[rows, column] = np.exp(table.loc[rows, column])
        for draws in results.draws.values():
            draws |= {term: np.exp(draws[term]) for term in terms}
    for column in ("sd", "mcse"):
        table.loc[rows, column] *= table.loc[rows, "estimate"]
