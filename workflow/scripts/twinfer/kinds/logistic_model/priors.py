"""A set of priors, as independent priors on linear functions of the likelihood's point."""

from dataclasses import dataclass

import numpy as np

from twinfer.bayes.prior_spec import Prior
from twinfer.errors import UserError, quoted
from twinfer.formula.basis import Centred
from twinfer.formula.design import evaluate
from twinfer.formula.steps import typical_spread
from twinfer.formula.terms import Term
from twinfer.kinds.logistic_model.model import Model
from twinfer.kinds.logistic_model.settings import Priors
from twinfer.stats.logistic import Likelihood
from twinfer.stats.separation import separated_rows

_DEFAULTS = {
    "the log odds at the predictors' means": Prior("normal", (0.0, 10.0)),
    "each log odds ratio between two levels": Prior("normal", (0.0, 5.0)),
    "each log odds ratio per SD (or IQR / 1.35, if less) of a centred predictor": Prior(
        "normal", (0.0, 2.5)
    ),
}
_CENTRE, _CONTRAST, _SLOPE = _DEFAULTS


@dataclass(frozen=True)
class Part:
    """One prior, which holds for each element of `functionals @ point`."""

    subject: str
    prior: Prior
    functionals: np.ndarray


def prior_parts(model: Model, given: Priors) -> list[Part]:
    """The user's priors on printed terms, and defaults for whatever they leave out."""
    subjects, standardised = _standardised(model)
    is_intercept = subjects == _CENTRE
    parts = []
    for subject, prior, mask in (
        ("the intercept", given.intercept, is_intercept),
        ("each coefficient", given.coefficients, ~is_intercept),
    ):
        if prior:
            parts.append(Part(subject, prior, model.functionals[mask]))
        else:
            parts += [
                Part(s, p, standardised[mask & (subjects == s)]) for s, p in _DEFAULTS.items()
            ]
    return [part for part in parts if len(part.functionals)]


def _standardised(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """What each default prior is on, in words and as a function of the point.

    Each column is freed of the lower terms that it is built from, so that neither the unit nor the
    origin of a predictor matters, even in an interaction or a power.
    """
    rows, counts = model.likelihood.rows, model.likelihood.counts
    root = np.linalg.cholesky((rows.T * (counts / counts.sum())) @ rows).T
    columns = root @ model.coordinates[:, model.kept]
    terms = [model.design.coefficients[at].term for at in model.kept]
    subjects = np.full(len(terms), _CENTRE, dtype=object)
    for term in filter(None, dict.fromkeys(terms)):
        own = np.array([other == term for other in terms])
        lower = columns[:, [_underlies(model, other, term) for other in terms]]
        lower = np.linalg.qr(lower)[0]
        freed = columns[:, own] - lower @ (lower.T @ columns[:, own])
        gap = _two_valued_gap(model, term)
        spread = gap or np.linalg.norm(freed, axis=0) * _share_of_sd(model, term)
        columns[:, own] = freed / spread
        subjects[own] = _CONTRAST if gap else _SLOPE
    return subjects, np.linalg.solve(columns, root)


def _underlies(model: Model, lower: Term | None, term: Term) -> bool:
    if lower is None or lower == term:
        return lower is None
    design = model.design
    if not design.covariates(lower) and not design.contrasted[lower]:
        # A factor that keeps every level stands in for the intercept.
        return bool(design.covariates(term) or design.contrasted[term])
    inner, outer = ({name for v in t.variables for name in v.columns} for t in (lower, term))
    return inner <= outer and design.columns[lower].start < design.columns[term].start


def _two_valued_gap(model: Model, term: Term) -> float | None:
    """The product of the covariates' ranges, if each has two values and so acts as a factor."""
    gap = 1.0
    for variable in model.design.covariates(term):
        values = evaluate(variable, model.patterns)
        low, high = values.min(), values.max()
        if low == high or ((values != low) & (values != high)).any():
            return None
        gap *= high - low
    return gap


def _share_of_sd(model: Model, term: Term) -> float:
    """Below 1 where a few far values inflate an SD, which would make a prior per SD tight."""
    share = 1.0
    for variable in model.design.covariates(term):
        values = np.repeat(evaluate(variable, model.patterns), model.likelihood.counts.astype(int))
        if np.ptp(values):
            share *= typical_spread(values) / values.std()
    return share


def _has_moments(prior: Prior) -> bool:
    return prior.tail_power > 3


def require_proper(model: Model, given: Priors, name: str, infinite: list[str]) -> None:
    """Along a separating direction the likelihood levels off, and the prior alone must fall."""
    prior = given.coefficients
    if not infinite or prior is None or _has_moments(prior):
        return
    if model.design.formula.intercept and given.intercept and _has_moments(given.intercept):
        slopes = Centred.of(model.design.matrix(model.patterns)[:, model.kept[1:]], intercept=False)
        rows = slopes.matrix @ slopes.basis(np.arange(len(model.kept) - 1)).weights
        rows *= model.signs[:, None]
        if not separated_rows(Likelihood(rows, model.likelihood.counts)).any():
            return
    fault = "leave it with no finite SD" if prior.proper else "leave it improper"
    raise UserError(
        f"The data show separation: they put no limit on {quoted(infinite, most=6)}. The posterior "
        f"then has the prior's tails, and {prior} priors on the coefficients {fault}. Remove "
        "`coefficients` to get the default prior, or give a proper one with light tails, such as "
        '"normal(0, 2.5)" or "student_t(7, 0, 2.5)".',
        f"priors.{name}.coefficients",
    )
