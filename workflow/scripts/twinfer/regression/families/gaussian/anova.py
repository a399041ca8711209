"""Analysis of variance of types 1, 2 and 3, with effect sizes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import linalg, optimize, special

from twinfer.formula.terms import RESIDUALS, Term
from twinfer.regression.basis import Basis

if TYPE_CHECKING:
    from twinfer.regression.families.gaussian.fit import LeastSquares

_COLUMNS = [
    *("type", "term", "sum_sq", "df", "mean_sq", "statistic", "p_value", "log10_p_value"),
    *("partial_eta_sq", "partial_eta_sq_lower", "partial_eta_sq_upper", "partial_omega_sq"),
    "partial_eta_sq_corrected",
]
# Beyond this the noncentral F is slow to compute, and Patnaik's approximation is as good.
_LARGE_NONCENTRALITY = 1e4

_Hypotheses = Iterator[tuple[Term, np.ndarray, np.ndarray]]


def anova_table(fit: LeastSquares) -> pd.DataFrame:
    """Type 3 is left out when columns are aliased, as with empty cells: it has no meaning there.

    statsmodels' `anova_lm` needs its formula engine, which runs code, and errs with empty cells.
    """
    rows = [*_rows(1, fit, sequential(fit.basis)), *_rows(2, fit, marginal(fit.basis))]
    if fit.basis.kept.all() and (summed := _sum_coded(fit)).basis.kept.all():
        none = np.empty((0, fit.basis.rank))
        each = ((t, summed.basis.lost_without([t]), none) for t in fit.basis.design.formula.terms)
        rows += _rows(3, summed, each)
    return pd.DataFrame(rows, columns=_COLUMNS)


def _sum_coded(fit: LeastSquares) -> LeastSquares:
    """The coding changes no test in an additive model with an intercept."""
    design = fit.basis.design
    interacts = any(design.factors(t) and len(t.variables) > 1 for t in design.formula.terms)
    if design.formula.intercept and not interacts:
        return fit
    return fit.family.fit(Basis(design, fit.basis.frame, "sum"), fit.confidence, brief=True)


def hypotheses(basis: Basis) -> Iterator[tuple[int, Term, np.ndarray, np.ndarray]]:
    """Each type of test of each term: the directions tested, and those taken to be zero."""
    for kind, found in enumerate([sequential(basis), marginal(basis)], 1):
        yield from ((kind, *each) for each in found)
    if basis.kept.all() and (summed := Basis(basis.design, basis.frame, "sum")).kept.all():
        turn = (summed.rows.T * summed.counts) @ basis.rows
        for term in basis.design.formula.terms:
            yield 3, term, summed.lost_without([term]) @ turn, turn[:0]


def sequential(basis: Basis) -> _Hypotheses:
    directions = np.eye(basis.rank)
    for term, span in basis.design.columns.items():
        start, stop = basis.kept[: span.start].sum(), basis.kept[: span.stop].sum()
        yield term, directions[start:stop], directions[stop:]


def marginal(basis: Basis) -> _Hypotheses:
    formula = basis.design.formula
    for term in formula.terms:
        higher = formula.containing(term)
        both, ignored = basis.lost_without([term, *higher]), basis.lost_without(higher)
        rotation = linalg.qr(both @ ignored.T)[0]
        yield term, rotation.T[len(ignored) :] @ both, ignored


def _rows(kind: int, fit: LeastSquares, hypotheses: _Hypotheses) -> Iterator[dict[str, object]]:
    for term, tested, ignored in hypotheses:
        row: dict[str, object] = {"type": kind, "term": term.name, "df": len(tested)}
        if len(tested):
            sum_sq = float(np.sum((tested @ fit.point) ** 2))
            row |= {"sum_sq": sum_sq, "mean_sq": sum_sq / len(tested)}
            row |= fit.f_test(tested, ignored) | _effect_sizes(sum_sq, len(tested), fit)
        yield row
    residual = {"sum_sq": fit.sum_sq, "df": fit.df, "mean_sq": fit.sigma**2}
    yield {"type": kind, "term": RESIDUALS, **residual}


def _effect_sizes(sum_sq: float, df: int, fit: LeastSquares) -> dict[str, float]:
    """The interval inverts the noncentral F (Steiger 2004), so it needs a constant variance."""
    if not fit.sigma:
        return {}
    statistic = sum_sq / fit.sigma**2 / df
    excess = max(df * (statistic - 1), 0)
    sizes = {
        "partial_eta_sq": sum_sq / (sum_sq + fit.sum_sq),
        "partial_omega_sq": excess / (excess + fit.basis.n),
        # What the limits are for. The sample's own η² is biased upwards, and can lie above them.
        "partial_eta_sq_corrected": excess / (excess + df + fit.df + 1),
    }
    if not fit.robust:
        tail = (1 - fit.confidence) / 2
        for end, below in (("lower", 1 - tail), ("upper", tail)):
            shift = _noncentrality(statistic, df, fit.df, below)
            sizes[f"partial_eta_sq_{end}"] = shift / (shift + df + fit.df + 1)
    return sizes


@lru_cache(maxsize=1024)
def _noncentrality(statistic: float, df: int, df_error: float, below: float) -> float:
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
