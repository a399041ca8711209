"""What selection needs from a batch of fitted models, whatever their family.

statsmodels fits one model at a time, and selection refits each of thousands of resamples many
times. So the families here work on a whole batch, and update a fit when a term leaves it.
"""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np

from twinfer.kinds.stability.model import Model
from twinfer.kinds.stability.sweep import Sweeps

Bounds = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The least and the most that each fit's loss can rise, and the degrees of freedom of that."""
Needed = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From bounds, to the fits for which they are too wide."""


class Fits(Protocol):
    """One fit to each resample of a batch. Resamples lie along the last axis of every result."""

    model: Model
    n: np.ndarray
    sweeps: Sweeps
    """Least squares with the resamples' counts as weights, which knows ranks and aliasing."""

    @classmethod
    def full(cls, model: Model, counts: np.ndarray) -> Self:
        """Fit every term, given counts of shape (resamples, rows)."""

    def refitted(self, counts: np.ndarray) -> Self:
        """The same, starting from these full fits: a single one, or one for each resample."""

    @property
    def loss(self) -> np.ndarray:
        """The residual sum of squares, or the deviance."""

    @property
    def usable(self) -> np.ndarray:
        """Whether terms can be tested."""

    @property
    def separated(self) -> np.ndarray: ...

    @property
    def coefficients(self) -> np.ndarray:
        """On the model's basis."""

    def covariance(self) -> np.ndarray: ...

    def take(self, resamples: np.ndarray) -> Self:
        """A copy of some of the fits, given by position."""

    def hold(self, columns: np.ndarray, *, only_loss: bool = False) -> None:
        """Refit each resample on the columns of its mask, all of which it holds now.

        With `only_loss`, a fit that is not separated may be taken to be.
        """

    def without(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss and the rank if these columns left."""

    def bounds(self, columns: np.ndarray, needed: Needed) -> Bounds:
        """For the same with less work. They are narrowed where `needed`, if not always enough."""

    def misfit(self, loss: np.ndarray) -> np.ndarray:
        """Minus twice the log likelihood, up to a constant."""

    def p_values(self, rise: np.ndarray, df: np.ndarray) -> np.ndarray:
        """Test rises in the loss."""

    def log10_p_values(self, rise: np.ndarray, df: np.ndarray) -> np.ndarray:
        """The same for a single fit, with no underflow."""

    def critical_rise(self, alpha: float, df: np.ndarray) -> np.ndarray:
        """The rise in the loss at which p is alpha."""

    def suspects(self, threshold: float) -> np.ndarray:
        """Rows among which are all the outliers of all the resamples."""

    def studentized(self, rows: np.ndarray) -> np.ndarray:
        """Externally studentized residuals, (rows, resamples), as in the expanded resample.

        Only one copy of a repeated row is left out. A row of leverage 1 gets 0.
        """
