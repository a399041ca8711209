"""The maxima of many submodels of a logistic model, climbed together.

Newton's method would form each one's information at every step, which in a wide model costs as
much as all their gradients. BFGS starts from the whole model's information instead.
"""

from collections.abc import Sequence

import numpy as np

from twinfer.stats.logistic import Likelihood, Maximum, maximise

_TOGETHER = 32
_MOST_PASSES = 15
# Twice the log likelihood that may be left to gain.
_SETTLED = 1e-8
# A move in log odds beyond which the whole model's information says too little.
_FARTHEST = 25


def submodel_maxima(
    likelihood: Likelihood, top: Maximum, spans: Sequence[np.ndarray]
) -> list[float]:
    """The largest log likelihood along the orthonormal columns of each span. `top` is finite."""
    maxima = []
    for at in range(0, len(spans), _TOGETHER):
        some = spans[at : at + _TOGETHER]
        for span, point, value, settled in zip(some, *_climb(likelihood, top, some), strict=True):
            if settled:
                maxima.append(value)
            else:
                start = span @ (point @ span) * (value > -np.log(2) * likelihood.counts.sum())
                maxima.append(maximise(likelihood, start, span, known_finite=True).value)
    return maxima


def _climb(
    likelihood: Likelihood, top: Maximum, spans: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last points, their log likelihoods, and which are proven to be at the maximum.

    Where no row's log odds have moved by over m, the information is at least exp(−m) times that
    at `top`. So the gradient bounds what is left to gain.
    """
    root = np.linalg.cholesky(top.information)
    whiten, centre = np.linalg.inv(root).T, top.point @ root
    longest = np.sqrt(likelihood.squared_lengths(whiten).max())
    axes = (np.linalg.qr(root.T @ span)[0] for span in spans)
    projections = np.array([own @ own.T for own in axes])
    points, inverses = projections @ centre, projections.copy()
    values, settled = np.full(len(spans), -np.inf), np.zeros(len(spans), dtype=bool)
    gradients, steps = np.zeros((2, *points.shape))
    moving = np.arange(len(spans))
    for _ in range(_MOST_PASSES):
        moves = longest * np.linalg.norm(points + steps - centre, axis=1)
        if not len(moving := moving[moves[moving] < _FARTHEST]):
            break
        points[moving] += steps[moving]
        values[moving], slopes = likelihood.slopes(points[moving] @ whiten.T)
        slopes = _times(projections[moving], slopes @ whiten)
        inverses[moving] = _updated(inverses[moving], steps[moving], gradients[moving] - slopes)
        gradients[moving], steps[moving] = slopes, _times(inverses[moving], slopes)
        settled[moving] = np.square(slopes).sum(axis=1) * np.exp(moves[moving]) < _SETTLED
        moving = moving[~settled[moving]]
    return points @ whiten.T, values, settled


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


def _updated(inverses: np.ndarray, steps: np.ndarray, falls: np.ndarray) -> np.ndarray:
    """The BFGS update of each inverse information, from a step and the gradient's fall over it."""
    bends = (steps * falls).sum(axis=1, keepdims=True)
    scaled = np.divide(steps, bends, out=np.zeros_like(steps), where=bends > 0)
    expected = _times(inverses, falls)
    change = (bends + (expected * falls).sum(axis=1, keepdims=True)) / 2 * scaled - expected
    outer = scaled[:, :, None] * change[:, None]
    return inverses + outer + outer.mT
