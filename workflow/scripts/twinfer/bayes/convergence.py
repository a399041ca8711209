"""Rank-normalised R-hat, effective sample sizes and the Monte Carlo error of a mean.

ArviZ has the same, but is slow to import, and these are computed while sampling goes on.

References
----------
Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), Bayesian Analysis 16, 667-718.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtri


@dataclass(frozen=True)
class Diagnostics:
    r_hat: float
    ess_bulk: float
    ess_tail: float
    mcse: float


def diagnose(chains: np.ndarray) -> Diagnostics:
    """Diagnose one term's draws, of shape (chains, draws), as R's `posterior` package does."""
    count, half = len(chains), chains.shape[1] // 2
    # Time runs down the rows, so that a lagged product is one dot product.
    split = np.empty((half, 2 * count))
    split[:, :count], split[:, count:] = chains[:, :half].T, chains[:, -half:].T
    order = split.argsort(axis=None)
    rising = split.take(order)
    if not 0 < (width := float(rising[-1]) - float(rising[0])) < math.inf:
        return Diagnostics(math.inf, 0.0, 0.0, math.nan)
    bulk = _Series(_scores(rising, order).reshape(split.shape))
    limits = (rising[int(share * (split.size - 1))] for share in (0.05, 0.95))
    ess_tail = min(_Series((split <= limit).astype(float)).effective_size() for limit in limits)
    middle = split.size // 2
    median = (rising[middle - 1] + rising[middle]) / 2
    # Outward from the median, the distances are two rising runs, which a stable sort just merges.
    distances = np.append(median - rising[middle - 1 :: -1], rising[middle:] - median)
    places, merged = (
        np.append(order[middle - 1 :: -1], order[middle:]),
        distances.argsort(kind="stable"),
    )
    folded = _Series(_scores(distances.take(merged), places.take(merged)).reshape(split.shape))
    split -= median
    split *= 1 / width
    scaled = _Series(split)
    return Diagnostics(
        r_hat=max(bulk.r_hat(), folded.r_hat()),
        ess_bulk=bulk.effective_size(),
        ess_tail=ess_tail,
        mcse=width * scaled.sd / math.sqrt(scaled.effective_size()),
    )


@lru_cache(maxsize=1)
def _score_table(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Blom's scores of the ranks 1, 1.5, 2, ..., and of whole ranks. Every term shares them."""
    lower = ndtri((np.arange(2, size + 2) / 2 - 0.375) / (size + 0.25))
    halves = np.concatenate([lower, -lower[-2::-1]])
    return halves, halves[::2].copy()


def _scores(rising: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Rising values' normal scores, put in these places.

    Ties, as from rejected proposals, share their mean rank.
    """
    (halves, whole), scores = _score_table(len(rising)), np.empty(len(rising))
    scores[places] = whole
    if len(tied := np.flatnonzero(rising[1:] == rising[:-1])):
        ends = np.flatnonzero(np.append(tied[1:] - tied[:-1] > 1, True))
        lengths = ends - np.append(-1, ends[:-1])
        shared = halves[2 * tied[ends] + 2 - lengths].repeat(lengths)
        scores[places[tied]] = scores[places[tied + 1]] = shared
    return scores


class _Series:
    """Split chains as columns, with the variance within them and that of all draws."""

    def __init__(self, split: np.ndarray) -> None:
        """`split` is overwritten."""
        length, count = split.shape
        # Dot products, because numpy's own mean and variance take several times as long here.
        means = np.full(length, 1 / length) @ split
        split -= means
        self.centred, offsets = split, means - means.sum() / count
        squares, between = float(np.vdot(self.centred, self.centred)), float(offsets @ offsets)
        self.within = squares / count / (length - 1)
        self.overall = squares / split.size + between / (count - 1)
        self.sd = math.sqrt((squares + length * between) / (split.size - 1))

    def r_hat(self) -> float:
        return math.sqrt(self.overall / self.within) if self.within else math.inf

    def _correlation(self, lag: int) -> float:
        covariance = float(np.vdot(self.centred[lag:], self.centred[:-lag])) / self.centred.size
        return 1 - (self.within - covariance) / self.overall

    def effective_size(self) -> float:
        """By Geyer's initial monotone sequence, which here ends too soon for an FFT to pay."""
        (length, count), size = self.centred.shape, self.centred.size
        if not self.within:
            return float(count)
        total, smallest = 0.0, math.inf
        lag, even, odd = 0, 1.0, self._correlation(1)
        while lag < length - 5 and even + odd > 0:
            smallest = min(smallest, even + odd)
            total += smallest
            lag += 2
            even, odd = self._correlation(lag), self._correlation(lag + 1)
        return size / max(2 * total - 1 + max(even, 0), 1 / math.log10(size))
