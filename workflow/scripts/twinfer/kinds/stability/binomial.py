"""Logistic models of a batch of resamples. `GaussianFits` says what each method is for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc, chdtri

from twinfer.kinds.stability.cross_products import CrossProducts
from twinfer.kinds.stability.model import Model
from twinfer.kinds.stability.newton import LAST_GAIN, Solution, bracket, climb
from twinfer.kinds.stability.sweep import Sweeps
from twinfer.resampling.totals import sample_sizes, totals
from twinfer.stats.logistic import log_sigmoid
from twinfer.stats.tails import chi_square_log10_p

# Deviances: one under which separation is complete, and a rise that is only rounding.
_COMPLETE = 1e-2
_TIED = 1e-6
# More than the error in a loss, even under separation.
_SLACK = 1e-3
# Bounds closer than this gain little from another look at the rows.
_WIDE = 0.1
_MOST_LOOKS = 3

Needed = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass
class BinomialFits:
    model: Model
    counts: np.ndarray
    n: np.ndarray
    sweeps: Sweeps
    """Least squares with the counts as weights, which knows ranks and aliasing."""
    solution: Solution

    def refitted(self, counts: np.ndarray) -> Self:
        return self.full(self.model, counts, self.solution)

    @classmethod
    def full(cls, model: Model, counts: np.ndarray, near: Solution | None = None) -> Self:
        sweeps = Sweeps.of(model.products.weighted(counts), np.array(True))
        # Least squares on ±1, doubled, is Newton's first step from zero.
        start, worst = 2 * sweeps.coefficients, np.zeros(len(counts))
        if near:
            warm = ~near.separated & sweeps.swept.all(axis=0)
            start, worst = np.where(warm, near.coefficients, start), near.worst * warm
        solution = climb(model, counts, sweeps.swept, start, worst)
        return cls(model, counts, sample_sizes(counts), sweeps, solution)

    @property
    def loss(self) -> np.ndarray:
        return self.solution.loss

    @property
    def usable(self) -> np.ndarray:
        both_outcomes = np.abs(totals(self.model.columns[-1:], self.counts)[0]) < self.n
        return both_outcomes & (self.n > self.sweeps.rank) & np.isfinite(self.loss)

    @property
    def separated(self) -> np.ndarray:
        return self.solution.separated

    @property
    def coefficients(self) -> np.ndarray:
        return self.solution.coefficients

    def covariance(self) -> np.ndarray:
        return self.solution.inverse

    def take(self, resamples: np.ndarray) -> Self:
        parts = self.sweeps.take(resamples), self.solution.take(resamples)
        return type(self)(self.model, self.counts[resamples], self.n[resamples], *parts)

    def _quadratic(self) -> Sweeps:
        """Were the likelihood quadratic, sweeping columns out of this would give the new fit."""
        quadratic = np.zeros_like(self.sweeps.matrix)
        quadratic[:-1, :-1] = -self.solution.inverse
        quadratic[:-1, -1] = quadratic[-1, :-1] = self.coefficients
        curved = self.solution.inverse.diagonal().T > 0
        return Sweeps(quadratic, self.sweeps.swept & curved, self.sweeps.aliased)

    def _narrow(self, columns: np.ndarray, *, only_loss: bool) -> np.ndarray:
        """Hold these columns in the sweeps, and give the points from which to refit.

        A separated fit starts afresh, since far out a finite maximum can pass for separation.
        Its loss is the same either way, and is found from far out in fewer steps.
        """
        guess = self._quadratic()
        guess.hold(columns & guess.swept)
        self.sweeps.hold(columns)
        near = guess.matrix[:-1, -1]
        warm = only_loss & (self.loss > _COMPLETE) & np.isfinite(near).all(axis=0)
        afresh = self.separated & ~warm
        return np.where(afresh, 2 * self.sweeps.coefficients, near * self.sweeps.swept)

    def hold(self, columns: np.ndarray, *, only_loss: bool = False) -> None:
        before, worst = self.sweeps.swept.copy(), self.solution.worst * ~self.separated
        start = self._narrow(columns, only_loss=only_loss)
        held = self.sweeps.swept
        if len(at := np.flatnonzero((held != before).any(axis=0))):
            found = climb(self.model, self.counts[at], held[:, at], start[:, at], worst[at])
            self.solution.put(at, found)

    def _staying(self, leaving: np.ndarray) -> np.ndarray:
        staying = self.sweeps.swept | self.sweeps.aliased
        staying[leaving] = False
        return staying

    def without(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        reduced = self.take(np.arange(len(self.n)))
        reduced.hold(self._staying(columns), only_loss=True)
        # Terms that separation makes idle tie. Least squares, not rounding, says which leaves.
        tied = self.separated & (reduced.loss < self.loss + _TIED)
        order = (reduced.sweeps.residual - self.sweeps.residual) / self.n
        return np.where(tied, self.loss + _TIED * order, reduced.loss), reduced.sweeps.rank

    def bounds(self, columns: np.ndarray, needed: Needed) -> tuple[np.ndarray, ...]:
        """The least and most that the loss would rise without the columns, and the df of that.

        Bounds that cost nothing are narrowed, by looks at the rows, where they are still `needed`.
        """
        df = self.sweeps.rank - self.sweeps.without(columns)[1]
        least, most = self._rise_between(columns)
        at = np.flatnonzero(needed(least, most, df))
        some = self.take(at)
        start, held = some._narrow(some._staying(columns), only_loss=True), some.sweeps.swept
        for _ in range(_MOST_LOOKS):
            if not len(at):
                break
            low, high, start = bracket(self.model, self.counts[at], held, start)
            least[at] = np.fmax(least[at], low - self.loss[at])
            most[at] = np.fmin(most[at], high - self.loss[at])
            wide = (needed(least, most, df) & (most - least > _WIDE))[at]
            at, held, start = at[wide], held[:, wide], start[:, wide]
        return least - _SLACK, most + _SLACK, df

    def _rise_between(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Bounds on the rise in deviance if the columns left, from Wald's statistic.

        A row's weight changes by at most the exponential of the move in its log odds, and that by
        at most `reach` for each standard error that the coefficients move.
        """
        with np.errstate(all="ignore"):
            reach = np.sqrt(self.model.leverages.max() * self.model.growth(self.solution.inverse))
            move = reach * np.sqrt(self._quadratic().without(columns)[0])
            stale = np.exp(2 * reach * np.sqrt(LAST_GAIN))
            least = 2 * (np.expm1(-move) + move) / reach**2 / stale
            most = 2 * (np.expm1(move) - move) / reach**2 * stale
        known = ~self.separated & ~self.sweeps.aliased.any(axis=0) & (least <= most)
        return np.where(known, least, 0), np.where(known, most, np.inf)

    def misfit(self, loss: np.ndarray) -> np.ndarray:
        return loss

    def p_values(self, rise: np.ndarray, df: np.ndarray) -> np.ndarray:
        return chdtrc(df, np.maximum(rise, 0))

    def log10_p_values(self, rise: np.ndarray, df: np.ndarray) -> np.ndarray:
        return np.array([*map(chi_square_log10_p, rise, df)])

    def critical_rise(self, alpha: float, df: np.ndarray) -> np.ndarray:
        return chdtri(np.arange(1, df.max() + 1), alpha)[df - 1]

    def studentized(self, rows: np.ndarray) -> np.ndarray:
        """Williams's (1987) one-step approximation, as R's `rstudent` gives for a `glm`."""
        basis, signs = self.model.columns[:-1, rows], self.model.columns[-1, rows, None]
        fitted = log_sigmoid(signs * (basis.T @ self.coefficients))
        hit = np.exp(fitted)
        variances = CrossProducts(basis).quadratic_forms(self.solution.inverse)
        free = 1 - hit * (1 - hit) * variances
        free[free < 1e-9] = np.inf
        return signs * np.sqrt(np.maximum(variances * (1 - hit) ** 2 / free - 2 * fitted, 0))
