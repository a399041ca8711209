"""A count, with the log link: Poisson, or negative binomial with variance μ + αμ²."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import optimize, special

from twinfer.bayes.modes import LogDensity
from twinfer.regression.basis import Basis
from twinfer.regression.fitted import Scores
from twinfer.regression.likelihood.fit import LikelihoodFamily
from twinfer.regression.likelihood.function import Likelihood, Part, maximise
from twinfer.regression.likelihood.losses import Exponential, Logit, Loss
from twinfer.regression.likelihood.model import Model, glm
from twinfer.regression.likelihood.subsampling import subsampled

# Below this, α adds nothing to the variance that any table of counts could show.
_LEAST_DISPERSION = 1e-9
_MOST_DISPERSION = 1e4
_MOST_ROUNDS = 50


@dataclass(frozen=True)
class Count(LikelihoodFamily):
    outcome: np.ndarray
    exposure: np.ndarray | None = None
    overdispersed: bool = True

    def model(self, basis: Basis) -> "CountModel":
        """α and the coefficients are nearly orthogonal, so they are fitted in turn, as by `glm.nb`.

        statsmodels' joint fit diverges where the counts are no more varied than Poisson's.
        """
        groups = _Groups.of(self, basis)
        model = groups.model(0.0, basis.constant(math.log(self.rate)))
        point = model.guess(brief=True)
        for _ in range(_MOST_ROUNDS * self.overdispersed):
            point = maximise(model.likelihood, point).point
            earlier = model.dispersion
            model = groups.model(groups.dispersion(point, earlier), model.start)
            if math.isclose(earlier, model.dispersion, rel_tol=1e-7):
                break
        scale = "dispersion" * self.overdispersed
        return replace(model, scale=scale, near=point, centre=round(math.log(self.rate)))

    def scores(self, fit: Any) -> Scores:
        means = np.exp(fit.basis.predict(fit.point))
        means *= 1 if self.exposure is None else self.exposure
        excess = 1 + fit.model.dispersion * means
        return Scores(fit.basis.expanded(), (self.outcome - means) / excess, means / excess)

    @property
    def rate(self) -> float:
        return self.outcome.mean() / (1 if self.exposure is None else self.exposure.mean())


@dataclass(frozen=True)
class _Groups:
    """Observations that share an expected count."""

    basis: Basis
    outcome: np.ndarray
    rows: np.ndarray
    sizes: np.ndarray
    totals: np.ndarray
    log_exposure: np.ndarray

    @classmethod
    def of(cls, family: Count, basis: Basis) -> "_Groups":
        y = family.outcome
        if family.exposure is None:
            return cls(basis, y, basis.rows, basis.counts, basis.totals(y), 0.0 * basis.counts)
        return cls(basis, y, basis.expanded(), np.ones(basis.n), y, np.log(family.exposure))

    def model(self, dispersion: float, start: np.ndarray) -> "CountModel":
        """Σ y log μ is linear, so it is one row. The rest falls as μ rises, so it is negated."""
        total = self.totals.sum()
        linear = Part(self.totals[None] @ self.rows / total, np.array([total]), Loss())
        options: dict[str, Any] = {"var_weights": self.sizes, "offset": self.log_exposure}
        if dispersion:
            counts, offsets = self.totals + self.sizes / dispersion, -math.log(dispersion)
            rest = Part(-self.rows, counts, Logit(), offsets - self.log_exposure)
        else:
            rest = Part(-self.rows, self.sizes, Exponential(), -self.log_exposure)
        name = "NegativeBinomial" if dispersion else "Poisson"
        fit = glm(self.totals / self.sizes, self.rows, name, dispersion, **options)
        likelihood = Likelihood((rest, linear))
        return CountModel(self.basis, likelihood, start, fit, groups=self, dispersion=dispersion)

    @cached_property
    def _tally(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.outcome[self.outcome > 0], return_counts=True)

    def normaliser(self, log_dispersion: np.ndarray) -> np.ndarray:
        """The part of the log likelihood that depends on α alone."""
        values, times = self._tally
        betas = [times @ special.betaln(values, size) for size in np.exp(-log_dispersion)]
        return self.totals.sum() * log_dispersion - betas

    def dispersion(self, point: np.ndarray, earlier: float) -> float:
        """The most likely α for these expected counts; 0 if they vary no more than Poisson's."""
        expected = np.exp(self.rows @ point + self.log_exposure)
        squares = self.outcome @ (self.outcome - 1)
        if (excess := squares + expected @ (self.sizes * expected - 2 * self.totals)) <= 0:
            return 0.0
        values, times = self._tally

        @cache
        def score(log: float) -> float:
            size = math.exp(-log)
            ratios = expected / size
            own = times @ (special.digamma(values + size) - special.digamma(size))
            gaps = (self.totals - self.sizes * expected) @ (1 / (1 + ratios))
            return size * (self.sizes @ np.log1p(ratios) - own) + gaps

        # The bracket widens about the last round's value, or else that of the moments.
        centre, width = math.log(earlier or excess / (self.sizes @ expected**2)), 0.01
        bounds = np.log([_LEAST_DISPERSION, _MOST_DISPERSION])
        while width < 100:
            low, high = np.clip([centre - width, centre + width], *bounds)
            if score(low) > 0 > score(high):
                return math.exp(optimize.brentq(score, low, high, xtol=1e-9))
            width *= 8
        return _MOST_DISPERSION if score(high) > 0 else 0.0


@dataclass(frozen=True, kw_only=True)
class CountModel(Model):
    groups: _Groups
    dispersion: float
    """α, at which the classical limits and tests hold it, as R's do."""

    def information(self, point: np.ndarray) -> np.ndarray:
        """Fisher's, as in R, which for a negative binomial is not that observed."""
        groups = self.groups
        expected = np.exp(groups.rows @ point + groups.log_exposure)
        return groups.sizes * expected / (1 + self.dispersion * expected)

    def density(
        self, centre: np.ndarray, root: np.ndarray | None, rng: np.random.Generator
    ) -> LogDensity:
        """With α free, its log is the last parameter, and the rest is two sums of logits."""
        if not self.scale:
            return super().density(centre, root, rng)
        groups, (_, linear) = self.groups, self.likelihood.parts
        rows, size = np.c_[-groups.rows, -np.ones(len(groups.rows))], math.exp(-centre[-1])
        seen, free = (
            subsampled(Part(rows, counts, Logit(), -groups.log_exposure), centre, root, rng)
            for counts in (groups.totals, size * groups.sizes)
        )

        def log_likelihood(points: np.ndarray) -> np.ndarray:
            logs = points[:, -1].clip(math.log(_LEAST_DISPERSION))
            points = np.c_[points[:, :-1], logs]
            logits = seen(points, 1.0) + free(points, np.exp(-logs) / size)
            return logits + linear.values(points[:, :-1]) + groups.normaliser(logs)

        return log_likelihood
