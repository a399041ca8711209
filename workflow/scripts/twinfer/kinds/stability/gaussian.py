"""Linear models of a batch of resamples.

statsmodels fits one model at a time, and selection refits each of thousands of resamples many
times. So both families work on a whole batch, and update a fit when a term leaves it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import fdtrc, fdtri

from twinfer.kinds.stability.cross_products import CrossProducts
from twinfer.kinds.stability.model import Model
from twinfer.kinds.stability.sweep import Sweeps
from twinfer.resampling.totals import runs, sample_sizes
from twinfer.stats.tails import f_log10_p

_ROUNDING = 1e-13


@dataclass
class GaussianFits:
    """One fit to each resample. Resamples lie along the last axis of every result."""

    model: Model
    n: np.ndarray
    cross_products: np.ndarray
    sweeps: Sweeps

    @classmethod
    def full(cls, model: Model, counts: np.ndarray) -> Self:
        """Fit every term, given counts of shape (resamples, rows)."""
        return cls._solved(model, sample_sizes(counts), model.products.weighted(counts))

    def refitted(self, counts: np.ndarray) -> Self:
        return self.full(self.model, counts)

    @classmethod
    def _solved(cls, model: Model, n: np.ndarray, cross_products: np.ndarray) -> Self:
        return cls(model, n, cross_products, Sweeps.of(cross_products.copy(), np.array(True)))

    @property
    def loss(self) -> np.ndarray:
        return self.sweeps.residual

    @property
    def residual_df(self) -> np.ndarray:
        return self.n - self.sweeps.rank

    @property
    def usable(self) -> np.ndarray:
        """Whether terms can be tested."""
        # A smaller loss is an exact fit, as each basis column's sum of squares is about 1.
        noise = _ROUNDING * (self.cross_products[-1, -1] + np.square(self.coefficients).sum(axis=0))
        return (self.residual_df > 0) & (self.loss > noise)

    @property
    def separated(self) -> np.ndarray:
        return np.zeros(len(self.n), dtype=bool)

    @property
    def coefficients(self) -> np.ndarray:
        return self.sweeps.coefficients

    def covariance(self) -> np.ndarray:
        return self.sweeps.inverse() * self.loss / self.residual_df

    def take(self, resamples: np.ndarray) -> Self:
        """A copy of some of the fits, given by position."""
        products = self.cross_products.take(resamples, axis=-1)
        return type(self)(self.model, self.n[resamples], products, self.sweeps.take(resamples))

    def hold(self, columns: np.ndarray, *, only_loss: bool = False) -> None:
        """Refit each resample on the columns of its mask, all of which it holds now."""
        self.sweeps.hold(columns)

    def without(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss and the rank if these columns left."""
        return self.sweeps.without(columns)

    def misfit(self, loss: np.ndarray) -> np.ndarray:
        """Minus twice the log likelihood, up to a constant."""
        return self.n * np.log(loss)

    def p_values(self, rise: np.ndarray, df: np.ndarray) -> np.ndarray:
        """Test rises in the loss."""
        left = self.residual_df
        return fdtrc(df, left, np.maximum(rise, 0) * left / (self.loss * df))

    def log10_p_values(self, rise: np.ndarray, df: np.ndarray) -> np.ndarray:
        """The same for a single fit, with no underflow."""
        [left] = self.residual_df
        return f_log10_p(rise * left / (self.loss * df), df, left)

    def critical_rise(self, alpha: float, df: np.ndarray) -> np.ndarray:
        """The rise in the loss at which p is alpha."""
        # A batch has few distinct degrees of freedom, and a quantile is dear.
        left, place = np.unique(self.residual_df, return_inverse=True)
        tested = np.arange(1, df.max() + 1)[:, None]
        shares = fdtri(tested, left, 1 - alpha) * tested / left
        return shares[df - 1, place] * self.loss

    def _residuals(self, rows: np.ndarray, unit: np.ndarray) -> np.ndarray:
        weights = np.vstack([-self.coefficients, np.ones(len(unit))]) / unit
        return self.model.columns[:, rows].T @ weights

    def suspects(self, threshold: float) -> np.ndarray:
        """Rows among which are all the outliers of all the resamples."""
        model = self.model
        # An outlier has |e| / √(1 − h) above the cut, and no h has grown by more than `growth`.
        cut = threshold * np.sqrt(self.loss / (self.residual_df - 1 + threshold**2))
        growth = model.growth(self.sweeps.inverse()).max()
        least = np.sqrt(np.maximum(1 - growth * model.leverages, 0))
        # By Cauchy-Schwarz, no fit strays further from the mean fit than this allows.
        mean = self.coefficients.mean(axis=1)
        shifts = (self.coefficients - mean[:, None]) / cut
        stray = np.sqrt(model.leverages * (model.gram @ shifts * shifts).sum(axis=0).max())
        typical = np.abs(np.append(-mean, 1) @ model.columns) / cut.min()
        rows = np.flatnonzero(typical + stray >= least)
        return np.concatenate(
            [
                run[np.abs(self._residuals(run, cut)).max(axis=1) >= least[run]]
                for run in runs(rows, len(cut))
            ]
        )

    def studentized(self, rows: np.ndarray) -> np.ndarray:
        """Externally studentized residuals, (rows, resamples), as in the expanded resample.

        Only one copy of a repeated row is left out. A row of leverage 1 gets 0.
        """
        products = CrossProducts(self.model.columns[:-1, rows])
        free = 1 - products.quadratic_forms(self.sweeps.inverse())
        free[free < 1e-9] = np.inf
        residuals = self._residuals(rows, np.sqrt(self.loss))
        free -= residuals * residuals
        residuals *= np.sqrt(self.residual_df - 1)
        return residuals / np.sqrt(np.maximum(free, 1e-30, out=free), out=free)

    def downdated(self, rows: np.ndarray, counts: np.ndarray) -> Self:
        """The full fits with these counts, (rows, resamples), taken from these rows."""
        dropped = CrossProducts(self.model.columns[:, rows]).weighted(counts.T)
        return self._solved(self.model, self.n - counts.sum(axis=0), self.cross_products - dropped)
