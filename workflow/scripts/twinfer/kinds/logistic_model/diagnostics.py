"""How well the fitted probabilities match the outcomes that they were fitted to."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from twinfer.kinds.logistic_model.facts import Calibration
from twinfer.stats.proportions import wilson
from twinfer.stats.roc import Scores

_GROUPS = 10


def calibration(found: Scores, confidence: float) -> pd.DataFrame:
    """Tenths of the rows by fitted probability, never splitting ties; or each of a few values."""
    sizes = found.events + found.others
    group = np.arange(len(sizes))
    if len(sizes) > _GROUPS:
        groups = np.clip(sizes.sum() // 10, 3, _GROUPS)
        group = pd.factorize((groups * (np.cumsum(sizes) - sizes / 2) / sizes.sum()).astype(int))[0]
    n, events, expected = (
        np.bincount(group, values) for values in (sizes, found.events, sizes * found.values)
    )
    lower, upper = wilson(events, n, confidence)
    counts = {"group": np.arange(1, len(n) + 1), "n": n.astype(int), "events": events.astype(int)}
    shares = {"predicted": expected / n, "estimate": events / n, "lower": lower, "upper": upper}
    return pd.DataFrame(counts | shares)


def hosmer_lemeshow(found: Scores, groups: pd.DataFrame, rank: int) -> Calibration | None:
    """The test of the calibration table, which is Pearson's where each group is one pattern."""
    df = len(groups) - (2 if len(found.events) > _GROUPS else rank)
    n, events, predicted = (groups[name].to_numpy() for name in ("n", "events", "predicted"))
    if df < 1:
        return None
    gaps = events - n * predicted
    statistic = np.sum(gaps**2 / np.maximum(n * predicted * (1 - predicted), 1e-300))
    return Calibration(statistic, df, chdtrc(df, statistic))
