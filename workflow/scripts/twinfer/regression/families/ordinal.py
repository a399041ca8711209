"""An ordered outcome, with proportional odds.

statsmodels' `OrderedModel` differentiates numerically, which is slow and loses digits. Here the
chance of a level, F(a) − F(b), is written F(a) F(−b) (1 − exp(b − a)): two logits and a gap.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import linalg, special

from twinfer.regression.basis import Basis
from twinfer.regression.likelihood.fit import LikelihoodFamily
from twinfer.regression.likelihood.function import Likelihood, Part
from twinfer.regression.likelihood.losses import Gap, Logit
from twinfer.regression.likelihood.model import Model


@dataclass(frozen=True)
class Ordinal(LikelihoodFamily):
    outcome: np.ndarray
    """Positions in `levels`."""
    levels: list[str]

    def model(self, basis: Basis) -> Model:
        """The intercept is minus the mean threshold. The further parameters spread them out."""
        size = len(self.levels)
        spread = linalg.helmert(size - 1).T / np.sqrt(basis.n)
        cells, counts = np.unique(basis.index * size + self.outcome, return_counts=True)
        patterns, level = np.divmod(cells, size)
        above, below = level > 0, level < size - 1
        rows = np.r_[
            np.c_[basis.rows[patterns[above]], -spread[level[above] - 1]],
            np.c_[-basis.rows[patterns[below]], spread[level[below]]],
        ]
        totals = np.bincount(self.outcome)
        gaps = np.c_[np.zeros((size - 2, basis.rank)), np.diff(spread, axis=0)]
        parts = (
            Part(np.asfortranarray(rows), np.append(counts[above], counts[below]), Logit()),
            Part(gaps, totals[1:-1], Gap()),
        )
        cuts = special.logit(np.cumsum(totals)[:-1] / basis.n)
        start = np.append(basis.constant(-cuts.mean()), basis.n * cuts @ spread)
        names = [f"threshold[{lower}|{upper}]" for lower, upper in pairwise(self.levels)]
        return Model(basis, Likelihood(parts), start, None, dict(zip(names, spread, strict=True)))
