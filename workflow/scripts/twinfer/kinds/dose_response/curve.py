"""The four-parameter log-logistic curve. A point is its bottom, top, log EC50 and slope."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, special

from twinfer.kinds.dose_response.settings import Settings

# The logarithm of a dose of 0: on a plateau at any slope, and yet finite.
_NO_DOSE = -1e12
_MOST_DOSES = 200


@dataclass(frozen=True)
class Doses:
    """The mean response at each dose, which with `scatter` is all that least squares needs."""

    logs: np.ndarray
    means: np.ndarray
    sizes: np.ndarray
    scatter: float
    """The sum of squares about those means."""

    @classmethod
    def of(cls, doses: np.ndarray, y: np.ndarray) -> "Doses":
        at, levels = pd.factorize(doses, sort=True)
        sizes = np.bincount(at)
        means = np.bincount(at, y) / sizes
        return cls(log_dose(levels), means, sizes, float(np.square(y - means[at]).sum()))

    def pooled(self) -> "Doses":
        """With neighbours merged, if doses were measured and so are very many."""
        if len(self.logs) <= _MOST_DOSES:
            return self
        given = self.logs[self.logs > _NO_DOSE]
        at = np.searchsorted(np.linspace(given[0], given[-1], _MOST_DOSES), self.logs, "right")
        sizes = np.bincount(at, self.sizes)
        logs, means = (np.bincount(at, self.sizes * v)[sizes > 0] for v in (self.logs, self.means))
        sizes = sizes[sizes > 0]
        return Doses(logs / sizes, means / sizes, sizes, np.nan)

    def misfit(self, points: np.ndarray) -> np.ndarray:
        return np.square(self.means - response(points, self.logs)) @ self.sizes


def log_dose(doses: np.ndarray) -> np.ndarray:
    return np.log(doses, out=np.full(len(doses), _NO_DOSE), where=doses > 0)


def response(points: np.ndarray, logs: np.ndarray) -> np.ndarray:
    bottom, top, middle, slope = points.T[..., None]
    return bottom + (top - bottom) * special.expit(slope * (logs - middle))


def gradient(point: np.ndarray, logs: np.ndarray) -> np.ndarray:
    bottom, top, middle, slope = point
    share = special.expit(slope * (logs - middle))
    steepness = (top - bottom) * share * (1 - share)
    return np.c_[1 - share, share, -slope * steepness, (logs - middle) * steepness]


def least_squares(doses: Doses, settings: Settings, held: float | None = None) -> np.ndarray:
    """From the best few of a grid of curves, since one start may end in a local minimum.

    `held` fixes the log EC50. Only such a fit's misfit is wanted, so it stops sooner.
    """
    free = [at for at in settings.free if at != 2 or held is None]
    origin, unit = doses.means.mean(), np.ptp(doses.means) or 1.0
    # In these units the fit is the same whatever those of the data.
    scaled = Doses(doses.logs, (doses.means - origin) / unit, doses.sizes, 0.0)
    rough, fixed = scaled.pooled(), settings.fixed
    given = rough.logs[rough.logs > _NO_DOSE / 2]
    sizes = np.array([2, 6, 20]) / np.ptp(given)
    slopes = [fixed.slope] if fixed.slope else np.r_[sizes, -sizes]
    bottom = rough.means.min() if fixed.bottom is None else (fixed.bottom - origin) / unit
    top = rough.means.max() if fixed.top is None else (fixed.top - origin) / unit
    middles = np.linspace(given[0] - 1, given[-1] + 1, 25) if held is None else [held]
    grid = np.array([[[bottom, top, middle, slope] for middle in middles] for slope in slopes])
    starts = np.array([own[rough.misfit(own).argmin()] for own in grid])

    def descend(start: np.ndarray, on: Doses) -> np.ndarray:
        root = np.sqrt(on.sizes)

        def whole(values: np.ndarray) -> np.ndarray:
            point = start.copy()
            point[free] = values
            return point

        found = optimize.least_squares(
            lambda values: root * (response(whole(values), on.logs) - on.means),
            start[free],
            lambda values: root[:, None] * gradient(whole(values), on.logs)[:, free],
            method="lm",
            xtol=1e-12,
            ftol=1e-13 if held is None else 1e-4,
            max_nfev=300,
        )
        return whole(found.x)

    ends = np.array([descend(start, rough) for start in starts[rough.misfit(starts).argsort()[:3]]])
    best = ends[np.nanargmin(rough.misfit(ends))]
    bottom, top, middle, slope = best if rough is scaled else descend(best, scaled)
    if top < bottom and {0, 1, 3} <= set(free):
        bottom, top, slope = top, bottom, -slope
    return np.array([origin + unit * bottom, origin + unit * top, middle, slope])
