"""Brant's test of proportional odds, which statsmodels lacks.

References
----------
Brant (1990), Biometrics 46, 1171-1178.
"""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import expit

from twinfer.regression.basis import Basis
from twinfer.regression.families.binomial import Binomial
from twinfer.regression.families.ordinal import Ordinal
from twinfer.regression.likelihood.function import maximise
from twinfer.stats.tails import chi_square_test

# With fewer on one side for each coefficient, a cut's Wald statistic is far from χ².
_FEWEST_EACH = 3
_MOST_SLOPES = 1500


def proportionality(basis: Basis, family: Ordinal) -> pd.DataFrame:
    """Whether logistic models of each cut of the outcome have the same slopes, overall and by term.

    `gap` is the root mean square, over the rows, of how far a cut's log odds stray from parallel.
    A cut that is sparse or separated is left out. With under two left there is no test.
    """
    points, inverses = list[np.ndarray](), []
    for cut in range(len(family.levels) - 1):
        above = family.outcome > cut
        model = Binomial(above.astype(float)).model(basis)
        if min(above.sum(), (~above).sum()) >= _FEWEST_EACH * basis.rank:
            top = maximise(model.likelihood, model.guess(brief=True))
            if top.proven_finite and len(points) * basis.rank < _MOST_SLOPES:
                points.append(top.point)
                inverses.append(np.linalg.inv(top.information))
    cuts, terms = len(points), basis.design.formula.terms
    sets = [basis.lost_without(terms), *(basis.lost_without([term]) for term in terms)]
    statistic, gaps = np.full((2, len(sets)), np.nan)
    if cuts > 1:
        covariance = _joint_covariance(basis, np.array(points), inverses)
        steps = np.diff(np.eye(cuts), axis=0)
        for at, directions in enumerate(sets):
            contrast = np.kron(steps, directions)
            found = contrast @ np.ravel(points)
            statistic[at] = found @ np.linalg.pinv(contrast @ covariance @ contrast.T) @ found
            own = points @ directions.T
            gaps[at] = np.linalg.norm(own - own.mean(axis=0), axis=1).max() / np.sqrt(basis.n)
    df = np.array([len(directions) * max(cuts - 1, 0) for directions in sets])
    names = ["all", *(term.name for term in terms)]
    return pd.DataFrame(
        {"term": names, **chi_square_test(statistic, df), "cuts": cuts, "gap": gaps}
    )


def _joint_covariance(basis: Basis, points: np.ndarray, inverses: list[np.ndarray]) -> np.ndarray:
    above, size = expit(points @ basis.rows.T), basis.rank
    blocks = np.zeros((len(points), size, len(points), size))
    for low, high in combinations_with_replacement(range(len(points)), 2):
        shared = (basis.rows.T * (basis.counts * above[high] * (1 - above[low]))) @ basis.rows
        blocks[low, :, high] = inverses[low] @ shared @ inverses[high]
        blocks[high, :, low] = blocks[low, :, high].T
    return blocks.reshape(points.size, points.size)
