"""Kaplan–Meier and Aalen–Johansen curves, and what is read from them.

statsmodels has neither restricted means nor clusters, nor delayed entry with competing events.
Without competing events, the incidence here is one minus Kaplan–Meier and its variance Greenwood's.
"""

import numpy as np

from twinfer.stats.student import critical_value

_ROUNDING = 1.5e-8
_MOST_CELLS = 2e7


class Curve:
    """`entry` and `exit` are positions in `times`. `clusters` has a code for each row."""

    def __init__(
        self,
        times: np.ndarray,
        entry: np.ndarray,
        exit: np.ndarray,
        event: np.ndarray,
        competing: np.ndarray,
        clusters: np.ndarray | None = None,
    ) -> None:
        is_used = np.bincount(exit, minlength=len(times)) > 0
        passed, self.times = np.append(0, np.cumsum(is_used)), times[is_used]
        self._first, self._last = passed[entry + 1], passed[exit]
        self._ends, self._clusters = (event, competing), clusters
        exits = np.bincount(self._last)
        self.at_risk = np.cumsum(np.bincount(self._first, minlength=len(exits)) - exits) + exits
        self.events, others = (np.bincount(self._last, own).astype(int) for own in self._ends)
        self.censored = exits - self.events - others
        self._hazards = self.events / self.at_risk, others / self.at_risk
        staying = 1 - (self.events + others) / self.at_risk
        self.survival = np.cumprod(staying)
        self._before = np.append(1, self.survival[:-1])
        self._steps = self._before * self._hazards[0]
        self._inverse = np.divide(1, staying, where=staying > 0, out=np.zeros(len(staying)))
        self.incidence = np.cumsum(self._steps) if others.any() else 1 - self.survival

    def total(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """A weighted sum of the incidence's steps; and its SE, or each cluster's influence."""
        parts = weights * self._steps
        later = (np.cumsum(parts[::-1])[::-1] - parts) * self._inverse
        slopes = np.array([weights * self._before - later, -later]) / self.at_risk
        mean = (slopes * self._hazards).sum(axis=0)
        if self._clusters is None:
            variance = self.at_risk @ ((slopes**2 * self._hazards).sum(axis=0) - mean**2)
            return parts.sum(), np.sqrt([max(variance, 0)])
        expected = np.append(0, np.cumsum(mean))
        moves = (slopes[:, self._last] * self._ends).sum(axis=0)
        moves -= expected[self._last + 1] - expected[self._first]
        return parts.sum(), np.bincount(self._clusters, moves)

    def errors(self) -> np.ndarray:
        """Of the incidence at each time."""
        own, rise, before = self._hazards[0], self.incidence, self._before
        square = (own + self._hazards[1]) * self._inverse / self.at_risk
        cross = before * own / self.at_risk
        constant = rise**2 * square + 2 * rise * cross + before * cross * (1 - own)
        linear = np.cumsum(rise * square + cross)
        errors = np.sqrt(
            (rise**2 * np.cumsum(square) - 2 * rise * linear + np.cumsum(constant)).clip(0)
        )
        seen = np.flatnonzero((self.events > 0) & (errors > 0))
        if self._clusters is None or not len(seen):
            return errors
        # In a large table the clusters' effect is found at some times, and interpolated between.
        seen = seen[:: 1 + len(seen) // max(int(_MOST_CELLS / len(self._last)), 30)]
        robust = [np.linalg.norm(self.total(self.times <= self.times[at])[1]) for at in seen]
        steps = np.cumsum(self.events)
        return errors * np.interp(steps, steps[seen], robust / errors[seen])


def median(times: np.ndarray, heights: np.ndarray) -> float:
    """Where a curve or one of its limits reaches one half; midway, if it rests there."""
    reached, passed = heights < 0.5 + _ROUNDING, heights < 0.5 - _ROUNDING
    ends = [times[own.argmax()] for own in (reached, passed) if own.any()]
    return float(np.mean(ends)) if ends else np.nan


@np.errstate(all="ignore")
def log_log_limits(shares: np.ndarray, errors: np.ndarray, confidence: float) -> np.ndarray:
    """Lower and upper. A share of 0 or 1 has none."""
    shares = np.where((shares > 1e-12) & (shares < 1 - 1e-12), shares, np.nan)
    power = np.exp(-critical_value(confidence) * errors / (shares * np.log(shares)))
    return np.array([shares**power, shares ** (1 / power)])
