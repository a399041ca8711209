"""Events or counts with a normal random intercept, integrated by adaptive quadrature.

statsmodels has only variational and Laplace fits of these, which are biased for short series.

References
----------
Pinheiro and Bates (1995), Journal of Computational and Graphical Statistics 4, 12-35.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from twinfer.errors import UserError
from twinfer.formula.terms import INTERCEPT, Random
from twinfer.regression.basis import NEGLIGIBLE, Basis
from twinfer.regression.families.binomial import Binomial
from twinfer.regression.families.count import Count
from twinfer.regression.families.mixed.covariance import in_batches
from twinfer.regression.families.mixed.curvature import minimise
from twinfer.regression.families.mixed.fit import SINGULAR, MixedFit, interval_table
from twinfer.regression.families.mixed.grouping import Grouping, Varying
from twinfer.regression.likelihood.separation import require_finite
from twinfer.stats.codes import distinct

NODES = 25
# With so little dispersion, a negative binomial is a Poisson to every digit that matters.
_POISSON = 1e-12
# Beyond this, groups all but settle their own outcomes, and the quadrature loses its accuracy.
_LARGEST_SD = 10
_rule = cache(special.roots_hermitenorm)


@dataclass(frozen=True)
class RandomIntercept:
    plain: Binomial | Count
    random: Random

    @property
    def outcome(self) -> np.ndarray:
        return self.plain.outcome

    def fit(self, basis: Basis, confidence: float, *, brief: bool = False) -> "InterceptFit":
        return InterceptFit(self, basis, confidence, brief)


class Quadrature:
    """Every family's log likelihood is y η − w log(1 + α exp η), plus a function of y and α.

    Rows that are alike within a group are held once, and so are groups that are alike.
    """

    def __init__(self, family: Binomial | Count, basis: Basis, codes: np.ndarray) -> None:
        self.counts, y = isinstance(family, Count), family.outcome
        exposure = getattr(family, "exposure", None)
        times = np.ones(len(y)) if exposure is None else exposure
        firsts, cell = distinct(codes, basis.index, times)
        groups, sums, sizes = codes[firsts], np.bincount(cell, y), np.bincount(cell)
        kinds = distinct(basis.index[firsts], times[firsts], sums, sizes)[1]
        contents = [own.tobytes() for own in np.split(kinds, np.flatnonzero(np.diff(groups)) + 1)]
        held, alike = distinct(pd.factorize(np.array(contents, object))[0])
        kept = np.isin(groups, held)
        self.copies, self.group = np.bincount(alike), alike[groups[kept]]
        self.rows = basis.rows[basis.index[firsts[kept]]]
        self.offsets, self.y, self.sizes = (
            1.0 * own[kept, None] for own in (np.log(times[firsts]), sums, sizes)
        )
        self.sums = sparse.csr_array((np.ones(kept.sum()), (self.group, np.arange(kept.sum()))))
        self.totals, self.tally = self.sums @ self.y, np.unique(y[y > 0], return_counts=True)

    def __call__(self, points: np.ndarray, nodes: int = NODES) -> np.ndarray:
        """A point has the coefficients, the intercepts' SD with either sign, and any α."""
        return in_batches(lambda some: self._values(some.T, nodes), 4 * len(self.rows), points)

    def _values(self, points: np.ndarray, nodes: int) -> np.ndarray:
        rank, weights, rest = self.rows.shape[1], self.sizes, 0.0
        predictors, sd = self.rows @ points[:rank] + self.offsets, points[rank]
        odds = np.exp(predictors)
        if self.counts:
            alpha = points[rank + 1 :].sum(axis=0) + _POISSON
            odds, weights = odds * alpha, self.y + self.sizes / alpha
            values, times = self.tally[0][:, None], self.tally[1]
            own = alpha if len(points) > rank + 1 else _POISSON
            rest = times @ (values * np.log(own) - special.betaln(values, 1 / own) - np.log(values))
        # Each group's mode, in SDs of the intercepts, by Newton's steps of bounded length.
        mode, reach = np.zeros((len(self.copies), len(sd))), 2 / np.maximum(np.abs(sd), 1e-9)
        for turn in range(40):
            share = odds * np.exp(sd * mode)[self.group]
            share /= 1 + share
            expected = weights * share
            curvature = 1 + sd**2 * (self.sums @ (expected * (1 - share)))
            step = (sd * (self.totals - self.sums @ expected) - mode) / curvature
            mode += step.clip(-reach, reach)
            reach = reach * (0.8 if turn > 4 else 1)
            if not (step**2 * curvature > 1e-3).any():
                break
        width = curvature**-0.5

        def integrand(nodes: np.ndarray) -> np.ndarray:
            """Its logarithm, by node, group and point."""
            at = mode[:, None] + width[:, None] * nodes[:, None]
            lost = np.exp(sd * at)[self.group]
            lost *= odds[:, None]
            np.log1p(lost, out=lost)
            lost *= weights[:, None]
            lost = (self.sums @ lost.reshape(len(lost), -1)).reshape(at.shape)
            return np.moveaxis((self.totals[:, None] * sd - at / 2) * at - lost, 1, 0)

        places, shares = _rule(nodes)
        terms = in_batches(integrand, 4 * odds.size, places)
        top = terms.max(axis=0)
        total = np.tensordot(shares * np.exp(places**2 / 2), np.exp(terms - top), 1)
        each = top + np.log(total * width / math.sqrt(math.tau))
        return self.copies @ (each + self.sums @ (self.y * predictors)) + rest


class InterceptFit(MixedFit):
    """By maximum likelihood, with between-within degrees of freedom (Li and Redden 2015)."""

    def __init__(
        self, family: RandomIntercept, basis: Basis, confidence: float, brief: bool
    ) -> None:
        self.family, self.basis, self.confidence = family, basis, confidence
        self.groups = Grouping.of(family.random, basis.design.formula, basis.frame)
        self.plain = plain = family.plain.fit(basis, confidence, brief=True)
        if not brief:
            self.require_separable(self.groups)
        require_finite(plain, family, "formula")
        self.likelihood = Quadrature(family.plain, basis, self.groups.codes)
        # In these units every parameter is about as well known as the others.
        self._axes = plain.root * math.sqrt(basis.n)
        start = np.r_[np.zeros(basis.rank), 0.7, [0.4] * bool(plain.model.scale)]
        bends = np.full(len(start), basis.n)
        top = minimise(lambda at: -2 * self.likelihood(self.natural_units(at)), start, bends)
        if top is None or abs(top.point[basis.rank]) > _LARGEST_SD:
            raise UserError(
                f'The variance between levels of "{self.groups.name}" is too large to fit, as '
                "when nearly all have the same outcome throughout. Remove the random term, and "
                f"add `cluster: {self.groups.name}`.",
                "formula",
            )
        self.top, [found] = top, self.natural_units(top.point[None])
        self.point, self.root = found[: basis.rank], self._axes @ top.root[: basis.rank]
        self.latent_sd, self.dispersion = abs(found[basis.rank]), found[basis.rank + 1 :].sum()
        # About the variance of one group's estimated intercept, were there none between them.
        information = np.trace(np.linalg.inv(plain.root @ plain.root.T)) / basis.rank
        self._error = self.groups.size / basis.n / information
        singular = [self.groups.name] * bool(self.latent_sd**2 < SINGULAR**2 * self._error)
        self.varying = Varying({self.groups.name: self.groups.size}, singular, [])

    def natural_units(self, points: np.ndarray) -> np.ndarray:
        """α is a square, so that a Poisson's variance is no boundary."""
        shifts, sd, root = np.split(points, [self.basis.rank, self.basis.rank + 1], axis=1)
        return np.c_[self.plain.point + shifts @ self._axes.T, sd, root**2]

    @cached_property
    def _between(self) -> np.ndarray:
        """The axes along which the linear predictor is constant within every group."""
        rows = pd.DataFrame(self.basis.expanded())
        within = (rows - rows.groupby(self.groups.codes).transform("mean")).to_numpy()
        shares, axes = np.linalg.eigh(within.T @ within)
        return axes[:, shares < NEGLIGIBLE]

    def freedom(self, units: np.ndarray) -> np.ndarray:
        """Those between groups or those within; for an estimate with a part of each, Welch's."""
        between = max(self.groups.size - self._between.shape[1], 1)
        within = max(self.basis.n - self.basis.rank - between, between)
        part = units @ self._between @ self._between.T
        first, second = (np.square(own @ self.root).sum(axis=1) for own in (part, units - part))
        return np.minimum((first + second) ** 2 / (first**2 / between + second**2 / within), within)

    def joint_freedom(self, units: np.ndarray) -> float:
        return float(self.freedom(units).min())

    def tables(self) -> dict[str, pd.DataFrame]:
        basis, group = self.basis, self.groups.name
        limits = self.limits(lambda at: at[:, [basis.rank]] ** 2, self._error)
        summary = self.summary(events=int(self.family.outcome.sum()))
        tables = {"variances": interval_table([(group, INTERCEPT)], np.sqrt(limits))}
        if isinstance(self.family.plain, Count):
            exposure = self.family.plain.exposure
            summary["exposure"] = basis.n if exposure is None else exposure.sum()
            summary["dispersion"] = self.dispersion * (self.dispersion > NEGLIGIBLE)
        else:
            # On the latent scale, where a row's own error is logistic.
            tables["intraclass"] = interval_table([(group,)], limits / (limits + math.pi**2 / 3))
        return super().tables() | tables | {"fit": summary}
