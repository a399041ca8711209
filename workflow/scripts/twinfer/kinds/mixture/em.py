"""Local maxima of a mixture's likelihood, by EM from many starts at once.

SciPy and statsmodels have no normal mixture, and this one must allow for counts and rounding.
"""

import numpy as np

from twinfer.kinds.mixture import likelihood
from twinfer.kinds.mixture.likelihood import TIE_PENALTY, Mixtures, features, shares
from twinfer.kinds.mixture.nodes import Nodes


def local_maxima(nodes: Nodes, size: int, rng: np.random.Generator) -> np.ndarray:
    """Points near the distinct maxima, highest first. Starts that end together are merged."""
    mixtures = _starts(nodes, size, rng)
    for steps in (15, 25, 40) if size > 1 else (1,):
        mixtures = iterate(mixtures, nodes, steps)
        heights = likelihood.log_likelihood(mixtures, nodes)
        points = mixtures.points()[np.argsort(-heights, kind="stable")]
        near = np.abs(points[:, None, size:] - points[:, size:]).max(axis=2) < 0.15
        shifts = np.abs(points[:, None, :size] - points[:, :size])
        near &= (shifts < 0.3 * np.exp(points[:, size : 2 * size])).all(axis=2)
        points = points[~np.tril(near, -1).any(axis=1)]
        mixtures = Mixtures.from_points(points)
    return points


def _starts(nodes: Nodes, size: int, rng: np.random.Generator) -> Mixtures:
    """Half put means where the rows are. Half spread them out, to find small, distant groups."""
    count = 1 + 8 * size * (size - 1)
    chances = np.tile(nodes.counts, (count, 1))
    distances = np.full_like(chances, np.inf)
    means = np.empty((size, count))
    for component in range(size):
        picks = np.argmax(chances / rng.exponential(size=chances.shape), axis=1)
        means[component] = nodes.values[picks]
        distances = np.minimum(distances, np.square(nodes.values - means[component, :, None]))
        chances = nodes.counts * np.where(np.arange(count)[:, None] % 2, distances, distances > 0)
    log_sds = rng.uniform(-1.5, 0.3, means.shape)
    return Mixtures(means, log_sds, np.full(means.shape, -np.log(size)))


def iterate(mixtures: Mixtures, nodes: Nodes, steps: int) -> Mixtures:
    basis = features(nodes.values, nodes.widths)
    weighted = np.ascontiguousarray((basis * nodes.counts).T)
    # A component on one untied value has unbounded likelihood. This much spread keeps it finite.
    least = np.square(np.median(np.diff(nodes.values)) / 2)
    for _ in range(steps):
        sums = (shares(mixtures.coefficients @ basis) @ weighted).transpose(2, 0, 1)
        rows = sums[0] + 1e-9
        means = sums[1] / rows
        spread = np.maximum(sums[2] / rows - means * means, 0) + least / rows**2
        # Exact where either the spread or the tie penalty rules, and close between.
        variances = (spread**4 + 8 * TIE_PENALTY * sums[3] / rows + 1e-120) ** 0.25
        mixtures = Mixtures(means, np.log(variances) / 2, np.log(rows / nodes.n))
    return mixtures
