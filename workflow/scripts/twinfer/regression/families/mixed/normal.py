"""A normal outcome with random effects, or repeated at visits: REML, with Satterthwaite's df."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from twinfer.config.mixed import Repeated
from twinfer.errors import UserError
from twinfer.formula.terms import Random
from twinfer.regression.basis import NEGLIGIBLE, Basis
from twinfer.regression.families.gaussian.anova import hypotheses
from twinfer.regression.families.gaussian.fit import Gaussian
from twinfer.regression.families.mixed.covariance import Roots, in_batches, integrated
from twinfer.regression.families.mixed.curvature import Batched, Minimum, jacobian, minimise
from twinfer.regression.families.mixed.grouping import (
    RESIDUAL,
    Grouping,
    Varying,
    codes_of,
    visit_names,
)
from twinfer.regression.families.mixed.random_effects import RandomEffects
from twinfer.regression.families.mixed.visits import Unstructured
from twinfer.regression.fitted import TEST, Fitted, f_test
from twinfer.results import Results, as_facts

SINGULAR = 2e-3
"""An SD this small, beside the error in a group's mean, is 0."""


class MixedFit(Fitted):
    """Wald's tests with estimated degrees of freedom, and limits for the variances."""

    top: Minimum
    varying: Varying

    @abstractmethod
    def joint_freedom(self, units: np.ndarray) -> float:
        """The denominator's, in a test of several directions whose estimates are uncorrelated."""

    def facts(self) -> Results:
        return Results(facts=as_facts(self.varying))

    def test(self, rows: np.ndarray) -> dict[str, float]:
        return self._f_test(self.directions(rows))

    def _f_test(self, directions: np.ndarray) -> dict[str, float]:
        if not directions.any():
            return dict.fromkeys(TEST, np.nan) | {"df": 0}
        axes, errors, _ = np.linalg.svd(directions @ self.root, full_matrices=False)
        kept = errors > 1e-12 * errors[0]
        own = (axes[:, kept] / errors[kept]).T @ directions
        statistic, df = np.mean(np.square(own @ self.point)), len(own)
        error = self.joint_freedom(own / np.linalg.norm(own, axis=1, keepdims=True))
        return f_test(float(statistic), df, error)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The hypotheses are those of least squares, as in lmerTest."""
        basis, design = self.basis, self.basis.design
        coefficients = self.estimates(np.eye(design.width), exist=basis.kept)
        coefficients.insert(0, "term", design.names)
        rows = []
        for kind, term, own, _ in hypotheses(basis):
            # Satterthwaite's df depend a little on how a hypothesis is written. These are SAS's.
            weights = own @ basis.coordinates[:, design.columns[term]]
            if kind == 1 and len(own) == weights.shape[1]:
                turn, triangle = np.linalg.qr(weights)
                weights = turn * triangle.diagonal()
            own = np.linalg.pinv(weights, NEGLIGIBLE) @ own
            rows.append({"type": kind, "term": term.name} | self._f_test(own))
        return {
            "coefficients": coefficients,
            "anova": pd.DataFrame(rows, columns=["type", "term", *TEST]),
        }

    def limits(self, variances: Batched, offsets: np.ndarray) -> np.ndarray:
        """Rows of estimates, lower and upper limits. One that is estimated as 0 has no limits.

        A variance plus its offset, the error in a group's mean, is a mean square in a balanced
        design. So that sum is taken to be chi-square, on Satterthwaite's df.
        """
        values, tail = variances(self.top.point[None])[0], (1 - self.confidence) / 2
        errors = np.linalg.norm(jacobian(variances, self.top.point).T @ self.top.root, axis=1)
        zero, total = values < SINGULAR**2 * offsets, values + offsets
        df = 2 * np.square(total / np.where(zero | (errors == 0), np.nan, errors))
        ends = total * df / special.chdtri(df, np.array([[tail], [1 - tail]])) - offsets
        return np.c_[np.where(zero, 0, values), *ends.clip(0)]


def interval_table(keys: dict[str, list[str]], limits: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(keys | dict(zip(("estimate", "lower", "upper"), limits.T, strict=True)))


def require_separable(basis: Basis, own: Grouping) -> None:
    """A variance between groups needs differences that the other terms do not fit."""
    if own.size <= basis.rank:
        effect, rows = own.values[:, 0], basis.expanded()
        fitted = sum(np.square(np.bincount(own.codes, effect * column)).sum() for column in rows.T)
        if fitted > (1 - NEGLIGIBLE) * (effect @ effect):
            raise UserError(
                f'The ordinary terms fit each level of "{own.name}" by itself, which leaves no '
                "variation between levels to estimate. If it is in the formula twice, keep one. "
                "If each treatment had only one level of it, the two cannot be told apart.",
                "formula",
            )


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
    advice: str

    def __init__(self, family: Mixed, basis: Basis, confidence: float, brief: bool) -> None:
        self.family, self.basis, self.confidence = family, basis, confidence
        self.plain = plain = Gaussian(family.outcome).fit(basis, confidence, brief=True)
        self.centre, self.scale, self.df = plain.centre, plain.sigma, plain.df
        top = None
        if self.scale:
            self.prepare(np.c_[basis.expanded(), plain.residuals / self.scale], brief)
            slopes = getattr(self.covariance, "slopes", None)
            top = minimise(self._deviance, self.covariance.start, basis.n, slopes)
        if top is None:
            raise UserError(
                "The variances cannot be estimated: the model fits some of the outcomes exactly, "
                f"or has too few subjects for its terms. {self.advice}",
                "formula",
            )
        self.top, [form] = top, self._forms(top.point[None])[1]
        self.root = np.linalg.inv(np.linalg.cholesky(form[:-1, :-1])).T * self.scale
        self.point = plain.point + self.root @ (form[-1, :-1] @ self.root) / self.scale
        self.sigma = float(np.sqrt(self.total_variance()))

    @abstractmethod
    def prepare(self, columns: np.ndarray, brief: bool) -> None:
        """Set `covariance`."""

    @abstractmethod
    def total_variance(self) -> float: ...

    @abstractmethod
    def effects(self) -> list[tuple[str, list[str]]]:
        """For each covariance matrix, the name of its group and those of its rows."""

    @abstractmethod
    def matrices(self, sigma: np.ndarray, roots: Roots) -> list[np.ndarray]:
        """Those matrices at each point, in the outcome's unit."""

    @abstractmethod
    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's, and the SD by which to standardise it."""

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

    def tables(self) -> dict[str, pd.DataFrame]:
        basis, matrices = self.basis, self.at(self.top.point[None])
        pairs = [
            (group, names[a], names[b], own[a, b] / (np.sqrt(own[a, a] * own[b, b]) or np.nan))
            for (group, names), [own] in zip(self.effects(), matrices, strict=True)
            for a, b in combinations(range(len(names)), 2)
        ]
        constant = self.df * np.log(2 * np.pi * self.scale**2)
        units = -2 * np.log(np.abs(basis.inverse.diagonal())).sum()
        summary = {
            "n": basis.n,
            "sigma": self.sigma,
            "df": basis.rank - basis.design.formula.intercept,
            "df_residual": self.df,
            "reml_criterion": self.top.deviance + constant + units,
        }
        return super().tables() | {
            "correlations": pd.DataFrame(pairs, columns=["group", "term", "other", "estimate"]),
            "fit": pd.DataFrame([summary]),
        }

    def at(self, points: np.ndarray) -> list[np.ndarray]:
        return self.matrices(*self.covariance.parts(points))

    def _variances(self, points: np.ndarray) -> np.ndarray:
        return np.hstack([own.diagonal(axis1=1, axis2=2) for own in self.at(points)])

    def _sds(self, offsets: np.ndarray) -> pd.DataFrame:
        keys = [(group, name) for group, names in self.effects() for name in names]
        columns = dict(zip(("group", "term"), map(list, zip(*keys, strict=True)), strict=True))
        return interval_table(columns, np.sqrt(self.limits(self._variances, offsets)))


class AtVisits(Restricted):
    """The mixed model for repeated measures."""

    covariance: Unstructured
    advice = "Leave out visits with few subjects, or replace `repeated` with a random intercept."

    def prepare(self, columns: np.ndarray, brief: bool) -> None:
        frame, repeated = self.basis.frame, self.family.repeated
        assert repeated
        subjects, self.visits = (codes_of(frame, [n]) for n in (repeated.subject, repeated.visit))
        self.covariance = Unstructured(columns, subjects, self.visits)
        sizes = {repeated.subject: int(subjects.max()) + 1}
        self.varying = Varying(sizes, [], visit_names(frame, repeated))

    def effects(self) -> list[tuple[str, list[str]]]:
        return [(RESIDUAL, self.varying.visits)]

    def matrices(self, sigma: np.ndarray, roots: Roots) -> list[np.ndarray]:
        return [roots[0] @ roots[0].mT * self.scale**2]

    def total_variance(self) -> float:
        return self._variances(self.top.point[None]).mean()

    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        sds = np.sqrt(self._variances(self.top.point[None])[0])
        return self.plain.response - self.basis.predict(self.point), sds[self.visits]

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | {"variances": self._sds(np.zeros(len(self.varying.visits)))}


class WithEffects(Restricted):
    """The linear mixed model."""

    covariance: RandomEffects
    advice = "Check that the outcome was not computed from the predictors, or remove a term."

    def prepare(self, columns: np.ndarray, brief: bool) -> None:
        formula, frame = self.basis.design.formula, self.basis.frame
        self.groupings = [Grouping.of(term, formula, frame) for term in self.family.random]
        for own in () if brief else self.groupings:
            require_separable(self.basis, own)
        self.covariance = RandomEffects(columns, self.groupings)

    @cached_property
    def varying(self) -> Varying:  # type: ignore[override]
        roots, units = self.covariance.parts(self.top.point[None])[1], self.covariance.units
        least = (np.linalg.norm(r[0], -2) / unit for r, unit in zip(roots, units, strict=True))
        singular = [g.name for g, sd in zip(self.groupings, least, strict=True) if sd < SINGULAR]
        return Varying({g.name: g.size for g in self.groupings}, list(dict.fromkeys(singular)), [])

    def effects(self) -> list[tuple[str, list[str]]]:
        return [*((own.name, own.effects) for own in self.groupings), (RESIDUAL, [""])]

    def matrices(self, sigma: np.ndarray, roots: Roots) -> list[np.ndarray]:
        sds = self.scale * sigma[:, None, None]
        raw = [sds * axes @ root for axes, root in zip(self.covariance.axes, roots, strict=True)]
        return [*(own @ own.mT for own in raw), sds**2]

    def _added(self, points: np.ndarray) -> np.ndarray:
        """What each grouping adds to the variance of an average row, as a multiple of σ²."""
        roots, names = self.covariance.parts(points)[1], [own.name for own in self.groupings]
        each = np.array([np.square(root).sum(axis=(1, 2)) for root in roots]).T
        return each @ np.equal.outer(names, list(dict.fromkeys(names)))

    def total_variance(self) -> float:
        point = self.top.point[None]
        return self._variances(point)[0, -1] * (1 + self._added(point).sum())

    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        left = self.plain.response - self.basis.predict(self.point)
        left -= self.covariance.explained(self.top.point, left)
        return left, np.sqrt(np.mean(left**2, keepdims=True))

    def tables(self) -> dict[str, pd.DataFrame]:
        def odds(points: np.ndarray) -> np.ndarray:
            added = self._added(points)
            return added / (1 + added.sum(axis=1, keepdims=True) - added)

        own, sizes, point = self.covariance, self.varying.sizes, self.top.point[None]
        errors = [
            np.square(u * axes).sum(axis=1) for u, axes in zip(own.units, own.axes, strict=True)
        ]
        offsets = (
            np.array([*sizes.values()])
            / own.n
            / (1 + self._added(point).sum() - self._added(point)[0])
        )
        limits = self.limits(odds, offsets)
        return super().tables() | {
            "variances": self._sds(np.r_[*errors, 0] * self._variances(point)[0, -1]),
            "intraclass": interval_table({"group": list(sizes)}, 1 - 1 / (1 + limits)),
        }
