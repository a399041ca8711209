"""Association within strata, by the methods of Cochran, Mantel and Haenszel."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Conditional:
    expected: np.ndarray
    """The whole table's counts if rows and columns were independent within each stratum."""
    statistic: float
    df: int
    """0 if no stratum varies both ways, and then the statistic is NaN."""
    informative: int
    """The observations in strata that do."""


def general_association(counts: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> Conditional:
    """The uncorrected CMH test, from the whole table and each stratum's row and column totals.

    Where strata never let some levels be compared, the covariance is singular. The test then uses
    the comparisons that can be made, and its df is their number.
    statsmodels has only the 2 × 2 case.

    References
    ----------
    Landis, Heyman and Koch (1978), International Statistical Review 46, 237-254.
    """
    rows, columns = rows.astype(float), columns.astype(float)
    n = rows.sum(axis=1)
    expected = rows.T @ (columns / n.clip(1)[:, None])
    varied = (rows.max(axis=1) < n) & (columns.max(axis=1) < n)
    if not varied.any():
        return Conditional(expected, math.nan, 0, 0)
    excess, margins = (counts - expected)[:-1, :-1], (rows[varied, :-1], columns[varied, :-1])
    if excess.shape[0] > excess.shape[1]:
        excess, margins = excess.T, margins[::-1]
    covariance = _covariance(*margins, n[varied])
    errors = np.sqrt(covariance.diagonal())
    free = errors > 0
    correlations = covariance[np.ix_(free, free)] / np.outer(errors[free], errors[free])
    variances, directions = np.linalg.eigh(correlations)
    kept = variances > 1e-11 * variances[-1]
    scores = (excess.ravel()[free] / errors[free]) @ directions[:, kept]
    statistic = float((scores**2 / variances[kept]).sum())
    return Conditional(expected, statistic, int(kept.sum()), int(n[varied].sum()))


def _covariance(few: np.ndarray, many: np.ndarray, n: np.ndarray) -> np.ndarray:
    """The sum over strata of the Kronecker product of the two margins' covariances."""
    blocks = np.empty((few.shape[1], many.shape[1]) * 2)
    for i, j in zip(*np.triu_indices(few.shape[1]), strict=True):
        weights = few[:, i] * (n * (i == j) - few[:, j]) / (n**2 * (n - 1))
        weighted = many * weights[:, None]
        block = -weighted.T @ many
        np.fill_diagonal(block, (weighted * (n[:, None] - many)).sum(axis=0))
        blocks[i, :, j] = blocks[j, :, i] = block
    return blocks.reshape(few.shape[1] * many.shape[1], -1)


def common_odds_ratio(tables: np.ndarray, confidence: float) -> tuple[float, float, float]:
    """The Mantel–Haenszel odds ratio of 2 × 2 strata. At 0 or infinity it has no limits."""
    for_it, against = (tables[:, 0, side] @ tables[:, 1, 1 - side] for side in (0, 1))
    if not (for_it and against):
        return math.inf if for_it else 0.0, math.nan, math.nan
    # Imported here, because it takes a second and few screens need it.
    from statsmodels.stats.contingency_tables import StratifiedTable

    pooled = StratifiedTable(tables[tables.any(axis=(1, 2))].transpose(1, 2, 0).astype(float))
    return pooled.oddsratio_pooled, *pooled.oddsratio_pooled_confint(1 - confidence)
