"""Priors for a model with a logit or log link: the user's, and weak ones for the rest."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space

from twinfer.bayes.prior_spec import Prior
from twinfer.config.model import ModelPriors
from twinfer.errors import UserError, quoted
from twinfer.formula.design import Design, evaluate
from twinfer.formula.terms import INTERCEPT, Term
from twinfer.regression.basis import Basis
from twinfer.regression.likelihood.model import Model
from twinfer.regression.priors import given_priors
from twinfer.regression.steps import typical_spread

# The report states these in `ModelView.default_priors`.
_CENTRE_SD, _CONTRAST_SD, _SLOPE_SD = 10.0, 5.0, 2.5


@dataclass(frozen=True)
class PriorSet:
    """An independent prior on each element of `functionals @ point`."""

    priors: list[Prior]
    functionals: np.ndarray

    @classmethod
    def of(cls, model: Model, chosen: ModelPriors) -> "PriorSet":
        basis = model.basis
        given = given_priors(basis.names, chosen)
        widths, functionals = _standardised(basis)
        priors = []
        for at, name in enumerate(basis.names):
            if name in given:
                functionals[at] = basis.functionals[at]
            centre = model.centre * (name == INTERCEPT)
            priors.append(given.get(name) or Prior("normal", (centre, float(widths[at]))))
        if model.thresholds:
            priors[:1] *= len(model.thresholds)
        elif len(model.names) < len(priors):
            # A partial likelihood has no intercept.
            del priors[0]
        return cls(priors, model.reported(functionals))

    def require_proper(self, model: Model, name: str, infinite: list[str]) -> None:
        """Along a separating direction the likelihood levels off, and a prior alone must fall."""
        light = [prior.tail_power > 3 for prior in self.priors]
        if not infinite or all(light):
            return
        held = self.functionals[light] / np.abs(self.functionals[light]).max(axis=1, keepdims=True)
        free = null_space(held) if any(light) else np.eye(len(light))
        if not model.separates(free):
            return
        prior = [prior for prior in self.priors if prior.tail_power <= 3][-1]
        fault = "leave it with no finite SD" if prior.proper else "leave it improper"
        raise UserError(
            f"The data show separation: they put no limit on {quoted(infinite, most=6)}. The "
            f"posterior then has the prior's tails, and {prior} priors on the coefficients "
            f"{fault}. Remove `coefficients` to get the default prior, or give a proper one with "
            'light tails, such as "normal(0, 2.5)" or "student_t(7, 0, 2.5)".',
            f"priors.{name}.coefficients",
        )


def _standardised(basis: Basis) -> tuple[np.ndarray, np.ndarray]:
    """Each default prior's SD, and the direction that it is on.

    Each column is freed of the lower terms that it is built from, so that neither the unit nor the
    origin of a predictor matters, even in an interaction or a power.
    """
    columns, design = basis.coordinates[:, basis.kept] / np.sqrt(basis.n), basis.design
    terms = [design.coefficients[at].term for at in np.flatnonzero(basis.kept)]
    widths = np.full(len(terms), _CENTRE_SD)
    for term in filter(None, dict.fromkeys(terms)):
        own = np.array([other == term for other in terms])
        lower = np.linalg.qr(columns[:, [_underlies(design, other, term) for other in terms]])[0]
        freed = columns[:, own] - lower @ (lower.T @ columns[:, own])
        gap = _two_valued_gap(basis, term)
        spread = gap or np.linalg.norm(freed, axis=0) * _share_of_sd(basis, term)
        columns[:, own] = freed / spread
        widths[own] = _CONTRAST_SD if gap else _SLOPE_SD
    return widths, np.linalg.inv(columns) / np.sqrt(basis.n)


def _underlies(design: Design, lower: Term | None, term: Term) -> bool:
    if lower is None or lower == term:
        return lower is None
    if not design.covariates(lower) and not design.contrasted[lower]:
        # A factor that keeps every level stands in for the intercept.
        return bool(design.covariates(term) or design.contrasted[term])
    inner, outer = ({name for v in t.variables for name in v.columns} for t in (lower, term))
    return inner <= outer and design.columns[lower].start < design.columns[term].start


def _two_valued_gap(basis: Basis, term: Term) -> float | None:
    """The product of the covariates' ranges, if each has two values and so acts as a factor."""
    gap = 1.0
    for variable in basis.design.covariates(term):
        values = evaluate(variable, basis.patterns)
        low, high = values.min(), values.max()
        if low == high or ((values != low) & (values != high)).any():
            return None
        gap *= high - low
    return gap


def _share_of_sd(basis: Basis, term: Term) -> float:
    """Below 1 where a few far values inflate an SD, which would make a prior per SD tight."""
    share = 1.0
    for variable in basis.design.covariates(term):
        values = evaluate(variable, basis.frame)
        if np.ptp(values):
            share *= typical_spread(values) / values.std()
    return share
