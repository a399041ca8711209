"""Large-sample tests and the strength of association in a table with no empty row or column.

SciPy's `chi2_contingency` takes about ten times as long, and a screen has thousands of tables.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chndtrinc, xlogy

from twinfer.kinds.independence.settings import SPARSE_BELOW

_DRAWS = 2000


@dataclass(frozen=True)
class Association:
    expected: np.ndarray
    residuals: np.ndarray
    """Adjusted, so that each is about standard normal under independence."""
    df: int
    pearson: float
    yates: float
    """NaN unless the table is 2 × 2."""
    g: float


def associate(counts: np.ndarray) -> Association:
    rows, columns, n = counts.sum(axis=1)[:, None], counts.sum(axis=0), float(counts.sum())
    expected = rows * (columns / n)
    excess = counts - expected
    df = (len(rows) - 1) * (len(columns) - 1)
    return Association(
        expected=expected,
        residuals=excess / np.sqrt(expected * (1 - rows / n) * (1 - columns / n)),
        df=df,
        pearson=float((excess**2 / expected).sum()),
        yates=max(abs(excess[0, 0]) - 0.5, 0) ** 2 * (1 / expected).sum() if df == 1 else math.nan,
        g=max(2 * float(xlogy(counts, counts / expected).sum()), 0.0),
    )


def cramers_v(
    counts: np.ndarray, association: Association, confidence: float, seed: np.random.SeedSequence
) -> tuple[float, float, float]:
    """Bias-corrected Cramér's V and its limits. The table must be smaller than n each way.

    The limits invert the noncentral chi-square distribution, which holds near independence. Rare
    levels make the statistic vary more than that, so they are widened by the delta method's ratio
    of standard errors. A sparse table cannot estimate that ratio, so there they also take in the
    limits of a posterior.

    References
    ----------
    Bergsma (2013), Journal of the Korean Statistical Society 42, 323-328.
    """
    n, statistic, df = float(counts.sum()), association.pearson, association.df
    tail = (1 - confidence) / 2
    centre = math.sqrt(max(statistic - df * n / (n - 1), 0))
    lower = math.sqrt(chndtrinc(statistic, df, 1 - tail)) if chdtrc(df, statistic) < tail else 0.0
    # A statistic below its df is luck, and no reason to rule more out.
    upper = math.sqrt(chndtrinc(max(statistic, df), df, tail))
    widening = _widening(counts, association)
    lower, upper = centre - widening * (centre - lower), centre + widening * (upper - centre)
    if association.expected.min() < SPARSE_BELOW:
        # Sampling adds about df to the statistic, and the posterior's own spread nearly as much.
        ends = np.quantile(_drawn_statistics(counts, seed), [tail, 1 - tail]) - [df, 2 * df - 1]
        low, high = np.sqrt(ends.clip(0))
        lower, upper = min(lower, low), max(upper, high)
    largest = math.sqrt(n * min((k - 1) * (1 - (k - 1) / (n - 1)) for k in counts.shape))
    estimate, lower, upper = np.clip(np.divide([centre, lower, upper], largest), 0, 1).tolist()
    return estimate, min(lower, estimate), upper


def _drawn_statistics(counts: np.ndarray, seed: np.random.SeedSequence) -> np.ndarray:
    """Pearson's statistic at chances drawn from a Dirichlet posterior, which is flat for 2 × 2."""
    shapes = counts + 2 / max(counts.shape)
    cells = np.random.default_rng(seed).standard_gamma(shapes, (_DRAWS, *counts.shape))
    margins = cells.sum(axis=2, keepdims=True) * cells.sum(axis=1, keepdims=True)
    return counts.sum() * ((cells * cells / margins).sum(axis=(1, 2)) - 1)


def _widening(counts: np.ndarray, association: Association) -> float:
    if association.pearson < 1e-8:
        return 1.0
    ratios = counts / association.expected
    weighted = counts * ratios
    by_row = weighted.sum(axis=1) / counts.sum(axis=1)
    influence = 2 * ratios - by_row[:, None] - weighted.sum(axis=0) / counts.sum(axis=0)
    return math.sqrt(max((counts * influence**2).sum() / (4 * association.pearson), 1.0))


def correlation(values: np.ndarray, groups: np.ndarray, sizes: np.ndarray) -> float:
    """The correlation of values with being in group 1 of two; for more groups, the ratio η."""
    centred = values - values[0]
    centred /= max(centred.max(), -centred.min())
    centred -= centred.mean()
    sums = np.bincount(groups, centred, len(sizes))
    ratio = math.sqrt(min((sums**2 / np.maximum(sizes, 1)).sum() / (centred @ centred), 1.0))
    return math.copysign(ratio, sums[1]) if len(sizes) == 2 else ratio
