"""A covariance that allows for rows of one cluster being alike: the jackknife, CR3.

It is the sum of squares of how far the estimates move when each cluster is left out, by one Newton
step. statsmodels has it only within GEE, which loops over clusters and has no ordinal likelihood.

References
----------
Mancl and DeRouen (2001), Biometrics 57, 126-134; Lin and Wei (1989), JASA 84, 1074-1078.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from twinfer.errors import UserError
from twinfer.regression.basis import NEGLIGIBLE, Basis
from twinfer.regression.facts import Clusters
from twinfer.regression.fitted import Family, Fitted, Scores, root_of, subset
from twinfer.regression.wald import Wald
from twinfer.results import as_facts

MOST_REFITTED = 500
_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class Clustered:
    plain: Family
    column: str

    def fit(self, basis: Basis, confidence: float, *, brief: bool = False) -> "Jackknife":
        return Jackknife(self, self.plain.fit(basis, confidence, brief=brief))


class Jackknife(Wald):
    def __init__(self, clustered: Clustered, inner: Any) -> None:
        super().__init__(inner)
        family, groups = clustered.plain, pd.factorize(self.basis.frame[clustered.column])[0]
        self.clusters = int(groups.max()) + 1
        self.df, alone = self.clusters - 1, np.empty((0, len(self.point)))
        if hasattr(inner, "influence"):
            # Cox's, with the normal distribution, as in R's `coxph`.
            self.df, moves = math.inf, _sums(groups, inner.influence())
        elif hasattr(family, "scores"):
            moves, alone = _one_step(family.scores(inner), groups)
        else:
            moves = _refitted(family, inner, groups)
        self.root, self.sizes = root_of(moves.T @ moves), np.bincount(groups)
        self.alone = linalg.orth(alone.T, NEGLIGIBLE).T if len(alone) else alone
        """Directions that one cluster decides, so that no other says how they would vary."""

    @property
    def facts(self) -> dict[str, Any]:
        sizes = int(self.sizes.min()), int(self.sizes.max())
        return as_facts(Clusters(self.clusters, *sizes, math.isfinite(self.df)))

    def errors(self, units: np.ndarray) -> np.ndarray:
        errors, usual = (np.linalg.norm(units @ own.root, axis=1) for own in (self, self.inner))
        known = (np.abs(units @ self.alone.T) < 1e-6).all(axis=1) & (errors > 1e-6 * usual)
        return np.where(known & self.inner.finite(units), errors, np.nan)

    def squares(self, units: np.ndarray) -> tuple[float, float]:
        return self.hotelling(super().squares(units)[0], len(units), self.df)

    def hotelling(self, f: float, size: int, df: float) -> tuple[float, float]:
        """Each further estimate in a test costs a degree of freedom."""
        if math.isinf(self.df):
            return f, df
        left = df - size + 1
        return (f * left / df, left) if left > 0 else (math.nan, math.nan)


def _sums(groups: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ rows


def _one_step(scores: Scores, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's move, and the directions that rest on one. Clusters of a size go together."""
    groups, weighted = groups[scores.owners], scores.rows * np.sqrt(scores.weights)[:, None]
    whiten = np.linalg.inv(np.linalg.cholesky(weighted.T @ weighted))
    moves = _sums(groups, scores.rows * scores.slopes[:, None]) @ whiten.T
    weighted, sizes = (weighted @ whiten.T)[np.argsort(groups, kind="stable")], np.bincount(groups)
    starts, width, alone = np.cumsum(sizes) - sizes, len(whiten), [moves[:0]]
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        blocks = math.ceil(len(alike) * width * max(width, size) / _BLOCK_CELLS)
        for some in np.array_split(alike, min(blocks, len(alike))):
            own = weighted[starts[some, None] + np.arange(size)]
            others = np.eye(width) - own.transpose(0, 2, 1) @ own
            for at in np.flatnonzero(np.square(own).sum(axis=(1, 2)) > 1 - NEGLIGIBLE):
                shares, axes = np.linalg.eigh(others[at])
                alone.append(axes.T[shares < NEGLIGIBLE])
                others[at] += alone[-1].T @ alone[-1]
            moves[some] = np.linalg.solve(others, moves[some, :, None])[..., 0]
    return moves @ whiten, np.vstack(alone) @ whiten


def _refitted(family: Family, fit: Fitted, groups: np.ndarray) -> np.ndarray:
    """For a family whose rows are not independent even in its likelihood."""
    basis, moves = fit.basis, []
    if groups.max() >= MOST_REFITTED:
        raise UserError(
            f"A mixed model is fitted again without each cluster, and takes at most "
            f"{MOST_REFITTED} of them; there are {groups.max() + 1:,}. Remove `cluster`, or keep "
            "it and remove the random terms or `repeated`.",
            "cluster",
        )
    for group in range(groups.max() + 1):
        keep = groups != group
        fewer = Basis(basis.design, basis.frame[keep])
        if fewer.rank < basis.rank:
            raise UserError(
                "One cluster alone decides a term of the model, so there is no estimate without "
                "it. Remove that term, or remove `cluster`.",
                "cluster",
            )
        other = subset(family, keep).fit(fewer, fit.confidence, brief=True)
        moves.append(carried(other, fit)[0] - fit.point)
    return np.array(moves)


def carried(fit: Fitted, onto: Fitted) -> tuple[np.ndarray, np.ndarray]:
    """One fit's point and root on another's basis, which has the same design but other rows."""
    old, new = fit.basis, onto.basis
    point, turn = fit.point.copy(), np.eye(len(fit.point))
    if old is not new:
        # The coefficients of columns centred as the new basis centres them, in its coordinates.
        centred = old.inverse.copy()
        centred[0] += (new.centres - old.centres)[old.kept] @ old.inverse
        turn[: new.rank, : new.rank] = new.coordinates[:, new.kept] @ centred
        point = turn @ point
    point[: new.rank] += new.constant(fit.centre - onto.centre)
    return point, turn @ fit.root
