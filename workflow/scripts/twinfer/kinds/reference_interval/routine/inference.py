"""The posterior of the healthy part, averaged over shapes of disease.

It has several modes, which are found together by Fisher scoring. SciPy's optimisers take one at a
time, at many times the cost. Each gets Laplace's approximation, and its evidence as its weight.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from twinfer.kinds.reference_interval.routine import model, priors
from twinfer.kinds.reference_interval.routine.histogram import Histogram
from twinfer.kinds.reference_interval.routine.priors import Candidates

_DRAWS = 4000
_EXPLORING_WEIGHT = 3000
_OVERDISPERSED = 1.5
_STEPS = 25


@dataclass(frozen=True)
class Posterior:
    draws: np.ndarray
    """Rows of the healthy part's parameters, for results less `origin` in units of `unit`."""
    origin: float
    unit: float
    deviance: float
    """That of the likeliest candidate."""
    dispersion: float
    """The same over its degrees of freedom: about 1 or less if it fits."""
    bins: dict[str, np.ndarray]
    """The histogram, with the counts that the healthy and the ill are expected to give it."""

    @property
    def share(self) -> np.ndarray:
        return np.minimum(np.exp(self.draws[:, model.SIZE]), 1)

    @property
    def power(self) -> float:
        return self._typical[model.POWER]

    def values(self, scores: np.ndarray) -> np.ndarray:
        """The results so many SDs from the healthy median: (draw, score)."""
        return self.origin + self.unit * model.healthy_value(self.draws, scores)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Results as SDs from the healthy median, on the posterior's median scale."""
        scaled = np.maximum((values - self.origin) / self.unit, 1e-12)
        return model.healthy_score(self._typical, scaled)

    @cached_property
    def _typical(self) -> np.ndarray:
        return np.median(self.draws, axis=0)


@dataclass(frozen=True)
class _Modes:
    candidates: Candidates
    curvatures: np.ndarray
    log_evidence: np.ndarray
    deviances: np.ndarray

    def distinct(self, within: float, most: int) -> np.ndarray:
        """The likeliest, less those that are one mode of one candidate, reached from two starts."""
        found, kept = self.candidates, list[int]()
        labels = [row.tobytes() for row in np.c_[found.families, found.means, found.sds]]
        for row in np.argsort(-self.log_evidence):
            if self.log_evidence[row] < self.log_evidence.max() - within or len(kept) == most:
                break
            twins = [other for other in kept if labels[other] == labels[row]]
            gaps = found.points[twins] - found.points[row]
            if not (((gaps @ self.curvatures[row]) * gaps).sum(axis=1) < 4).any():
                kept.append(row)
        return np.array(kept)


# A step into nonsense gives NaN, and is taken back.
@np.errstate(all="ignore")
def infer(histogram: Histogram, limits: str, rng: np.random.Generator) -> Posterior:
    edges, n = histogram.edges, histogram.counts.sum()
    below = histogram.counts.cumsum()[:-1] / n
    # A quantity that takes either sign has no natural zero, so a distant one serves.
    origin = edges[0] - 2 * np.ptp(edges) if (edges <= 0).sum() > 2 else 0.0
    below, edges = below[edges > origin], edges[edges > origin] - origin
    unit = float(np.interp(0.5, below, edges))
    mixture, shares = model.Mixture(edges / unit), np.diff(np.r_[0, below, 1])
    weight = histogram.weight
    starts = priors.to_explore(mixture.edges, below, limits)
    rough = _climb(mixture, shares, min(weight, _EXPLORING_WEIGHT), starts, _STEPS)
    candidates = priors.refined(rough.candidates[rough.distinct(within=15, most=8)])
    modes = _climb(mixture, shares, weight, candidates, _STEPS)
    deviance = modes.deviances[modes.log_evidence.argmax()]
    if (dispersion := deviance / max(len(shares) - 6, 6)) > _OVERDISPERSED:
        modes = _climb(mixture, shares, weight / dispersion, modes.candidates, _STEPS)
    kept = modes.distinct(within=8, most=40)
    weights, found = special.softmax(modes.log_evidence[kept]), modes.candidates[kept]
    healthy = model.SIZE + 1
    roots = np.linalg.cholesky(np.linalg.inv(modes.curvatures[kept])[:, :healthy, :healthy])
    drawn = np.searchsorted(weights.cumsum(), (np.arange(_DRAWS) + 0.5) / _DRAWS)
    noise = np.einsum("dij,dj->di", roots[drawn], rng.normal(size=(_DRAWS, healthy)))
    draws = rng.permutation(found.points[drawn, :healthy] + noise)
    well = model.healthy_shares(found.points, mixture.edges)
    ill = mixture.shares(found.points, found.families)[0] - well
    ends = np.r_[-np.inf, histogram.edges[histogram.edges > origin], np.inf]
    bins = {"from": ends[:-1], "to": ends[1:], "count": np.rint(n * shares).astype(int)}
    bins |= {"healthy": n * weights @ well, "ill": n * weights @ ill}
    return Posterior(draws, origin, unit, deviance, dispersion, bins)


def _climb(
    mixture: model.Mixture, shares: np.ndarray, weight: float, starts: Candidates, steps: int
) -> _Modes:
    """Levenberg and Marquardt's steps, on a Poisson likelihood for `weight` results."""
    identity = np.eye(model.PARAMETERS)

    def survey(points: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
        expected, slopes = mixture.shares(points, starts.families[rows])
        expected, sds = expected + 1e-12, starts.sds[rows]
        pulls = (points - starts.means[rows]) / sds
        deviance = 2 * weight * special.kl_div(shares, expected).sum(axis=1)
        slope = weight * (slopes @ (shares / expected - 1)[..., None])[..., 0] - pulls / sds
        curvature = weight * (slopes / expected[:, None]) @ slopes.transpose(0, 2, 1)
        height = -(deviance + (pulls**2).sum(axis=1)) / 2
        height[~np.isfinite(height + slope.sum(axis=1))] = -np.inf
        return [points, height, slope, curvature + identity / sds[:, None] ** 2, deviance]

    state = survey(starts.points.copy(), np.arange(len(starts.points)))
    points, heights, slopes, curvatures, deviances = state
    rows, damping = np.flatnonzero(np.isfinite(heights)), np.full(len(points), 10.0)
    for left in range(steps, 0, -1):
        damped = curvatures[rows] + damping[rows, None, None] * identity
        step = np.linalg.solve(damped, slopes[rows, :, None])[..., 0]
        step /= np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
        promise = (step * slopes[rows]).sum(axis=1)
        tried = survey(points[rows] + step, rows)
        better = tried[1] > heights[rows]
        for held, new in zip(state, tried, strict=True):
            held[rows[better]] = new[better]
        damping[rows] = np.where(better, damping[rows] / 4, 6 * damping[rows] + 3)
        hopeful = heights[rows] + 2 * left * promise > heights.max() - 25
        if not len(rows := rows[hopeful & (promise > 0.02)]):
            break
    volumes = -np.linalg.slogdet(curvatures)[1] / 2 - np.log(starts.sds).sum(axis=1)
    evidence = np.fmax(heights + volumes + starts.log_weights, -np.inf)
    return _Modes(replace(starts, points=points), curvatures, evidence, deviances)
