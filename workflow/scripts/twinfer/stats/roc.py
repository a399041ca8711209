"""How well a score ranks the rows with an event above the others.

Neither SciPy nor statsmodels has ROC curves or DeLong's variance.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from twinfer.stats.student import critical_value

_ROC_POINTS = 500


@dataclass(frozen=True)
class Scores:
    """The distinct scores in rising order, and the outcomes seen at each."""

    values: np.ndarray
    events: np.ndarray
    others: np.ndarray

    @classmethod
    def of(
        cls, scores: np.ndarray, events: np.ndarray, others: np.ndarray, tie: float = 0.0
    ) -> "Scores":
        """From the counts of each outcome at each score. Scores within `tie` are the same."""
        order = np.argsort(scores)
        starts = np.flatnonzero(np.diff(scores[order], prepend=-np.inf) > tie)
        sums = (np.add.reduceat(counts[order], starts) for counts in (events, others))
        return cls(scores[order][starts], *sums)


def placements(found: Scores) -> tuple[np.ndarray, np.ndarray]:
    """At each score: the share of others below it, and of events above it. Ties count half."""
    others_below = (np.cumsum(found.others) - found.others / 2) / found.others.sum()
    return others_below, 1 - (np.cumsum(found.events) - found.events / 2) / found.events.sum()


def area_under_curve(found: Scores, confidence: float) -> tuple[float, float, float]:
    """The AUC, and an interval from DeLong's variance that is symmetric in the logit."""
    events, others = found.events.sum(), found.others.sum()
    others_below, events_above = placements(found)
    area = found.events @ others_below / events
    if min(events, others) < 2 or len(found.events) < 2 or not 1e-12 < area < 1 - 1e-12:
        return area, np.nan, np.nan
    variance = found.events @ (others_below - area) ** 2 / (events * (events - 1))
    variance += found.others @ (events_above - area) ** 2 / (others * (others - 1))
    reach = critical_value(confidence) * np.sqrt(variance) / (area * (1 - area))
    return area, expit(logit(area) - reach), expit(logit(area) + reach)


def roc_curve(found: Scores) -> pd.DataFrame:
    """For calling an event at or above each threshold; thinned evenly along a long curve."""
    sensitivity = np.cumsum(found.events[::-1]) / found.events.sum()
    false_alarms = np.cumsum(found.others[::-1]) / found.others.sum()
    along = sensitivity + false_alarms
    shown = np.arange(len(along))
    if len(along) > _ROC_POINTS:
        shown = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _ROC_POINTS)))
    return pd.DataFrame(
        {
            "threshold": found.values[::-1][shown],
            "sensitivity": sensitivity[shown],
            "specificity": 1 - false_alarms[shown],
        }
    )
