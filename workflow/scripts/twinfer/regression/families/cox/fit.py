"""The time to an event, with proportional hazards.

References
----------
Cox (1972), JRSS B 34, 187-220; Efron (1977), JASA 72, 557-565; Heinze and Schemper (2001),
Biometrics 57, 114-119.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from twinfer.bayes.modes import LogDensity
from twinfer.errors import UserError
from twinfer.regression.basis import Basis
from twinfer.regression.families.cox.approximation import approximated
from twinfer.regression.families.cox.risk_sets import PartialLikelihood, Risks, RiskSets
from twinfer.regression.fitted import Fitted, wald
from twinfer.regression.likelihood.fit import LikelihoodFamily, LikelihoodFit
from twinfer.regression.likelihood.function import Firth, Likelihood, Part, maximise
from twinfer.regression.likelihood.losses import Bell, Loss
from twinfer.regression.likelihood.model import Model

# Times this close, beside their mean, differ by rounding alone. It is R's tolerance.
_SAME_TIME = 1.5e-8
# With fewer rows, the sampler sums every risk set for every point.
_MANY_ROWS = 5000


@dataclass(frozen=True)
class Cox(LikelihoodFamily):
    outcome: np.ndarray
    """Whether each row ends in the event."""
    stop: np.ndarray
    start: np.ndarray | None
    strata: np.ndarray
    """A code for each row."""
    competing: np.ndarray

    @cached_property
    def ranks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct times, and where each row's entry and exit come among them."""
        n, delayed = len(self.stop), self.start is not None
        every = self.stop if self.start is None else np.append(self.stop, self.start)
        times, ranks = np.unique(every, return_inverse=True)
        is_new = np.diff(times, prepend=-np.inf) > _SAME_TIME * np.abs(times).mean()
        ranks = (np.cumsum(is_new) - 1)[ranks]
        entry = np.minimum(ranks[n:], ranks[:n] - 1) if delayed else np.full(n, -1)
        return times[is_new], entry, ranks[:n]

    @cached_property
    def sets(self) -> RiskSets:
        return RiskSets.of(*self.ranks[1:], self.outcome, self.strata)

    def hazards(self, ended: np.ndarray) -> np.ndarray:
        """At each distinct time, the share of all those at risk whose row so `ended`."""
        times, entry, exit = self.ranks
        net = np.bincount(entry + 1, None, len(times) + 1) - np.bincount(exit + 1)
        return np.bincount(exit, ended) / np.cumsum(net)[:-1].clip(1)

    def predictors(self) -> np.ndarray:
        """What stands for the outcome in imputing others (White and Royston 2009)."""
        _, entry, exit = self.ranks
        ends = [self.outcome, self.competing][: 1 + self.competing.any()]
        totals = (np.append(0, np.cumsum(self.hazards(ended))) for ended in ends)
        hazards = [own[exit + 1] - own[entry + 1] for own in totals]
        # Without these products, gaps that go with a competing event bias the ratios toward 1.
        products = [ended * sum(hazards) for ended in ends if self.competing.any()]
        return np.column_stack([*ends, *hazards, *products])

    def model(self, basis: Basis) -> "CoxModel":
        """Directions that no risk set sees, as none sees the intercept, are held at 0."""
        if not self.outcome.any():
            raise UserError("None of the rows has the event.", "formula")
        start, counts = np.zeros(basis.rank), 1.0 * self.outcome
        observed = PartialLikelihood(basis.expanded(), counts, Loss(), sets=self.sets)
        sizes, axes = np.linalg.eigh(observed.expansion(start)[2][1:, 1:])
        unseen = np.pad(axes.T[sizes <= 1e-10 * self.outcome.mean()], [(0, 0), (1, 0)])
        held = np.vstack([np.eye(1, basis.rank), unseen])
        parts = observed, Part(held, np.ones(len(held)), Bell())
        return CoxModel(basis, Likelihood(parts), start, family=self, unseen=unseen)

    def fit(self, basis: Basis, confidence: float, *, brief: bool = False) -> "CoxFit":
        return CoxFit(self.model(basis), confidence)


@dataclass(frozen=True)
class CoxModel(Model):
    family: Cox = field(kw_only=True)
    unseen: np.ndarray = field(kw_only=True)
    """Directions besides the intercept that do not vary within any risk set."""

    def for_sampler(self) -> "CoxModel":
        """It needs no intercept, and each distinct row once."""
        basis, family = self.basis, self.family
        sets = family.sets.merged(basis.index) if basis.repeats else family.sets
        counts = basis.totals(1.0 * family.outcome)
        likelihood = Likelihood((PartialLikelihood(basis.rows[:, 1:], counts, Loss(), sets=sets),))
        return _Slopes(basis, likelihood, self.start[1:], family=family, unseen=self.unseen)

    def sees(self, directions: np.ndarray) -> np.ndarray:
        hidden = np.linalg.norm(directions @ self.unseen.T, axis=1)
        return hidden <= 1e-6 * np.linalg.norm(directions, axis=1)

    def separates(self, free: np.ndarray) -> bool:
        return not maximise(self.likelihood, self.start, free).proven_finite

    def density(
        self, centre: np.ndarray, root: np.ndarray | None, rng: np.random.Generator
    ) -> LogDensity:
        observed, quick = self.likelihood.parts[0], None
        assert isinstance(observed, PartialLikelihood)
        if self.basis.n >= _MANY_ROWS and root is not None:
            quick = approximated(observed, centre, root, rng)
        return quick or self.likelihood.values


class _Slopes(CoxModel):
    @property
    def names(self) -> list[str]:
        return self.basis.names[1:]

    def reported(self, directions: np.ndarray) -> np.ndarray:
        return directions[1:, 1:]


class _Firth(Firth):
    # With the directions that are held, without which the determinant is 0.
    counted = 2


class CoxFit(LikelihoodFit):
    """With Wald's limits. Where the likelihood has no maximum, Firth's fit and profile limits."""

    model: CoxModel

    def __init__(self, model: CoxModel, confidence: float) -> None:
        self.model, self.basis, self.confidence = model, model.basis, confidence
        self.top = self._best = model.climb()
        self._lead, self.penalised = model.likelihood, not self.top.proven_finite
        self.separated = np.array([self.penalised])
        if self.penalised:
            self._lead = _Firth(model.likelihood.parts)
            self._best = maximise(self._lead, model.start, known_finite=True)
        self.point, self.root = self._best.point, self._best.root * 1
        self.root[0], self.information = 0, self._best.information

    def estimates(self, rows: np.ndarray, exist: np.ndarray | None = None) -> pd.DataFrame:
        exist = self.basis.estimable(rows) if exist is None else exist
        return super().estimates(rows, exist & self.model.sees(self.directions(rows)))

    def finite(self, directions: np.ndarray) -> np.ndarray:
        return Fitted.finite(self, directions)

    def leading(self, rows: np.ndarray) -> pd.DataFrame:
        return super().leading(rows) if self.penalised else Fitted.leading(self, rows)

    def _coefficients(self, functionals: np.ndarray) -> pd.DataFrame:
        """The climb stops where the information on an infinite coefficient has all but gone."""
        values, errors = functionals @ self.point, np.linalg.norm(functionals @ self.root, axis=1)
        if self.penalised:
            sizes, axes = np.linalg.eigh(self.top.information)
            limiting = np.linalg.norm(functionals @ axes / np.sqrt(sizes.clip(1e-18)), axis=1)
            values = np.where(limiting < 300 * errors, functionals @ self.top.point, np.nan)
            errors = limiting
        return self._by_term(wald(values, errors, self.df, self.confidence))

    def _by_term(self, table: pd.DataFrame) -> pd.DataFrame:
        return super()._by_term(table)[1:].reset_index(drop=True)

    @cached_property
    def risks(self) -> Risks:
        return Risks(self.model.likelihood.parts[0].rows, self.model.family.sets, self.point)

    def influence(self) -> np.ndarray:
        """How far each observation moves the point: its score residuals times the covariance."""
        return self.risks.scores() @ self._best.root @ self._best.root.T
