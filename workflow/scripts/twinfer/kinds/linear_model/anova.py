"""Analysis of variance of types 1, 2 and 3, with effect sizes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import linalg, optimize, special

from twinfer.formula.terms import RESIDUALS, Term
from twinfer.kinds.linear_model.compression import Compressed
from twinfer.kinds.linear_model.fit import NEGLIGIBLE, Fit
from twinfer.kinds.linear_model.inference import Inference
from twinfer.kinds.linear_model.residuals import find_residuals

_COLUMNS = [
    *("type", "term", "sum_sq", "df", "mean_sq", "statistic", "p_value", "log10_p_value"),
    *("partial_eta_sq", "partial_eta_sq_lower", "partial_eta_sq_upper", "partial_omega_sq"),
]
# Beyond this the noncentral F is slow to compute, and Patnaik's approximation is as good.
_LARGE_NONCENTRALITY = 1e4

_Hypotheses = Iterator[tuple[Term, np.ndarray, np.ndarray | None]]


def anova_table(inference: Inference) -> pd.DataFrame:
    """Type 3 is left out when columns are aliased, as with empty cells: it has no meaning there."""
    fit = inference.fit
    rows = [*_rows(1, inference, _sequential(fit)), *_rows(2, inference, _marginal(fit))]
    if fit.kept.all() and (summed := _sum_coded(inference)).fit.kept.all():
        each = ((t, _lost_without(summed.fit, [t]), None) for t in fit.design.formula.terms)
        rows += _rows(3, summed, each)
    return pd.DataFrame(rows, columns=_COLUMNS)


def _sum_coded(inference: Inference) -> Inference:
    """The coding changes no test in an additive model with an intercept."""
    design = inference.fit.design
    interacts = any(design.factors(t) and len(t.variables) > 1 for t in design.formula.terms)
    if design.formula.intercept and not interacts:
        return inference
    fit = Fit(Compressed(inference.fit.observations, "sum"))
    return Inference(fit, inference.confidence, find_residuals(fit) if inference.robust else None)


def _sequential(fit: Fit) -> _Hypotheses:
    directions = np.eye(fit.rank)
    for term, span in fit.design.columns.items():
        start, stop = fit.kept[: span.start].sum(), fit.kept[: span.stop].sum()
        yield term, directions[start:stop], directions[stop:]


def _marginal(fit: Fit) -> _Hypotheses:
    formula = fit.design.formula
    for term in formula.terms:
        higher = formula.containing(term)
        both, ignored = _lost_without(fit, [term, *higher]), _lost_without(fit, higher)
        rotation = linalg.qr(both @ ignored.T)[0]
        yield term, rotation.T[len(ignored) :] @ both, ignored


def _lost_without(fit: Fit, terms: Sequence[Term]) -> np.ndarray:
    """Orthonormal directions that the model could not fit without these terms."""
    dropped = np.zeros(fit.design.width, dtype=bool)
    for term in terms:
        dropped[fit.design.columns[term]] = True
    directions = (fit.inverse * fit.norms[fit.kept, None])[dropped[fit.kept]]
    # Aliased columns of the remaining terms take over part of what the dropped ones fitted.
    taken_over = fit.aliases[np.ix_(dropped[fit.kept], ~dropped[~fit.kept])]
    if taken_over.any():
        directions = linalg.null_space(taken_over.T, rcond=NEGLIGIBLE).T @ directions
    return np.linalg.qr(directions.T)[0].T


def _rows(kind: int, inference: Inference, hypotheses: _Hypotheses) -> Iterator[dict[str, object]]:
    fit = inference.fit
    for term, tested, ignored in hypotheses:
        row: dict[str, object] = {"type": kind, "term": term.name, "df": len(tested)}
        if len(tested):
            sum_sq = float(np.sum((tested @ fit.effects) ** 2))
            row |= {"sum_sq": sum_sq, "mean_sq": sum_sq / len(tested)}
            row |= inference.f_test(tested, ignored)
            row |= _effect_sizes(sum_sq, len(tested), inference)
        yield row
    residual = {"sum_sq": fit.sum_sq, "df": fit.df, "mean_sq": fit.sigma**2}
    yield {"type": kind, "term": RESIDUALS, **residual}


def _effect_sizes(sum_sq: float, df: int, inference: Inference) -> dict[str, float]:
    """The interval inverts the noncentral F (Steiger 2004), so it needs a constant variance."""
    fit = inference.fit
    if not fit.sigma:
        return {}
    statistic = sum_sq / fit.sigma**2 / df
    excess = max(df * (statistic - 1), 0)
    sizes = {
        "partial_eta_sq": sum_sq / (sum_sq + fit.sum_sq),
        "partial_omega_sq": excess / (excess + fit.observations.n),
    }
    if not inference.robust:
        tail = (1 - inference.confidence) / 2
        for end, below in (("lower", 1 - tail), ("upper", tail)):
            shift = _noncentrality(statistic, df, fit.df, below)
            sizes[f"partial_eta_sq_{end}"] = shift / (shift + df + fit.df + 1)
    return sizes


@lru_cache(maxsize=1024)
def _noncentrality(statistic: float, df: int, df_error: int, below: float) -> float:
    """The noncentrality at which F falls below the statistic with this probability."""

    def gap(shift: float) -> float:
        if shift < _LARGE_NONCENTRALITY:
            # SciPy gives NaN where the probability underflows.
            return np.nan_to_num(special.ncfdtr(df, df_error, shift, statistic)) - below
        matched = (df + shift) ** 2 / (df + 2 * shift)
        return special.fdtr(matched, df_error, statistic * df / (df + shift)) - below

    if gap(0) <= 0:
        return 0.0
    spread = 1 + 6 / np.sqrt(2 * df_error)
    return optimize.brentq(gap, 0, (np.sqrt(df * statistic) * spread + 6) ** 2, rtol=1e-9)
