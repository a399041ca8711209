"""The gradient and Hessian of a mixture's log likelihood, for Newton's method."""

import numpy as np

from twinfer.kinds.mixture.likelihood import TIE_PENALTY, Mixtures, features, shares
from twinfer.kinds.mixture.nodes import Nodes


def derivatives(nodes: Nodes, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each point, by Louis's identity: the Hessian given the memberships, plus their variance.

    References
    ----------
    Louis (1982), Journal of the Royal Statistical Society B 44, 226-233.
    """
    mixtures = Mixtures.from_points(points)
    size, basis = len(mixtures.means), features(nodes.values, nodes.widths)
    held = shares(mixtures.coefficients @ basis).swapaxes(0, 1)
    inverse_sds = np.exp(-mixtures.log_sds).T[..., None]
    z = (nodes.values - mixtures.means.T[..., None]) * inverse_sds
    penalties = 8 * TIE_PENALTY * inverse_sds**8 * basis[3]
    # Of each component's weighted log density, by its mean, log SD and log weight.
    slopes = np.stack([z * inverse_sds, z * z - 1 + penalties, np.ones_like(z)], axis=2)
    scores = slopes * held[:, :, None]
    totals = scores @ nodes.counts
    within = (scores * nodes.counts) @ slopes.mT
    within[..., 0, 0] -= totals[..., 2] * inverse_sds[..., 0] ** 2
    within[..., [0, 1], [1, 0]] -= 2 * totals[..., :1]
    within[..., 1, 1] -= (held * (2 * z * z + 8 * penalties)) @ nodes.counts
    scores = scores.swapaxes(1, 2).reshape(len(points), 3 * size, -1)
    hessians = np.einsum("fkab,kl->fakbl", within, np.eye(size)).reshape(-1, 3 * size, 3 * size)
    hessians -= (scores * nodes.counts) @ scores.mT
    gradients = totals.mT.reshape(len(points), -1)
    # The weights must sum to 1, and the first's log odds are fixed.
    weights = np.exp(mixtures.log_weights).T
    gradients[:, 2 * size :] -= nodes.n * weights
    spread = weights[:, None] * (np.eye(size) - weights[..., None])
    hessians[:, 2 * size :, 2 * size :] -= nodes.n * spread
    free = np.delete(np.arange(3 * size), 2 * size)
    return gradients[:, free], hessians[:, free[:, None], free]
