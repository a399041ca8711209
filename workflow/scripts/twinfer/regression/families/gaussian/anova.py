"""Analysis of variance of types 1, 2 and 3, with effect sizes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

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


def hypotheses(basis: Basis) -> Iterator[tuple[int, Term, np.ndarray, np.ndarray]]:
    """Each type of test of each term: the directions tested, and those taken to be zero.

    Type 3 is left out when columns are aliased, as with empty cells: it has no meaning there.
    """
    design, terms, axes = basis.design, basis.design.formula.terms, np.eye(basis.rank)
    for term, span in design.columns.items():
        start, stop = basis.kept[: span.start].sum(), basis.kept[: span.stop].sum()
        yield 1, term, axes[start:stop], axes[stop:]
    for term in terms:
        higher = design.formula.containing(term)
        both, ignored = basis.lost_without([term, *higher]), basis.lost_without(higher)
        yield 2, term, linalg.qr(both @ ignored.T)[0].T[len(ignored) :] @ both, ignored
    summed, turn = basis, axes
    # The coding changes no test in an additive model with an intercept.
    if not design.formula.intercept or any(design.factors(t) and t.variables[1:] for t in terms):
        summed = Basis(design, basis.frame, "sum")
        turn = (summed.rows.T * summed.counts) @ basis.rows
    for term in terms if basis.kept.all() and summed.kept.all() else ():
        yield 3, term, summed.lost_without([term]) @ turn, axes[:0]


def anova_table(fit: LeastSquares) -> pd.DataFrame:
    """statsmodels' `anova_lm` needs a formula engine that runs code, and errs with empty cells."""
    rows: list[dict[str, Any]] = []
    for kind, term, tested, ignored in hypotheses(fit.basis):
        rows.append({"type": kind, "term": term.name, "df": len(tested)})
        if len(tested):
            sum_sq = float(np.sum((tested @ fit.point) ** 2))
            rows[-1] |= {"sum_sq": sum_sq, "mean_sq": sum_sq / len(tested)}
            rows[-1] |= fit.f_test(tested, ignored) | _effect_sizes(sum_sq, len(tested), fit)
    residual = {"term": RESIDUALS, "sum_sq": fit.sum_sq, "df": fit.df, "mean_sq": fit.sigma**2}
    rows += [{"type": kind, **residual} for kind in {row["type"] for row in rows} or (1, 2, 3)]
    return pd.DataFrame(sorted(rows, key=lambda row: row["type"]), columns=_COLUMNS)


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
