"""Newton's method for the logistic likelihoods of a batch of resamples."""

from dataclasses import dataclass

import numpy as np

from twinfer.kinds.stability.model import Model
from twinfer.kinds.stability.sweep import Sweeps
from twinfer.resampling.totals import sample_sizes, tiles
from twinfer.stats.logistic import log_sigmoid

_MOST_STEPS = 100
# A fit has settled once its last step lowers the deviance by less.
LAST_GAIN = 1e-6


@dataclass
class Solution:
    coefficients: np.ndarray
    loss: np.ndarray
    """Under separation, the deviance's lower bound."""
    worst: np.ndarray
    """The largest part of half the deviance that is one row's."""
    separated: np.ndarray
    inverse: np.ndarray
    """Of the information, before the last step."""

    def take(self, resamples: np.ndarray) -> "Solution":
        return Solution(*(part.take(resamples, axis=-1) for part in vars(self).values()))

    def put(self, resamples: np.ndarray, new: "Solution") -> None:
        for part, values in zip(vars(self).values(), vars(new).values(), strict=True):
            part[..., resamples] = values


def climb(
    model: Model, counts: np.ndarray, held: np.ndarray, start: np.ndarray, worst: np.ndarray
) -> Solution:
    """Climb all the likelihoods at once, retiring each as it settles. A failure's loss is NaN.

    `worst` is that of the fits that `start` comes from, or 0.
    """
    width, total = held.shape
    found = Solution(
        np.zeros(held.shape),
        np.full(total, np.nan),
        np.zeros(total),
        np.ones(total, bool),
        np.zeros((width, width, total)),
    )
    live, point, step = np.arange(total), np.zeros(held.shape), start
    loss, worst = 2 * np.log(2) * sample_sizes(counts), np.maximum(worst, 5)
    for _ in range(_MOST_STEPS):
        new_loss, new_worst, system = _expand(model, counts, point + step)
        # A step that gains overall can still strand a rare level where it has no curvature left.
        better = (new_loss <= loss + 1e-9 * (1 + loss)) & (new_worst <= 2 * worst + 5)
        newton = Sweeps.of(system, held)
        point = np.where(better, point + step, point)
        step = np.where(better, newton.coefficients, step / 2)
        loss, worst = np.where(better, new_loss, loss), np.where(better, new_worst, worst)
        gain = -newton.residual
        near = np.flatnonzero(better & (gain < LAST_GAIN))
        # As in `stats.logistic.maximise`, a short step proves that the maximum is finite.
        finite = _short(model, counts[near], step[:, near]) & ~newton.aliased[:, near].any(axis=0)
        settled = finite | (gain[near] < 1e-9)
        done = near[settled]
        if len(done):
            last = point[:, done] + step[:, done], loss[done] - gain[done], worst[done]
            found.put(live[done], Solution(*last, ~finite[settled], newton.take(done).inverse()))
            going = np.delete(np.arange(len(live)), done)
            live, counts, loss, worst = live[going], counts[going], loss[going], worst[going]
            point, step, held = point[:, going], step[:, going], held[:, going]
        if not len(live):
            break
    return found


def _short(model: Model, counts: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Whether each step moves the log odds of every row in its resample by under a half."""
    # By Cauchy-Schwarz, most are short whichever rows were drawn.
    short = model.leverages.max() * (model.gram @ steps * steps).sum(axis=0) < 0.25
    doubtful = np.flatnonzero(~short)
    short[doubtful] = True
    for some, rows in tiles((len(doubtful), counts.shape[1])):
        at = doubtful[some]
        moves = steps[:, at].T @ model.columns[:-1, rows] * (counts[at, rows] > 0)
        short[at] &= np.abs(moves).max(axis=1) < 0.5
    return short


def _expand(
    model: Model, counts: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The deviance, the worst row's part of it, and the information bordered by the gradient."""
    loss, worst = np.zeros((2, len(counts)))
    gradients = np.zeros((len(points) + 1, len(counts)))

    def weights_of(some: slice, rows: slice) -> np.ndarray:
        signed = model.columns[:-1, rows] * model.columns[-1, rows]
        times = counts[some, rows].astype(float)
        fitted = log_sigmoid(points[:, some].T @ signed)
        hit = np.exp(fitted)
        fitted *= times
        loss[some] -= 2 * fitted.sum(axis=1)
        worst[some] = np.maximum(worst[some], -fitted.min(axis=1))
        missed = np.multiply(np.subtract(1, hit, out=fitted), times, out=fitted)
        gradients[:-1, some] += signed @ missed.T
        return np.multiply(hit, missed, out=hit)

    system = model.products.weighted_by(weights_of, len(counts))
    system[-1] = system[:, -1] = gradients
    return loss, worst, system
