"""Means and SDs under narrow Student t priors, which a chain's draws can get wrong.

A coefficient that such a prior holds back escapes to the data's value once in thousands of draws,
and those few can carry most of its variance. Importance sampling proposes escapes often, alone and
together, and weights each by its true rate. It treats a t as a normal of uncertain precision.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from twinfer.bayes.prior_spec import Prior

_BATCH_CELLS = 2**19
_MOST_CELLS = 4e6
_MOST_WORK = 3e10
_MOST_BINS = 4000
# The data must allow a value this many of a prior's scales away for an escape to matter.
_FAR = 10
_WANTED_ERROR = 0.01


@dataclass(frozen=True)
class Moments:
    mean: np.ndarray
    root: np.ndarray
    """Of the covariance."""
    error: float
    """The largest Monte Carlo error of a mean or an SD, as a share of that SD."""

    def of(self, weights: np.ndarray) -> np.ndarray:
        """The mean and SD of each weighted sum, as a row."""
        return np.c_[weights @ self.mean, np.linalg.norm(weights @ self.root, axis=1)]


@dataclass(frozen=True)
class _Axis:
    """Two histograms of one logarithm: as it is in the draws, and as it would be in an escape."""

    edges: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, drawn: np.ndarray, centre: float, width: float) -> "_Axis":
        low, high = min(drawn.min(), centre - 8 * width), max(drawn.max(), centre) + 3 * width
        bins = min(int(3 * (high - low) / width), _MOST_BINS)
        counts, edges = np.histogram(drawn, bins, (low, high))
        near = special.softmax(-np.square(((edges[1:] + edges[:-1]) / 2 - centre) / width) / 3)
        return cls(edges, np.array([counts / counts.sum(), (near + 1 / bins) / 2]))

    def draw(self, escaping: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Values, and the density of each under both histograms, up to a constant."""
        usual, escaped = (rng.choice(len(p), len(escaping), p=p) for p in self.shares)
        bins = np.where(escaping, escaped, usual)
        return rng.uniform(self.edges[bins], self.edges[bins + 1]), self.shares[:, bins]


@dataclass(frozen=True)
class Excursions:
    """A point whose likelihood is nearly normal(0, σ), and priors on `rows @ point - gaps`.

    The first rows have standard t priors with this `freedom`, and the others standard normal ones.
    """

    rows: np.ndarray
    gaps: np.ndarray
    freedom: np.ndarray

    @classmethod
    def of(cls, priors: Sequence[Prior], rows: np.ndarray, values: np.ndarray) -> "Excursions":
        """From a prior on each element of `values + rows @ point`."""
        proper = [at for at, prior in enumerate(priors) if prior.proper]
        order = sorted(proper, key=lambda at: priors[at].family != "student_t")
        centres, scales = np.reshape([priors[at].parameters[-2:] for at in order], (-1, 2)).T
        freedom = [prior.parameters[0] for prior in priors if prior.family == "student_t"]
        gaps = (centres - values[order]) / scales
        return cls(rows[order] / scales[:, None], gaps, np.array(freedom))

    @property
    def data_weights(self) -> np.ndarray:
        """Each t prior's expected precision if the point stays where the data put it."""
        squares = self.gaps**2 + np.square(self.rows).sum(axis=1)
        return (self.freedom + 1) / (self.freedom + squares[: len(self.freedom)])

    @property
    def possible(self) -> bool:
        reach = np.abs(self.gaps) + 2 * np.linalg.norm(self.rows, axis=1)
        return bool((reach[: len(self.freedom)] > _FAR).any())

    def moments(
        self,
        points: np.ndarray,
        log_sigma: tuple[np.ndarray, float],
        log_rest: Callable[[np.ndarray, np.ndarray], np.ndarray],
        terms: np.ndarray,
        rng: np.random.Generator,
    ) -> Moments:
        """Those of `terms @ point`.

        `points` are a chain's draws, as rows. `log_sigma` has its draws of log σ, and their SD
        under the likelihood. `log_rest(points, log σ)` is the log posterior less these priors.
        """
        size = points.shape[1]
        axes = [*self._precision_axes(points, rng), _Axis.of(log_sigma[0], 0, log_sigma[1])]
        batch, most = max(_BATCH_CELLS // size**2, 8), min(_MOST_CELLS / size, _MOST_WORK / size**3)
        values, log_weights, due = [], [], min(20_000, most)
        while True:
            logs, log_proposal = _propose(axes, min(batch, 5000), rng)
            drawn, log_ratio = self._given(logs, rng)
            values.append(drawn @ terms.T)
            log_weights.append(log_ratio + log_rest(drawn, logs[:, -1]) - log_proposal)
            if (count := len(values) * len(drawn)) >= due:
                found = _weighted(np.vstack(values), special.softmax(np.hstack(log_weights)))
                if found.error <= _WANTED_ERROR or count >= most:
                    return found
                due = min(1.5 * count, most)

    def _precision_axes(self, points: np.ndarray, rng: np.random.Generator) -> list[_Axis]:
        axes = []
        for row, gap, df, weight in zip(
            self.rows, self.gaps, self.freedom, self.data_weights, strict=False
        ):
            precisions = rng.chisquare(df + 1, len(points)) / (df + (points @ row - gap) ** 2)
            axes.append(_Axis.of(np.log(precisions), np.log(weight), np.sqrt(3 / (df + 1))))
        return axes

    def _given(self, logs: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A point for each row of log precisions and log σ, and log(priors / its density)."""
        heavy, size = len(self.freedom), self.rows.shape[1]
        weights = np.ones((len(logs), len(self.rows)))
        weights[:, :heavy] = np.exp(logs[:, :-1])
        priors = np.c_[self.rows, self.gaps] * np.sqrt(weights)[..., None]
        data = np.eye(size, size + 1) * np.exp(-logs[:, -1, None, None])
        factor = np.asarray(np.linalg.qr(np.hstack([priors, data]), mode="r"))[:, :size]
        scores = rng.standard_normal((len(logs), size))
        points = np.linalg.solve(factor[..., :-1], (factor[..., -1] + scores)[..., None])[..., 0]
        twice = logs[:, :-1] @ (self.freedom + 1) - weights[:, :heavy] @ self.freedom
        twice += np.sum(scores**2, axis=1)
        twice -= np.sum(weights * (points @ self.rows.T - self.gaps) ** 2, axis=1)
        return points, twice / 2 - np.log(np.abs(factor.diagonal(axis1=1, axis2=2))).sum(axis=1)


def _propose(
    axes: Sequence[_Axis], count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows in which none, a few, half or all of the axes escape, and their log density."""
    chances = np.array([0, 1 / len(axes), min(2 / len(axes), 0.5), 0.5, 1])
    shares = np.array([0.4, 0.25, 0.15, 0.1, 0.1])
    chance = rng.choice(chances, count, p=shares)
    logs, parts = [], np.log(shares)[:, None]
    for axis in axes:
        values, densities = axis.draw(rng.random(count) < chance, rng)
        logs.append(values)
        with np.errstate(divide="ignore"):
            parts = parts + np.log(np.c_[1 - chances, chances] @ densities)
    return np.transpose(logs), special.logsumexp(parts, axis=0)


def _weighted(values: np.ndarray, weights: np.ndarray) -> Moments:
    mean = weights @ values
    values -= mean
    sds = np.sqrt(weights @ values**2)
    with np.errstate(all="ignore"):
        values /= sds
    variances = weights**2 @ values**2, weights**2 @ ((values**2 - 1) / 2) ** 2
    root = np.asarray(np.linalg.qr(values * np.sqrt(weights)[:, None], "r")).T * sds[:, None]
    return Moments(mean, root, float(np.sqrt(max(np.max(variances), weights @ weights))))
