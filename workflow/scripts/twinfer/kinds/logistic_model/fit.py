"""The maximum-likelihood fit, or under separation as much of it as exists."""

from dataclasses import dataclass, replace

import numpy as np

from twinfer.errors import UserError
from twinfer.formula.aliasing import triangular_factor
from twinfer.kinds.logistic_model.model import Model
from twinfer.stats.logistic import Likelihood, Maximum, maximise
from twinfer.stats.profile_limits import profile_limits
from twinfer.stats.separation import separated_rows

# Log odds at which a probability is 0 or 1 to the last digit.
_CERTAIN = 750.0
_NEARLY_CERTAIN = 15.0
_MOST_BLUR = 5e-10


@dataclass(frozen=True)
class Fit:
    separated: np.ndarray
    """A mask of the model's rows that some combination of terms predicts perfectly."""
    log_odds: np.ndarray
    """Of the event, for each of the model's rows."""
    top: Maximum
    """Where the climb of the whole likelihood ended."""
    estimate: np.ndarray
    """For each coefficient that is not aliased, and NaN if it has no finite estimate."""
    std_error: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def fit_model(model: Model, confidence: float) -> Fit:
    """Separated rows add nothing to the likelihood in the limit, so the others decide the rest.

    A coefficient has a finite estimate exactly if those other rows determine it.
    """
    top = maximise(model.likelihood, np.zeros(len(model.kept)))
    _refuse_if_rounding_decides(model, top)
    separated = separated_rows(model.likelihood, top)
    while True:
        span, likelihood, inner = _fit_the_rest(model.likelihood, separated, top)
        if not (lost := _beyond_precision(likelihood, inner)).any():
            break
        separated[~separated] = lost
    sizes = np.abs(model.functionals).max(axis=1)
    functionals = model.functionals / sizes[:, None]
    finite = ~_outside(functionals, span)
    log_odds = np.where(separated, _CERTAIN, 0.0)
    found = np.full((4, len(sizes)), np.nan)
    if span.size:
        log_odds[~separated] = likelihood.rows @ inner.point
        wanted = functionals[finite] @ span
        errors = _standard_errors(likelihood, inner.point, wanted)
        limits = profile_limits(likelihood, inner, wanted, confidence)
        found[:, finite] = np.array([wanted @ inner.point, errors, *limits]) * sizes[finite]
    return Fit(separated, log_odds * model.signs, top if separated.any() else inner, *found)


def _refuse_if_rounding_decides(model: Model, top: Maximum) -> None:
    """Nearly collinear columns blur the rows by more than the search for separation allows."""
    lengths = np.linalg.norm(model.coordinates[:, model.kept], axis=0)
    first = int(model.design.formula.intercept)
    blur = np.finfo(float).eps * (lengths * np.abs(model.functionals).max(axis=1))[first:]
    if blur.sum() > _MOST_BLUR and not (
        top.proven_finite and np.abs(model.likelihood.rows @ top.point).max() < _NEARLY_CERTAIN
    ):
        raise UserError(
            f'"{model.names[first + blur.argmax()]}" is so nearly a combination of other terms '
            "that rounding error would decide the fit. If it uses a column that lies far from "
            "zero, subtract a typical value, as in `I(year - 2020)`. Otherwise remove it.",
            "formula",
        )


def _fit_the_rest(
    likelihood: Likelihood, separated: np.ndarray, top: Maximum
) -> tuple[np.ndarray, Likelihood, Maximum]:
    """The space that the unseparated rows span, their likelihood in it, and its maximum."""
    span, start = np.eye(len(top.point)), top.point
    if separated.any():
        rows = likelihood.rows[~separated]
        span = _row_space(rows)
        likelihood = Likelihood(rows @ span, likelihood.counts[~separated])
        start = np.zeros(span.shape[1])
    if separated.any() or not top.proven_finite:
        top = maximise(likelihood, start, known_finite=True)
    # The climb stops 10⁻⁵ standard errors short, and one more step gives all the digits.
    point = top.point + np.linalg.lstsq(top.information, top.gradient, rcond=1e-10)[0]
    return span, likelihood, replace(top, point=point)


def _standard_errors(likelihood: Likelihood, point: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """From the weighted rows, since beside a far-out row the information loses too many digits."""
    tails = np.exp(-np.abs(likelihood.rows @ point))
    roots = np.sqrt(likelihood.counts * tails) / (1 + tails)
    factor = triangular_factor(likelihood.rows * roots[:, None])
    return np.linalg.norm(np.linalg.solve(factor.T, wanted.T), axis=0)


def _beyond_precision(likelihood: Likelihood, top: Maximum) -> np.ndarray:
    """Rows that are as good as separated: fitted within 10⁻¹¹, by a direction that no other sees.

    The maximum exists then, but lies on a plateau that floating point finds perfectly flat.
    """
    certain = likelihood.rows @ top.point > 25
    if not certain.any():
        return certain
    return certain & _outside(likelihood.rows, _row_space(likelihood.rows[~certain]))


def _outside(vectors: np.ndarray, span: np.ndarray) -> np.ndarray:
    rest = np.linalg.norm(vectors - vectors @ span @ span.T, axis=1)
    return rest > 1e-8 * np.linalg.norm(vectors, axis=1)


def _row_space(rows: np.ndarray) -> np.ndarray:
    """An orthonormal basis, as columns. The rows come from a matrix with orthonormal columns."""
    _, lengths, axes = np.linalg.svd(triangular_factor(rows), full_matrices=False)
    return axes[lengths > 1e-9].T
