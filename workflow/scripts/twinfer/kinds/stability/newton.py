"""Newton's method for the logistic likelihoods of a batch of resamples."""

from dataclasses import dataclass

import numpy as np

from twinfer.kinds.stability.model import Model
from twinfer.kinds.stability.sweep import Sweeps
from twinfer.resampling.totals import sample_sizes, tiles

_MOST_STEPS = 100
# A fit has settled once its last step lowers the deviance by less.
LAST_GAIN = 1e-6
# The same under separation, where the deviance only nears its bound.
_LAST_SEPARATED_GAIN = 1e-9
# Log odds beyond which a row is fitted perfectly, and moving it changes nothing.
_CERTAIN = 18
# Just above rounding error, so that a column that is not held, or has no curvature, stays put.
_RIDGE = 1e-14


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
    points, losses, worsts = np.zeros(held.shape), np.full(total, np.nan), np.zeros(total)
    proved, systems = np.zeros(total, bool), np.zeros((width + 1, width + 1, total))
    live, point, step, last_gain = np.arange(total), np.zeros(held.shape), start, np.zeros(total)
    loss, worst = 2 * np.log(2) * sample_sizes(counts), np.maximum(worst, 5)
    for _ in range(_MOST_STEPS):
        new_loss, new_worst, system = _expand(model, counts, point + step)
        # A step that gains overall can still strand a rare level where it has no curvature left.
        better = (new_loss <= loss + 1e-9 * (1 + loss)) & (new_worst <= 2 * worst + 5)
        newton, gain = _newton(system, held[:, live])
        point = np.where(better, point + step, point)
        step = np.where(better, newton * _stride(gain, last_gain), step / 2)
        loss, worst = np.where(better, new_loss, loss), np.where(better, new_worst, worst)
        near = np.flatnonzero(better & (gain < LAST_GAIN))
        # A short step proves that the maximum is finite.
        short = _short(model, counts[near], newton[:, near], 0.5)
        proved[live[near]] = short
        done = near[short | (gain[near] < _LAST_SEPARATED_GAIN)]
        at, going = live[done], np.delete(np.arange(len(live)), done)
        points[:, at], systems[..., at] = (point + newton)[:, done], system[..., done]
        losses[at], worsts[at] = (loss - gain)[done], worst[done]
        live, counts, loss, worst = live[going], counts[going], loss[going], worst[going]
        point, step, last_gain = point[:, going], step[:, going], gain[going]
        if not len(live):
            break
    curvature = Sweeps.of(systems, held)
    separated = ~proved | curvature.aliased.any(axis=0)
    return Solution(points, losses, worsts, separated, curvature.inverse())


def bracket(
    model: Model, counts: np.ndarray, held: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bounds on the least deviance from a single look at the likelihood, and where to look next.

    If Newton's step moves no row's log odds by 1, the chances that it predicts lie between 0 and
    1 and solve the score equations. By duality, at most twice its gain is then left to win.
    """
    loss, _, system = _expand(model, counts, start)
    step, gain = _newton(system, held)
    short = _short(model, counts, step, 1, start)
    return np.where(short, loss - 2 * gain, 0), loss, start + step


def _newton(system: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The steps, and the fall in deviance that each promises.

    Sweeping would be as fast for a whole batch, but far slower for the few that settle last.
    """
    information, gradient = system[:-1, :-1] * (held & held[:, None]), system[:-1, -1] * held
    information[np.diag_indices(len(held))] += _RIDGE
    steps = np.linalg.solve(information.T, gradient.T[..., None])[..., 0].T
    return steps, (steps * gradient).sum(axis=0)


@np.errstate(all="ignore")
def _stride(gain: np.ndarray, last_gain: np.ndarray) -> np.ndarray:
    """Under separation each step gains 1/e of the last, so all that remain are taken as one."""
    separating = (gain < 0.1) & (np.abs(np.log(last_gain / gain) - 1) < 0.15)
    return np.where(separating, np.maximum(np.log(gain / _LAST_SEPARATED_GAIN) + 1, 1), 1)


def _short(
    model: Model, counts: np.ndarray, steps: np.ndarray, limit: float, at: np.ndarray | None = None
) -> np.ndarray:
    """Whether each step moves the log odds of every row in its resample by less than the limit.

    Given the points that the steps are `at`, rows that these fit perfectly do not count.
    """
    # By Cauchy-Schwarz, most are short whichever rows were drawn.
    short = model.leverages.max() * (model.gram @ steps * steps).sum(axis=0) < limit**2
    doubtful = np.flatnonzero(~short)
    short[doubtful] = True
    for some, rows in tiles((len(doubtful), counts.shape[1])):
        own, signed = doubtful[some], model.signed[:, rows]
        far = (np.abs(steps[:, own].T @ signed) >= limit) & (counts[own, rows] > 0)
        if at is not None:
            far &= at[:, own].T @ signed < _CERTAIN
        short[own] &= ~far.any(axis=1)
    return short


def _expand(
    model: Model, counts: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The deviance, the worst row's part of it, and the information bordered by the gradient."""
    loss, worst = np.zeros((2, len(counts)))
    gradients = np.zeros((len(points) + 1, len(counts)))

    def weights_of(some: slice, rows: slice) -> np.ndarray:
        signed, times = model.signed[:, rows], counts[some, rows].astype(float)
        against = -points[:, some].T @ signed
        # Clear of overflow, and of underflow, which is many times slower.
        odds = against.clip(-300, 300)
        total = 1 + np.exp(odds, out=odds)
        missed = np.divide(odds, total, out=odds)
        # `log1p` is three times slower, and its digits would be lost in the sum.
        parts = np.maximum(np.log(total, out=total), against, out=against)
        parts *= times
        loss[some] += 2 * parts.sum(axis=1)
        worst[some] = np.maximum(worst[some], parts.max(axis=1))
        hit = np.subtract(1, missed, out=total)
        missed *= times
        gradients[:-1, some] += signed @ missed.T
        return np.multiply(hit, missed, out=hit)

    system = model.products.weighted_by(weights_of, len(counts))
    system[-1] = system[:, -1] = gradients
    return loss, worst, system
