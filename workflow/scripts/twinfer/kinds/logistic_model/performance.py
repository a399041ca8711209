"""How well the fitted probabilities rank and match the outcomes that they were fitted to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, logit, ndtri

from twinfer.stats.proportions import wilson

_GROUPS = 10
_ROC_POINTS = 500


@dataclass(frozen=True)
class Predictions:
    """The distinct fitted probabilities in rising order, and the outcomes seen at each."""

    probability: np.ndarray
    events: np.ndarray
    others: np.ndarray

    @classmethod
    def of(cls, log_odds: np.ndarray, signs: np.ndarray, counts: np.ndarray) -> "Predictions":
        order = np.argsort(log_odds)
        rising = log_odds[order]
        # Predictions that differ by rounding error are ties.
        starts = np.flatnonzero(np.diff(rising, prepend=-np.inf) > 1e-10)
        events, others = (np.add.reduceat((counts * (signs == s))[order], starts) for s in (1, -1))
        return cls(expit(rising[starts]), events, others)

    @property
    def brier(self) -> float:
        squares = self.events @ (1 - self.probability) ** 2 + self.others @ self.probability**2
        return squares / (self.events.sum() + self.others.sum())


def area_under_curve(found: Predictions, confidence: float) -> tuple[float, float, float]:
    """The AUC, and an interval from DeLong's variance that is symmetric in the logit."""
    events, others = found.events.sum(), found.others.sum()
    others_below = (np.cumsum(found.others) - found.others / 2) / others
    events_above = 1 - (np.cumsum(found.events) - found.events / 2) / events
    area = found.events @ others_below / events
    if min(events, others) < 2 or len(found.events) < 2 or area > 1 - 1e-12:
        return area, np.nan, np.nan
    variance = found.events @ (others_below - area) ** 2 / (events * (events - 1))
    variance += found.others @ (events_above - area) ** 2 / (others * (others - 1))
    reach = ndtri((1 + confidence) / 2) * np.sqrt(variance) / (area * (1 - area))
    return area, expit(logit(area) - reach), expit(logit(area) + reach)


def roc_curve(found: Predictions) -> pd.DataFrame:
    """For calling an event at or above each threshold; thinned evenly along a long curve."""
    sensitivity = np.cumsum(found.events[::-1]) / found.events.sum()
    false_alarms = np.cumsum(found.others[::-1]) / found.others.sum()
    along = sensitivity + false_alarms
    shown = np.arange(len(along))
    if len(along) > _ROC_POINTS:
        shown = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _ROC_POINTS)))
    return pd.DataFrame(
        {
            "threshold": found.probability[::-1][shown],
            "sensitivity": sensitivity[shown],
            "specificity": 1 - false_alarms[shown],
        }
    )


def calibration(found: Predictions, confidence: float) -> pd.DataFrame:
    """Tenths of the rows by fitted probability, never splitting ties; or each of a few values."""
    sizes = found.events + found.others
    group = np.arange(len(sizes))
    if len(sizes) > _GROUPS:
        groups = np.clip(sizes.sum() // 10, 3, _GROUPS)
        group = pd.factorize((groups * (np.cumsum(sizes) - sizes / 2) / sizes.sum()).astype(int))[0]
    n, events, expected = (
        np.bincount(group, values) for values in (sizes, found.events, sizes * found.probability)
    )
    lower, upper = wilson(events, n, confidence)
    return pd.DataFrame(
        {
            "group": np.arange(1, len(n) + 1),
            "n": n.astype(int),
            "events": events.astype(int),
            "predicted": expected / n,
            "estimate": events / n,
            "lower": lower,
            "upper": upper,
        }
    )


def hosmer_lemeshow(found: Predictions, groups: pd.DataFrame, rank: int) -> dict[str, float] | None:
    """The test of the calibration table, which is Pearson's where each group is one pattern."""
    df = len(groups) - (2 if len(found.events) > _GROUPS else rank)
    n, events, predicted = (groups[name].to_numpy() for name in ("n", "events", "predicted"))
    if df < 1:
        return None
    gaps = events - n * predicted
    statistic = np.sum(gaps**2 / np.maximum(n * predicted * (1 - predicted), 1e-300))
    return {"statistic": float(statistic), "df": df, "p_value": float(chdtrc(df, statistic))}
