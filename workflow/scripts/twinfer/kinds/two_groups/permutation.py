"""A permutation test of Welch's t, with the interval that inverts it.

Permuting the plain difference of means rejects too often when spreads differ; permuting Welch's t
does not. Janssen (1997), Statistics & Probability Letters 36, 9-21. SciPy's `permutation_test` has
no interval, and here one set of arrangements serves every shift that the interval tries.
"""

import itertools
import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from twinfer.estimates import Estimate
from twinfer.resampling.count_draws import without_replacement
from twinfer.resampling.engine import batch_sizes
from twinfer.resampling.totals import totals

RESAMPLES = 9_999
MAX_ENUMERATED = 50_000
# With both groups larger than this the test is Welch's, at thousands of times the cost.
MAX_SMALLER_GROUP = 2_500
# Marking every row is faster than picking the smaller group's, unless that is a small share.
_MARKED_SHARE = 1 / 15
_MARKED_UP_TO = 2_000
_MARKED_CELLS = 1 << 19


def permutation_test(
    other: np.ndarray, reference: np.ndarray, observed: Estimate, seed: np.random.SeedSequence
) -> tuple[Estimate, bool, int]:
    """From Welch's test: this one, whether it is exact, and how many arrangements it used."""
    sign = 1 if len(other) <= len(reference) else -1
    small, large = (other, reference)[::sign]
    m, n = len(small), len(small) + len(large)
    # In standard errors about each group's mean, so neither unit nor offset costs precision.
    centred = np.r_[np.sort(small) - small.mean(), np.sort(large) - large.mean()]
    centred /= observed.std_error
    in_small = np.arange(n) < m
    moments = np.array([centred, centred**2, in_small, centred * in_small])
    exact = m < 20 and math.comb(n, m) <= MAX_ENUMERATED
    sums = _all_sums(moments, m) if exact else _random_sums(moments, m, seed)
    rest = moments.sum(axis=1, keepdims=True) - sums
    (mean_small, spread_small), (mean_large, spread_large) = _means(sums, m), _means(rest, n - m)
    gap, spread = mean_small - mean_large, (spread_small + spread_large) * (1 - 1e-9)

    def p_value(t: float) -> float:
        """For the null under which the observed statistic is `t`."""
        bar = t ** np.arange(2, 5) @ spread - 1e-20
        return np.count_nonzero(np.square(gap[0] + t * gap[1]) >= bar) / len(bar)

    def limit(direction: int) -> float:
        far, tail = direction * sign * -1e3, 1 - observed.level + 1e-9
        if p_value(far) > tail:
            return math.nan
        # p moves in steps, so no root finder does better than bisection.
        t = 0.0
        while abs(far := far / 2) > 1e-8:
            t += far * (p_value(t + far) > tail)
        return observed.estimate - sign * t * observed.std_error

    found = replace(observed, lower=limit(-1), upper=limit(1), std_error=math.nan, df=math.nan)
    return replace(found, p_value=p_value(sign * observed.statistic)), exact, sums.shape[1]


def _means(sums: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Each relabelled group's mean and its variance.

    Both are polynomials in a shift of the smaller group's values, with the constant first.
    """
    mean, square, shifted, cross = sums / n
    variance = [square - mean**2, 2 * (cross - mean * shifted), shifted - shifted**2]
    return np.array([mean, shifted]), np.array(variance) / (n - 1)


def _all_sums(moments: np.ndarray, m: int) -> np.ndarray:
    subsets = itertools.combinations(range(moments.shape[1]), m)
    return moments[:, np.fromiter(subsets, dtype=(np.intp, m))].sum(axis=2)


def _random_sums(moments: np.ndarray, m: int, seed: np.random.SeedSequence) -> np.ndarray:
    """The observed labelling comes first and counts as one, so that p is never 0."""
    n = moments.shape[1]
    if n <= _MARKED_UP_TO or m >= _MARKED_SHARE * n:
        marks = _packed_marks(n, m, seed.entropy, seed.spawn_key)
        drawn = np.hstack([totals(moments, np.unpackbits(some, 1, n)) for some in marks])
    else:
        rng, by_row, ones = np.random.default_rng(seed), moments.T.copy(), np.ones(m)
        subsets = (rng.choice(n, m, replace=False, shuffle=False) for _ in range(RESAMPLES))
        drawn = np.array([ones @ by_row.take(subset, axis=0) for subset in subsets]).T
    return np.c_[moments[:, :m].sum(axis=1), drawn]


@lru_cache(maxsize=1)
def _packed_marks(n: int, m: int, entropy: int, stream: tuple[int, ...]) -> list[np.ndarray]:
    """Remembered, because the outcomes of one analysis share their arrangements."""
    rng = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=stream))
    counts = batch_sizes(RESAMPLES, _MARKED_CELLS // n)
    return [np.packbits(without_replacement(count, n, m, rng), axis=1) for count in counts]
