"""Whether groups need intervals of their own (Harris and Boyd 1990)."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from twinfer.kinds.reference_interval.settings import SMALLEST_SAMPLE
from twinfer.kinds.reference_interval.tally import Tally
from twinfer.stats.normality import skewness
from twinfer.stats.student import two_sided_p

SD_RATIO = 1.5
_COLUMNS = ["first", "second", "scale", "statistic", "critical", "sd_ratio", "advice"]


def compare(groups: dict[str, np.ndarray], floor: float) -> pd.DataFrame:
    """Every pair of groups, whose values rise, under the highest detection limit of any."""
    groups = {name: np.where(values < floor, -np.inf, values) for name, values in groups.items()}
    scale, scaled = _on_symmetric_scale(groups)
    summaries = {
        name: (len(values), values.mean(), values.var(ddof=1) if np.ptp(values) else 0.0)
        for name, values in scaled.items()
    }
    pairs = list(combinations(summaries, 2))
    rows = [(a, b, scale, *_harris_boyd(summaries[a], summaries[b], len(pairs))) for a, b in pairs]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _on_symmetric_scale(groups: dict[str, np.ndarray]) -> tuple[str, dict[str, np.ndarray]]:
    lowest = min(values[0] for values in groups.values())
    if np.isinf(lowest):
        tally = Tally.of(np.sort(np.concatenate(list(groups.values()))))
        scores = special.ndtri((tally.sizes.cumsum() - tally.sizes / 2) / tally.n)
        return "ranks", {k: scores[np.searchsorted(tally.values, v)] for k, v in groups.items()}
    if lowest > 0:
        logs = {name: np.log(values) for name, values in groups.items()}
        if (skew := _skewness_within(groups)) > 0.5 and abs(_skewness_within(logs)) < skew:
            return "log", logs
    return "linear", groups


def _skewness_within(groups: dict[str, np.ndarray]) -> float:
    return skewness(np.concatenate([values - values.mean() for values in groups.values()]))


def _harris_boyd(
    first: tuple[int, float, float], second: tuple[int, float, float], pairs: int
) -> tuple[float, float, float, str]:
    """The criteria measure the size of a difference, so small groups can meet them by chance.

    Separating is therefore advised only if a test agrees, after Bonferroni's correction.
    """
    (n1, mean1, var1), (n2, mean2, var2) = sorted([first, second], key=lambda group: -group[2])
    critical = 3 * np.sqrt((n1 + n2) / 240)
    if not var2:
        return np.nan, critical, np.nan, "uncertain"
    squared_error = var1 / n1 + var2 / n2
    z, ratio = abs(mean1 - mean2) / np.sqrt(squared_error), np.sqrt(var1 / var2)
    df = squared_error**2 / ((var1 / n1) ** 2 / (n1 - 1) + (var2 / n2) ** 2 / (n2 - 1))
    p_means, p_spreads = two_sided_p(z, df), 2 * special.fdtrc(n1 - 1, n2 - 1, ratio**2)
    met = [p for p, meets in ((p_means, z > critical), (p_spreads, ratio > SD_RATIO)) if meets]
    if met and min(met) * pairs < 0.05:
        return z, critical, ratio, "separate"
    return z, critical, ratio, "uncertain" if met or min(n1, n2) < SMALLEST_SAMPLE else "combine"
