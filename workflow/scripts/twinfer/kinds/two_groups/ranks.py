"""Wilcoxon's rank tests, with the Hodges-Lehmann estimate and the interval that inverts each.

As in R, p is exact for under 50 untied values, and otherwise normal with a continuity correction.
SciPy has these tests but not their intervals, which need the same null distributions. Each function
also returns whether it was exact.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from twinfer.estimates import Estimate
from twinfer.kinds.two_groups.pairwise_sums import PairwiseSums

EXACT_BELOW = 50


def _tie_term(counts: np.ndarray) -> float:
    tied = counts[counts > 1].astype(float)
    return float((tied**3 - tied).sum())


def _subset_sums(n: int) -> np.ndarray:
    """How many subsets of the ranks 1 to n have each size (rows) and sum (columns)."""
    ways = np.zeros((min(n, EXACT_BELOW) + 1, n * (n + 1) // 2 + 1))
    ways[0, 0] = 1
    for rank in range(1, n + 1):
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return ways


def _p_value(statistic: float, total: int, sd: float, null: np.ndarray | None) -> float:
    nearer_tail = min(statistic, total - statistic)
    if null is not None:
        return min(1.0, float(2 * null[: int(nearer_tail) + 1].sum() / null.sum()))
    return min(1.0, float(2 * special.ndtr((nearer_tail + 0.5 - total / 2) / sd)))


def _estimate_and_limits(
    ordered: Callable[[int], float], total: int, sd: float, null: np.ndarray | None, level: float
) -> tuple[float, float, float]:
    """The median of `total` shifts and its limits, which too small a sample does not have."""
    tail = (1 - level) / 2
    if null is not None:
        depth = int((null.cumsum() / null.sum()).searchsorted(tail - 1e-12))
    else:
        depth = math.ceil(total / 2 - 0.5 + special.ndtri(tail) * sd)
    median = float(np.mean([ordered(rank) for rank in sorted({(total + 1) // 2, total // 2 + 1})]))
    if depth < 1:
        return median, math.nan, math.nan
    return median, ordered(depth), ordered(total + 1 - depth)


def mann_whitney(other: np.ndarray, reference: np.ndarray, level: float) -> tuple[Estimate, bool]:
    """The statistic counts the pairs of values in which `other` is higher."""
    m, n = len(other), len(reference)
    _, ties = np.unique(np.r_[other, reference], return_counts=True)
    sorted_other, sorted_reference = np.sort(other), np.sort(reference)
    below = sorted_reference.searchsorted(sorted_other, "left").sum()
    statistic = float(below + sorted_reference.searchsorted(sorted_other, "right").sum()) / 2

    def sd(tie_term: float) -> float:
        return math.sqrt(m * n / 12 * (m + n + 1 - tie_term / ((m + n) * (m + n - 1))))

    null = None
    if max(m, n) < EXACT_BELOW and ties.max() == 1:
        null = _subset_sums(m + n)[m, m * (m + 1) // 2 :][: m * n + 1]
    shifts = PairwiseSums(other, -reference)
    # Once one group is shifted, only the ties within groups remain.
    shifted_sd = sd(_tie_term(shifts.a_counts) + _tie_term(shifts.b_counts))
    located = _estimate_and_limits(shifts.at, m * n, shifted_sd, null, level)
    p_value = _p_value(statistic, m * n, sd(_tie_term(ties)), null)
    found = Estimate("shift", *located, statistic=statistic, p_value=p_value, method="mann_whitney")
    return found, null is not None


def signed_rank(differences: np.ndarray, level: float) -> tuple[Estimate, bool]:
    """Zeros are left out of the test. They stay in the estimate, which is biased without them."""

    def sd(n: int, ties: np.ndarray) -> float:
        return math.sqrt(n * (n + 1) * (2 * n + 1) / 24 - _tie_term(ties) / 48)

    signed = differences[differences != 0]
    _, position, ties = np.unique(np.abs(signed), return_inverse=True, return_counts=True)
    statistic = float((ties.cumsum() - (ties - 1) / 2)[position[signed > 0]].sum())
    n, used = len(differences), len(signed)
    null = _subset_sums(n).sum(axis=0) if len(ties) == n < EXACT_BELOW else None
    halves = np.sort(differences) / 2
    # Each two differences make one Walsh average, as does each with itself. All come twice here.
    averages = PairwiseSums(halves, halves, extra=2 * halves)
    located = _estimate_and_limits(
        lambda rank: averages.at(2 * rank),
        n * (n + 1) // 2,
        sd(n, averages.a_counts),
        null,
        level,
    )
    p_value = _p_value(statistic, used * (used + 1) // 2, sd(used, ties), null)
    found = Estimate("shift", *located, statistic=statistic, p_value=p_value, method="wilcoxon")
    return found, null is not None
