"""Fitting the proposal to a posterior by importance-weighted EM."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from twinfer.bayes.proposal import Proposal

_MOST_COMPONENTS = 64


@dataclass(frozen=True)
class Batch:
    """Independent draws from a proposal, as columns."""

    points: np.ndarray
    log_ratios: np.ndarray
    """Of the target's density to the proposal's."""

    def weights(self) -> np.ndarray:
        ratios = np.exp(self.log_ratios - self.log_ratios.max())
        return ratios / ratios.sum()

    @cached_property
    def steps_per_draw(self) -> float:
        """The autocorrelation time that an independence sampler would have with this proposal."""
        weights = np.sort(self.weights())
        weights = weights[weights > 0]
        above = np.arange(len(weights))[::-1]
        acceptance = (np.cumsum(weights) / weights + above) / len(self.log_ratios)
        return float(weights @ (2 / acceptance - 1))

    @cached_property
    def counts(self) -> np.ndarray:
        """Weights that add up to their effective number, capped so that a few cannot rule a fit."""
        possible = np.sort(self.log_ratios[np.isfinite(self.log_ratios)])
        cap = possible[-math.isqrt(len(possible))]
        weights = np.exp(np.minimum(self.log_ratios - cap, 0))
        return weights * weights.sum() / (weights @ weights)


def improve(proposal: Proposal, batches: Sequence[Batch], rng: np.random.Generator) -> Proposal:
    """Refit to the latest batches, with new components where the newest found too few points."""
    newest = batches[-1]
    size, drawn = newest.points.shape
    points = np.concatenate([batch.points for batch in batches], axis=1)
    counts = np.concatenate([batch.counts for batch in batches])
    components = len(proposal.weights)
    affordable = min(_MOST_COMPONENTS, counts.sum() // (2 * size * size + 40))
    extra = int(min(affordable - components, 1 + components // 2, math.isqrt(drawn) // 4))
    if extra > 0:
        neglect = np.square(newest.counts)
        chosen = rng.choice(drawn, extra, replace=False, p=neglect / neglect.sum())
        proposal = proposal.with_components_at(newest.points[:, chosen])
    points, counts = _condensed(points, counts, rng)
    # Many components fitted to convergence would shrink onto the points already seen.
    for _ in range(max(1, 3 - len(proposal.weights) // 6)):
        proposal = proposal.refitted(points, counts)
    # While the fit is poor, erring on the wide side lets it find what it misses.
    widening = 1 + 0.25 * max(0, 1 - 3 / newest.steps_per_draw) / math.sqrt(size)
    return replace(proposal, scales=widening * proposal.scales)


def _condensed(
    points: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Drop most points of little weight, which cost EM as much as any, and reweight the rest."""
    chances = np.minimum(1, 2 * counts)
    kept = rng.random(len(counts)) < chances
    return points.compress(kept, axis=1), counts[kept] / chances[kept]
