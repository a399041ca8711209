"""A family's maximum-likelihood fit; under separation, as much of it as exists, and Firth's."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import linalg, special

from twinfer.errors import UserError
from twinfer.formula.aliasing import triangular_factor
from twinfer.formula.terms import INTERCEPT, Term
from twinfer.regression.basis import Basis
from twinfer.regression.fitted import Fitted, chi_square, wald
from twinfer.regression.likelihood.function import Firth, Likelihood, Maximum, maximise
from twinfer.regression.likelihood.model import Model
from twinfer.regression.likelihood.profile import Profile, maximum_alone
from twinfer.regression.likelihood.separation import separated_rows
from twinfer.stats.tails import chi_square_test

_NEARLY_CERTAIN = 15.0
_MOST_BLUR = 5e-10
_PROFILED = ["lower", "upper", "statistic", "p_value", "log10_p_value"]


class LikelihoodFamily(ABC):
    outcome: np.ndarray
    bounded: ClassVar[bool] = False
    """Whether the outcome has a highest value, as well as its lowest of 0."""

    @abstractmethod
    def model(self, basis: Basis) -> Model: ...

    def fit(self, basis: Basis, confidence: float, *, brief: bool = False) -> "LikelihoodFit":
        return LikelihoodFit(self.model(basis), confidence, brief=brief)


class LikelihoodFit(Fitted):
    """Under separation, `point` and all that follows from it are Firth's."""

    def __init__(self, model: Model, confidence: float, *, brief: bool = False) -> None:
        self.model, self.basis, self.confidence = model, model.basis, confidence
        self.top = (replace(model, glm=None) if brief else model).climb(model.guess(brief))
        _refuse_if_rounding_decides(model, self.top)
        self.separated, self._span, self._rest, self._inner = _finite_part(model, self.top)
        self._lead, self._best = self._rest, self._inner
        self.penalised = bool(self.separated.any())
        if self.penalised:
            self._lead = Firth(model.likelihood.parts)
            self._best = maximise(self._lead, model.start, known_finite=True)
        else:
            self.top = self._inner
        self.point, self.root = self._best.point, _root(model, self._best.point)

    @cached_property
    def _profile(self) -> Profile:
        return Profile(self._lead, self._best, self.confidence)

    def finite(self, directions: np.ndarray) -> np.ndarray:
        """They are exactly if the unseparated rows determine them."""
        return ~_outside(directions, self._span) if self.penalised else super().finite(directions)

    @cached_property
    def unpenalised(self) -> "LikelihoodFit":
        if not self.penalised or self.separated.all():
            return self
        fit, span, point = copy(self), self._span, self._span @ self._inner.point
        fit.point = point + self.top.point - span @ (self.top.point @ span)
        fit.root = span @ _root(self.model, point, ~self.separated, span)
        return fit

    def leading(self, rows: np.ndarray) -> pd.DataFrame:
        """With profile limits, and the likelihood-ratio p that agrees with them."""
        table = self.estimates(rows)
        exist = table["std_error"].notna()
        table.loc[exist, _PROFILED] = self._profiled(self.directions(rows[exist]))
        return table

    def _profiled(self, directions: np.ndarray) -> np.ndarray:
        limits, best = self._profile.limits(directions), self._best
        drops = best.value - self._profile.maxima(directions[:, None], self.model.start)
        test = chi_square_test(2 * drops.clip(0), np.ones(len(drops)))
        signed = np.sign(directions @ best.point) * np.sqrt(test["statistic"])
        return np.c_[*limits, signed, test["p_value"], test["log10_p_value"]]

    def profile_limits(self, rows: np.ndarray, wald: pd.DataFrame, prefix: str = "") -> None:
        """Replace these rows' Wald limits, whatever their level, by the profile's."""
        ends, exist = [f"{prefix}lower", f"{prefix}upper"], wald["std_error"].notna().to_numpy()
        if exist.any():
            reach = ((wald[ends[1]] - wald["estimate"]) / wald["std_error"]).max()
            profile = Profile(self._lead, self._best, 2 * special.ndtr(reach) - 1)
            wald.loc[exist, ends] = profile.limits(self.directions(rows[exist])).T

    def wald_bound(self, row: np.ndarray, bound: float) -> float:
        """The value against which Wald's test gives the likelihood ratio's p against `bound`."""
        if np.isinf(bound):
            return bound
        [way], start = self.directions(row[None]), self.model.start
        start = start + way * (bound - way @ start) / (way @ way)
        held = maximise(self._lead, start, linalg.null_space(way[None]), known_finite=True)
        root = np.sqrt(2 * max(self._best.value - held.value, 0)) * np.linalg.norm(way @ self.root)
        return way @ self.point + np.copysign(root, bound - way @ self.point)

    def tables(self) -> dict[str, pd.DataFrame]:
        functionals = self.model.reported(self.basis.functionals)
        tables = {"coefficients": self._coefficients(functionals), "anova": self._anova()}
        if self.penalised:
            table = self.along(functionals, functionals @ self.point)
            table[_PROFILED] = self._profiled(functionals)
            tables["firth"] = self._by_term(table)
        return tables

    def _by_term(self, table: pd.DataFrame) -> pd.DataFrame:
        """With an empty row for each aliased coefficient."""
        cuts = list(self.model.thresholds)
        terms = pd.Index([*cuts, *self.basis.design.names[bool(cuts) :]], name="term")
        return table.drop(columns="df").set_axis(self.model.names).reindex(terms).reset_index()

    def _coefficients(self, functionals: np.ndarray) -> pd.DataFrame:
        sizes = np.abs(functionals).max(axis=1)
        units, found = functionals / sizes[:, None], np.full((4, len(sizes)), np.nan)
        if (finite := self.finite(units)).any():
            rest = Profile(self._rest, self._inner, self.confidence)
            wanted = units[finite] @ self._span
            limits = (rest if self.penalised else self._profile).limits(wanted)
            errors = np.linalg.norm(units[finite] @ self.unpenalised.root, axis=1)
            found[:, finite] = np.array([wanted @ rest.top.point, errors, *limits]) * sizes[finite]
        table = wald(found[0], found[1], self.df, self.confidence)
        return self._by_term(table.assign(lower=found[2], upper=found[3]))

    def without(self, omissions: list[list[Term]]) -> tuple[np.ndarray, np.ndarray]:
        """The rise in deviance, and the degrees of freedom freed, without each set of terms."""
        lost = [self.padded(self.basis.lost_without(terms)) for terms in omissions]
        return self._rise(lost), np.array([len(own) for own in lost], int)

    def test(self, rows: np.ndarray) -> dict[str, float]:
        """By the likelihood ratio."""
        units = self.spanned(rows)
        return chi_square(self._rise([units])[0], len(units))

    def _rise(self, lost: list[np.ndarray]) -> np.ndarray:
        likelihood, start = self.model.likelihood, self.model.start
        if self.penalised:
            values = np.array([maximum_alone(likelihood, own, start) for own in lost])
        else:
            values = self._profile.maxima(lost, start)
        return 2 * (self.top.value - values)

    def _anova(self) -> pd.DataFrame:
        """Each term against the model that has neither it nor its interactions, as `car::Anova`."""
        formula = self.basis.design.formula
        above = [formula.containing(term) for term in formula.terms]
        rise, freed = self.without(
            [[t, *higher] for t, higher in zip(formula.terms, above, strict=True)]
        )
        if nested := [at for at, higher in enumerate(above) if higher]:
            already, gone = self.without([above[at] for at in nested])
            rise[nested] -= already
            freed[nested] -= gone
        names = [term.name for term in formula.terms]
        return pd.DataFrame({"type": 2, "term": names, **chi_square_test(rise.clip(0), freed)})

    def overall(self) -> dict[str, Any]:
        """The test of all the terms together."""
        rise, freed = self.without([list(self.basis.design.formula.terms)])
        return chi_square(rise[0], freed[0])


def firth_of(fit: Fitted) -> LikelihoodFit | None:
    """The fit, if it is Firth's own. Its likelihood is then far too skewed for Wald's limits."""
    return fit if isinstance(fit, LikelihoodFit) and fit.penalised else None


def _refuse_if_rounding_decides(model: Model, top: Maximum) -> None:
    """Nearly collinear columns blur the rows by more than the search for separation allows."""
    basis = model.basis
    blur = np.finfo(float).eps * basis.norms[basis.kept] * np.abs(basis.functionals).max(axis=1)
    blur[[name == INTERCEPT for name in basis.names]] = 0
    if blur.sum() > _MOST_BLUR and not (
        top.proven_finite
        and np.abs(model.likelihood.parts[0].predictors(top.point)).max() < _NEARLY_CERTAIN
    ):
        raise UserError(
            f'"{basis.names[blur.argmax()]}" is so nearly a combination of other terms '
            "that rounding error would decide the fit. If it uses a column that lies far from "
            "zero, subtract a typical value, as in `I(year - 2020)`. Otherwise remove it.",
            "formula",
        )


def _finite_part(model: Model, top: Maximum) -> tuple[np.ndarray, np.ndarray, Likelihood, Maximum]:
    """The separated rows; and the others' span, their likelihood in it, and its maximum.

    Separated rows add nothing to the likelihood in the limit, so the others decide the rest.
    """
    rest, span = model.likelihood, np.eye(len(top.point))
    separated = np.zeros(sum(len(part.rows) for part in rest.parts), dtype=bool)
    if not top.proven_finite:
        separated = separated_rows(rest.rows)
    while True:
        if separated.any():
            span = _row_space(model.likelihood.rows[~separated])
            rest = model.likelihood.where(~separated).on(span)
            top = maximise(rest, model.start @ span, known_finite=True)
        elif not top.proven_finite:
            top = maximise(rest, top.point, known_finite=True)
        # The climb stops 10⁻⁵ standard errors short, and one more step gives all the digits.
        step = np.linalg.lstsq(top.information, top.gradient, rcond=1e-10)[0]
        top = replace(top, point=top.point + step)
        # Rows fitted within 10⁻¹¹, by a direction that no other sees, are as good as separated.
        lost = rest.predictors(top.point) > 25
        if lost.any():
            lost &= _outside(rest.rows, _row_space(rest.rows[~lost]))
        if not lost.any():
            return separated, span, rest, top
        separated[~separated] = lost


@np.errstate(all="ignore")
def _root(
    model: Model, point: np.ndarray, kept: np.ndarray | None = None, span: np.ndarray | None = None
) -> np.ndarray:
    """Of the covariance, from the weighted rows: beside a far-out row, sums lose their digits."""
    parts, given = model.likelihood.parts, model.information(point)
    weights = [part.loss.derivatives(part.predictors(point))[2] * part.counts for part in parts]
    weighted = model.likelihood.rows
    weighted *= np.sqrt(np.r_[weights[0] if given is None else given, *weights[1:]])[:, None]
    return np.linalg.inv(triangular_factor(weighted if span is None else weighted[kept] @ span))


def _outside(vectors: np.ndarray, span: np.ndarray) -> np.ndarray:
    rest = np.linalg.norm(vectors - vectors @ span @ span.T, axis=1)
    return rest > 1e-8 * np.linalg.norm(vectors, axis=1)


def _row_space(rows: np.ndarray) -> np.ndarray:
    """An orthonormal basis, as columns. The rows come from a matrix with orthonormal columns."""
    _, lengths, axes = np.linalg.svd(triangular_factor(rows), full_matrices=False)
    return axes[lengths > 1e-9].T
