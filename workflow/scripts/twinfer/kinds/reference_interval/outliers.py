"""Tukey's fences after a Box–Cox transformation (Horn and others 2001), and the Dixon–Reed rule."""

from collections.abc import Callable

import numpy as np

from twinfer.kinds.reference_interval import box_cox
from twinfer.kinds.reference_interval.tally import Tally
from twinfer.stats import normality
from twinfer.stats.extremes import isolated
from twinfer.stats.order_statistics import Ranked

INNER, OUTER = 1.5, 3.0
# A value stands apart if it is so many times as far from the median as the next.
ISOLATED = 4
# A negative power would squeeze a gross error in among the other values.
POWERS = (0.0, 2.0)


class Screen:
    """Finds outliers in a sample, and by the same rule in its resamples.

    Zeros and values below a detection limit are placed at half the smallest positive value, and
    are never outliers.
    """

    def __init__(self, tally: Tally) -> None:
        measured = tally.values[np.isfinite(tally.values)]
        positive = measured[measured > 0]
        self._fit, self._floor = None, measured.min(initial=0)
        if len(positive) >= 3 and measured[0] >= 0:
            self._floor = positive[0] / 2
            self._fit = box_cox.Fit(Tally(self._placed(tally.values), tally.sizes))
        self._tally = tally

    def _placed(self, values: np.ndarray) -> np.ndarray:
        return np.maximum(values, self._floor)

    def fences(self, reach: float = INNER) -> np.ndarray:
        """The sample's own lower and upper fence."""
        bend = np.array([self._fit.bend if self._fit else 0.0])
        return self._fences(self._tally.values, self._tally.counts, bend, reach)[:, 0]

    def outside(self, values: np.ndarray, fences: np.ndarray) -> np.ndarray:
        exempt = values < self._floor
        return ((values < fences[0, ..., None]) & ~exempt) | (values > fences[1, ..., None])

    def remover(self, values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function that takes each resample's own outliers out of its counts of `values`."""
        refit = self._fit and box_cox.Refits(self._fit, self._placed(values))

        def remove(counts: np.ndarray) -> np.ndarray:
            bend = refit(counts)[0] if refit else np.zeros(len(counts))
            return counts * ~self.outside(values, self._fences(values, counts, bend, INNER))

        return remove

    def _fences(
        self, values: np.ndarray, counts: np.ndarray, bend: np.ndarray, reach: float
    ) -> np.ndarray:
        quartiles = Ranked(self._placed(values), counts).quantile([[0.25], [0.75]])
        tied = quartiles[0] == quartiles[1]
        if self._fit:
            scale = self._fit.scale
            bend = np.clip(np.nan_to_num(bend), *np.multiply(POWERS, scale.spread))
            quartiles = scale.forward(quartiles, bend)
        fences = quartiles + [[-reach], [reach]] * (quartiles[1] - quartiles[0])
        fences = scale.back(fences, bend) if self._fit else fences
        # Rounded values can sit on a fence, and tied quartiles say nothing of the spread.
        return np.where(tied, [[-np.inf], [np.inf]], fences + [[-1e-12], [1e-12]] * np.abs(fences))


def marks(ordered: np.ndarray, screen: Screen, fences: np.ndarray) -> dict[str, np.ndarray]:
    """What is noted of each value that the fences flag."""
    gross = screen.outside(ordered, screen.fences(OUTER))
    dixon_reed, suspect = np.zeros((2, len(ordered)), dtype=bool)
    measured = np.isfinite(ordered)
    if len(values := ordered[measured]) > 2:
        # An extreme is a third of the range from its neighbour.
        gaps = np.array([values[1] - values[0], values[-1] - values[-2]])
        dixon_reed[[-len(values), -1]] = gaps >= np.ptp(values) / 3 * (1 - 1e-12)
        suspect[measured] = _suspect(values, gross[measured])
    side = np.where(ordered > fences[1], "high", "low")
    return {"side": side, "dixon_reed": dixon_reed, "gross": gross, "suspect": suspect}


def _suspect(ordered: np.ndarray, gross: np.ndarray) -> np.ndarray:
    """The gross values that a long tail would not explain.

    They stand apart from the rest, or they are several in a sample that is normal without them.
    """
    if not gross.any():
        return gross
    rest = normality.unrounded(ordered[~gross])
    scales = [rest, np.log(rest)] if rest[0] > 0 else [rest]
    several = gross.sum() > max(2, 0.03 * len(ordered))
    if several and min(map(normality.anderson_darling, scales)) < normality.CRITICAL_VALUE:
        return gross
    # A value can be many times too small and still be near the median on the scale measured.
    low = np.log(ordered) if ordered[0] > 0 else ordered
    above, below = ordered - np.median(ordered), np.median(low) - low
    return gross & (isolated(above, ISOLATED) | isolated(below, ISOLATED))
