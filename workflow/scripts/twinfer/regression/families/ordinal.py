"""An ordered outcome, with proportional odds.

statsmodels' `OrderedModel` differentiates numerically, which is slow and loses digits. Here the
chance of a level, F(a) − F(b), is written F(a) F(−b) (1 − exp(b − a)): two logits and a gap.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import linalg, special

from twinfer.regression.basis import Basis
from twinfer.regression.fitted import Scores
from twinfer.regression.likelihood.fit import LikelihoodFamily, LikelihoodFit
from twinfer.regression.likelihood.function import Likelihood, Part
from twinfer.regression.likelihood.losses import Gap, Logit
from twinfer.regression.likelihood.model import Model


@dataclass(frozen=True)
class Ordinal(LikelihoodFamily):
    outcome: np.ndarray
    """Positions in `levels`."""
    levels: list[str]
    bounded = True

    def subset(self, keep: np.ndarray) -> "Ordinal":
        """A level that none of these rows has needs no threshold."""
        seen, outcome = np.unique(self.outcome[keep], return_inverse=True)
        return Ordinal(outcome, [self.levels[at] for at in seen])

    def model(self, basis: Basis) -> Model:
        """The intercept is minus the mean threshold. The further parameters spread them out."""
        size = len(self.levels)
        spread = linalg.helmert(size - 1).T / np.sqrt(basis.n)
        counts = np.bincount(basis.index * size + self.outcome)
        cells = np.flatnonzero(counts > 0)
        # A level has a row for the threshold below it, and a negated one for that above it.
        above, below = cells[cells % size > 0], cells[cells % size < size - 1]
        patterns, cut = np.divmod(np.append(above - 1, below), size)
        rows = np.vstack([basis.rows.T.take(patterns, axis=1), -spread.T.take(cut, axis=1)]).T
        rows[len(above) :] *= -1
        totals = np.bincount(self.outcome)
        gaps = np.c_[np.zeros((size - 2, basis.rank)), np.diff(spread, axis=0)]
        parts = (
            Part(rows, 1.0 * counts[np.append(above, below)], Logit()),
            Part(gaps, totals[1:-1], Gap()),
        )
        cuts = special.logit(np.cumsum(totals)[:-1] / basis.n)
        start = np.append(basis.constant(-cuts.mean()), basis.n * cuts @ spread)
        names = [f"threshold[{lower}|{upper}]" for lower, upper in pairwise(self.levels)]
        return Model(basis, Likelihood(parts), start, None, dict(zip(names, spread, strict=True)))

    def scores(self, fit: LikelihoodFit) -> Scores:
        cuts, level = np.array([*fit.model.thresholds.values()]), self.outcome
        rows, above, below = fit.basis.expanded(), level > 0, level < len(cuts)
        over = np.c_[rows, -cuts[level - 1]]
        under = np.c_[-rows, cuts[level.clip(max=len(cuts) - 1)]]
        each = (over, above, Logit()), (under, below, Logit()), (over + under, above & below, Gap())
        parts = [
            (own[kept], *loss.derivatives(own[kept] @ fit.point)[1:], *kept.nonzero())
            for own, kept, loss in each
        ]
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))
