"""The largest of several t statistics in size, from which Tukey's and Dunnett's limits and p come.

SciPy integrates each value afresh, for Dunnett's by random points and for one factor only, and
like R it loses the far tail. Here one table of the normal case serves all of a factor's contrasts.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import interpolate, optimize, special

# The chance that a normal value exceeds the last of these is too small for a float.
_SIZES = np.r_[0:10:0.025, 10:56.1:0.25] / np.sqrt(2)
_NORMAL_DF = 1e8


@dataclass(frozen=True)
class LargestT:
    """Of `count` statistics that share one estimate of the variance."""

    count: int
    log_normal_tail: interpolate.CubicSpline
    """The log of the chance that the largest exceeds a size, were the variance known."""

    def tail(self, size: np.ndarray | float, df: float) -> np.ndarray:
        """The chance that it exceeds `size`, which keeps its digits however small it is.

        The trapezoid rule, which converges geometrically here, runs over the log of the estimated
        SD, centred where each integrand peaks.
        """
        size, df = np.asarray(size, dtype=float)[..., None], min(df, _NORMAL_DF)
        spread = 1 / np.sqrt(2 * df)
        nodes = np.arange(-9 * spread - 30 / df, 10 * spread + 12 / df, min(0.06, spread / 2))
        log_sd = nodes - np.log1p(size**2 / df) / 2

        def log_density(at: np.ndarray) -> np.ndarray:
            return df * (at - np.expm1(2 * at) / 2)

        tail = self.log_normal_tail(np.minimum(size * np.exp(log_sd), _SIZES[-1]))
        total = np.exp(log_density(log_sd) + tail).sum(axis=-1)
        return np.minimum(total / np.exp(log_density(nodes)).sum(), 1)

    @lru_cache(maxsize=256)  # noqa: B019
    def quantile(self, level: float, df: float) -> float:
        """The size that it stays below with probability `level`."""
        # It lies between the unadjusted limit and Bonferroni's.
        low, high = -special.stdtrit(df, (1 - level) / np.array([2, 2 * self.count]))
        return optimize.brentq(lambda t: self.tail(t, df) - (1 - level), 0.99 * low, 1.01 * high)


@cache
def tukey(means: int) -> LargestT:
    """For all pairs of so many means: the studentized range over √2, to about seven digits."""
    width, step = np.sqrt(2) * _SIZES[:, None], 0.125
    largest = width / 2 + np.arange(-7, 9, step)
    below = special.log_ndtr(largest)
    far_below = np.exp(special.log_ndtr(largest - width) - below)
    with np.errstate(divide="ignore"):
        any_far_below = np.log(-np.expm1((means - 1) * np.log1p(-far_below)))
    terms = (means - 1) * below + any_far_below - largest**2 / 2
    tail = special.logsumexp(terms, axis=1) + np.log(means * step / np.sqrt(2 * np.pi))
    return LargestT(means * (means - 1) // 2, interpolate.CubicSpline(_SIZES, tail))


def dunnett(correlation: np.ndarray) -> LargestT:
    """For statistics with any correlation, to about four digits.

    Given how the others depart from their regression on one, that one is the largest once it
    passes a threshold. Its own tail beyond that is exact, so fixed Sobol points serve at any p.
    """
    from scipy.stats import qmc

    count = len(correlation)
    power = int(np.clip(np.log2(2e7 / count**2), 8, 15))
    points = special.ndtri(qmc.Sobol(count, rng=0).random_base2(power).clip(1e-12))
    normal = points @ np.linalg.cholesky(correlation + 1e-10 * np.eye(count)).T
    logs: list[np.ndarray] = []
    for own, slopes in zip(normal.T, correlation.clip(-1 + 1e-9, 1 - 1e-9), strict=True):
        rest = normal - own[:, None] * slopes
        rest[:, len(logs)] = 0
        thresholds = np.sort((np.abs(rest) / (1 - np.sign(rest) * slopes)).max(axis=1))
        passed = np.searchsorted(thresholds, _SIZES, "right")
        beyond = np.append(np.logaddexp.accumulate(special.log_ndtr(-thresholds[::-1]))[::-1], -1e9)
        logs.append(
            np.logaddexp(np.log(passed.clip(1e-300)) + special.log_ndtr(-_SIZES), beyond[passed])
        )
    tail = special.logsumexp(logs, axis=0) + np.log(2) * (1 - power)
    return LargestT(count, interpolate.CubicSpline(_SIZES, tail))
