"""A normal outcome with random effects, or repeated at visits: REML, with Satterthwaite's df."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special
from scipy.stats import qmc

from twinfer.config.mixed import Repeated
from twinfer.errors import UserError
from twinfer.formula.terms import Random
from twinfer.regression.basis import Basis
from twinfer.regression.families.gaussian.fit import Gaussian
from twinfer.regression.families.mixed.covariance import Roots, in_batches, integrated
from twinfer.regression.families.mixed.curvature import Batched, jacobian, minimise
from twinfer.regression.families.mixed.fit import SINGULAR, MixedFit, interval_table
from twinfer.regression.families.mixed.grouping import RESIDUAL, Grouping, Varying
from twinfer.regression.families.mixed.random_effects import RandomEffects
from twinfer.regression.families.mixed.visits import Unstructured
from twinfer.stats.codes import as_factor, codes_of


def _chi_squares(df: np.ndarray) -> np.ndarray:
    """Evenly spread draws, over their df, in a row for each. Quantiles are too slow to take all."""
    scores, grid = special.ndtri(qmc.Sobol(len(df), rng=0).random(4096)), np.linspace(-5, 5, 200)
    known = special.chdtri(df[:, None], special.ndtr(grid)) / df[:, None]
    return np.array([np.interp(z, grid, own) for z, own in zip(scores.T, known, strict=True)])


@dataclass(frozen=True)
class Mixed:
    """The groups are read from the basis's frame."""

    outcome: np.ndarray
    random: tuple[Random, ...] = ()
    repeated: Repeated | None = None

    def fit(self, basis: Basis, confidence: float, *, brief: bool = False) -> "Restricted":
        kind = AtVisits if self.repeated else WithEffects
        return kind(self, basis, confidence, brief)


class Restricted(MixedFit):
    """The fit is to the residuals of least squares, in units of their SD, `scale`."""

    covariance: RandomEffects | Unstructured
    effects: list[tuple[str, list[str]]]
    """For each covariance matrix, the name of its group and those of its rows."""
    advice: str

    def __init__(self, family: Mixed, basis: Basis, confidence: float, brief: bool) -> None:
        self.family, self.basis, self.confidence = family, basis, confidence
        self.plain = plain = Gaussian(family.outcome).fit(basis, confidence, brief=True)
        self.centre, self.scale, self.df = plain.centre, plain.sigma, plain.df
        top = None
        if self.scale:
            self.prepare(np.c_[basis.expanded(), plain.residuals / self.scale], brief)
            slopes = getattr(self.covariance, "slopes", None)
            top = minimise(self._deviance, self.covariance.start, self.covariance.bends, slopes)
        if top is None:
            raise UserError(
                "The variances cannot be estimated: the model fits some of the outcomes exactly, "
                f"or has too few subjects for its terms. {self.advice}",
                "formula",
            )
        self.top, [form] = top, self._forms(top.point[None])[1]
        self.root = np.linalg.inv(np.linalg.cholesky(form[:-1, :-1])).T * self.scale
        self.point = plain.point + self.root @ (form[-1, :-1] @ self.root) / self.scale

    @abstractmethod
    def prepare(self, columns: np.ndarray, brief: bool) -> None:
        """Set `covariance` and `effects`."""

    @abstractmethod
    def matrices(self, sigma: np.ndarray, roots: Roots) -> list[np.ndarray]:
        """Those matrices at each point, in the outcome's unit."""

    @abstractmethod
    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's, and the SD by which to standardise it."""

    @abstractmethod
    def _sd_limits(self) -> np.ndarray:
        """Rows of estimates, lower and upper limits."""

    def _forms(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sigma, roots = self.covariance.parts(points)
        return self.covariance.forms(sigma, self.covariance.summaries(roots))

    def _deviance(self, points: np.ndarray) -> np.ndarray:
        def deviance(points: np.ndarray) -> np.ndarray:
            logs, forms = self._forms(points)
            return logs + integrated(forms)

        return in_batches(deviance, self.covariance.width**2, points)

    @cached_property
    def _slopes(self) -> np.ndarray:
        return jacobian(lambda points: self._forms(points)[1], self.top.point)

    @cached_property
    def _changes(self) -> np.ndarray:
        """In the whitened information, along each independent error of the variances."""
        slopes = self._slopes[:, :-1, :-1] / self.scale**2
        return self.root.T @ np.tensordot(self.top.root.T, slopes, 1) @ self.root

    def freedom(self, units: np.ndarray) -> np.ndarray:
        """Twice the square of each variance over its own variance, by the delta method."""
        white = units @ self.root
        spread = sum(np.square(np.sum(white @ own * white, axis=1)) for own in self._changes)
        return 2 * np.square(np.sum(white * white, axis=1)) / spread

    def widening(self, rows: np.ndarray) -> float:
        """The most that a standard error would grow, were the variances' own errors carried in.

        The usual ones leave those out, which is harmless unless outcomes decide who drops out.
        """
        shift = np.append(-(self.point - self.plain.point) / self.scale, 1)
        scores = self.top.root.T @ (self._slopes @ shift)[:, :-1] @ self.root / self.scale
        white = self.directions(rows) @ self.root
        ratios = np.square(white @ scores.T).sum(axis=1) / np.square(white).sum(axis=1)
        return float(np.sqrt(1 + ratios.max(initial=0)))

    def joint_freedom(self, units: np.ndarray) -> float:
        """Fai and Cornelius (1996): F has the mean of the squared t statistics."""
        each = self.freedom(units)
        if each.min() <= 2:
            return float(min(each.max(), 2))
        mean = np.mean(each / (each - 2))
        return float(2 * mean / (mean - 1))

    def spreads(self, sigma: np.ndarray, roots: Roots) -> dict[tuple[str, ...], np.ndarray]:
        """SDs by group and effect, and correlations by group and two effects, at each point."""
        found: dict[tuple[str, ...], np.ndarray] = {}
        for (group, names), own in zip(self.effects, self.matrices(sigma, roots), strict=True):
            sds = np.sqrt(own.diagonal(axis1=1, axis2=2)).T
            found |= {(group, name): sd for name, sd in zip(names, sds, strict=True)}
            sds = np.where(sds, sds, np.nan)
            for a, b in combinations(range(len(names)), 2):
                found[group, names[a], names[b]] = own[:, a, b] / sds[a] / sds[b]
        return found

    def tables(self) -> dict[str, pd.DataFrame]:
        spreads = self.spreads(*self.covariance.parts(self.top.point[None]))
        pairs = [(*key, value) for key, [value] in spreads.items() if len(key) == 3]
        constant = self.df * np.log(2 * np.pi * self.scale**2)
        units = -2 * np.log(np.abs(self.basis.inverse.diagonal())).sum()
        criterion = self.top.deviance + constant + units
        return super().tables() | {
            "variances": interval_table([k for k in spreads if len(k) == 2], self._sd_limits()),
            "correlations": pd.DataFrame(pairs, columns=["group", "term", "other", "estimate"]),
            "fit": self.summary(sigma=self.sigma, df_residual=self.df, reml_criterion=criterion),
        }

    def _variances(self, points: np.ndarray) -> np.ndarray:
        matrices = self.matrices(*self.covariance.parts(points))
        return np.hstack([own.diagonal(axis1=1, axis2=2) for own in matrices])


class AtVisits(Restricted):
    """The mixed model for repeated measures."""

    covariance: Unstructured
    advice = "Leave out visits with few subjects, or replace `repeated` with a random intercept."

    def prepare(self, columns: np.ndarray, brief: bool) -> None:
        frame, repeated = self.basis.frame, self.family.repeated
        assert repeated
        subjects, visits = codes_of(frame, [repeated.subject]), as_factor(frame[repeated.visit])
        self.visits, names = visits.codes.astype(int), list(visits.categories)
        self.covariance = Unstructured(columns, subjects, self.visits)
        self.varying = Varying({repeated.subject: int(subjects.max()) + 1}, [], names)
        self.effects = [(RESIDUAL, names)]

    def matrices(self, sigma: np.ndarray, roots: Roots) -> list[np.ndarray]:
        return [roots[0] @ roots[0].mT * self.scale**2]

    @cached_property
    def sigma(self) -> float:  # type: ignore[override]
        return np.sqrt(self._variances(self.top.point[None]).mean())

    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        sds = np.sqrt(self._variances(self.top.point[None])[0])
        return self.plain.response - self.basis.predict(self.point), sds[self.visits]

    def _sd_limits(self) -> np.ndarray:
        return np.sqrt(self.limits(self._variances))


class WithEffects(Restricted):
    """The linear mixed model."""

    covariance: RandomEffects
    advice = "Check that the outcome was not computed from the predictors, or remove a term."

    def prepare(self, columns: np.ndarray, brief: bool) -> None:
        formula, frame = self.basis.design.formula, self.basis.frame
        self.groupings = [Grouping.of(term, formula, frame) for term in self.family.random]
        for own in () if brief else self.groupings:
            self.require_separable(own)
        self.covariance = RandomEffects(columns, self.groupings)
        self.effects = [*((own.name, own.effects) for own in self.groupings), (RESIDUAL, [""])]

    @cached_property
    def varying(self) -> Varying:  # type: ignore[override]
        roots, units = self.covariance.parts(self.top.point[None])[1], self.covariance.units
        least = (np.linalg.norm(r[0], -2) / unit for r, unit in zip(roots, units, strict=True))
        singular = [g.name for g, sd in zip(self.groupings, least, strict=True) if sd < SINGULAR]
        return Varying({g.name: g.size for g in self.groupings}, list(dict.fromkeys(singular)), [])

    def matrices(self, sigma: np.ndarray, roots: Roots) -> list[np.ndarray]:
        sds = self.scale * sigma[:, None, None]
        raw = [sds * axes @ root for axes, root in zip(self.covariance.axes, roots, strict=True)]
        return [*(own @ own.mT for own in raw), sds**2]

    def _sources(self, points: np.ndarray) -> np.ndarray:
        """What each grouping, and then the residual, adds to the variance of an average row."""
        (sigma, roots), names = self.covariance.parts(points), [own.name for own in self.groupings]
        each = np.array([np.square(root).sum(axis=(1, 2)) for root in roots]).T
        added = each @ np.equal.outer(names, list(dict.fromkeys(names)))
        return np.c_[added, np.ones(len(added))] * np.square(self.scale * sigma[:, None])

    @cached_property
    def sigma(self) -> float:  # type: ignore[override]
        return np.sqrt(self._sources(self.top.point[None]).sum())

    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        left = self.plain.response - self.basis.predict(self.point)
        left -= self.covariance.explained(self.top.point, left)
        return left, np.sqrt(np.mean(left**2, keepdims=True))

    def _limits(
        self,
        variances: Batched,
        groups: Sequence[Grouping],
        inner: np.ndarray,
        errors: np.ndarray,
        shown: Batched,
    ) -> np.ndarray:
        """Rows of estimates and limits of what is `shown` of variances, the residual's last.

        They are by generalised pivots (Weerahandi 1993). A mean square is a variance, plus a share
        of those that may be `inner` to it, plus `errors` times the residual's. As in a balanced
        design, mean squares are taken to be independent and chi-square.
        """
        means = [[a.share_of(b) for b in groups] for a in groups]
        shares = np.vstack([np.c_[inner * means, errors], np.eye(len(groups) + 1)[-1]])
        squares, spread = self.with_errors(lambda points: variances(points) @ shares.T)
        # The delta method sees no error in a variance of 0.
        most = [*(own.size * len(own.effects) - 1 for own in groups), self.df]
        df = 2 / np.maximum(np.square(spread / squares), np.divide(2, most))
        values, tail = variances(self.top.point[None]), (1 - self.confidence) / 2
        pivots = shown(np.linalg.solve(shares, squares[:, None] / _chi_squares(df)).T.clip(0))
        found = np.c_[shown(values)[0], *np.quantile(pivots, [tail, 1 - tail], axis=0)]
        found[:-1][values[0, :-1] < SINGULAR**2 * errors * values[0, -1]] = 0, np.nan, np.nan
        return found

    def _sd_limits(self) -> np.ndarray:
        units, axes = self.covariance.units, self.covariance.axes
        errors = [np.square(unit * own).sum(axis=1) for unit, own in zip(units, axes, strict=True)]
        groups, effects = zip(*((g, e) for g in self.groupings for e in g.effects), strict=True)
        alike = np.equal.outer(effects, effects)
        return self._limits(self._variances, groups, alike, np.concatenate(errors), np.sqrt)

    def tables(self) -> dict[str, pd.DataFrame]:
        named: dict[str, Grouping] = {}
        for own in self.groupings:
            earlier = named[own.name].effects if own.name in named else []
            named[own.name] = replace(own, effects=earlier + own.effects)
        groups = list(named.values())
        errors = np.array([len(own.effects) * own.size / self.basis.n for own in groups])
        limits = self._limits(self._sources, groups, np.ones(1), errors, _shares)[:-1]
        return super().tables() | {"intraclass": interval_table([(n,) for n in named], limits)}


def _shares(variances: np.ndarray) -> np.ndarray:
    return variances / variances.sum(axis=1, keepdims=True)
