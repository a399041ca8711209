"""Residual and influence diagnostics."""

import numpy as np
import pandas as pd
from scipy import special, stats

from twinfer.kinds.linear_model.facts import Residuals, Unreplicated
from twinfer.regression.basis import NEGLIGIBLE
from twinfer.regression.families.gaussian.fit import LeastSquares
from twinfer.regression.grid import Grid
from twinfer.results import Results, as_facts

_MOST_LINES_NAMED = 20
_MOST_INFLUENTIAL = 10
MOST_PLOTTED = 1500
_MOST_FOR_SHAPIRO = 5000
_INFLUENCE = ["line", "observed", "fitted", "studentized", "leverage", "cooks_distance", "p_value"]


def diagnose(fit: LeastSquares) -> Results:
    """An exact fit has no residuals to look at, nor has one with a single degree of freedom."""
    lines = fit.basis.frame.index.to_numpy()
    alone = lines[fit.leverage == 1]
    unreplicated = Unreplicated(len(alone), alone[:_MOST_LINES_NAMED].tolist())
    if not fit.sigma or fit.df < 2:
        return Results({"influence": pd.DataFrame(columns=_INFLUENCE)}, as_facts(unreplicated))
    free = fit.leverage < 1 if len(alone) else slice(None)
    leverage, residuals, lines = fit.leverage[free], fit.residuals[free], lines[free]
    standardised = residuals / fit.sigma / np.sqrt(1 - leverage)
    cooks = standardised**2 * leverage / (1 - leverage) / fit.basis.rank
    fitted = fit.family.outcome[free] - residuals

    # The rows of one line of a table of counts are adjacent and alike.
    firsts = np.flatnonzero(np.diff(lines, prepend=-1))
    farthest = np.abs(standardised[firsts]).argmax()
    notable = firsts[np.union1d(_largest(cooks[firsts], _MOST_INFLUENTIAL), farthest)]
    notable = notable[np.argsort(-cooks[notable], kind="stable")]
    studentized = _studentized(standardised[notable], fit.df)
    columns = [
        lines[notable],
        fit.family.outcome[free][notable],
        fitted[notable],
        studentized,
        leverage[notable],
        cooks[notable],
        np.minimum(1, 2 * len(lines) * special.stdtr(fit.df - 1, -np.abs(studentized))),
    ]
    shown = np.union1d(spaced(len(lines), MOST_PLOTTED), notable)
    arrays = {
        "residuals": np.array([column[shown] for column in (fitted, standardised, leverage)]),
        "quantiles": normal_quantiles(standardised),
    }
    squares = np.ones(fit.basis.n)
    squares[free] = standardised**2
    spread_p = _spread_p(fit, squares)
    found = Residuals(
        *shape(standardised), *_curvature(fit), spread_p, _robust_ratio(fit, spread_p)
    )
    influence = pd.DataFrame(dict(zip(_INFLUENCE, columns, strict=True)))
    return Results({"influence": influence}, as_facts(unreplicated, found), arrays)


def _largest(values: np.ndarray, most: int) -> np.ndarray:
    return np.argpartition(-values, min(most, len(values)) - 1)[:most]


def spaced(count: int, most: int) -> np.ndarray:
    """Steps of the golden ratio fall in with no pattern that the rows may have."""
    return (
        np.arange(count)
        if count <= most
        else (np.arange(most) * 0.6180339887 % 1 * count).astype(int)
    )


def _studentized(standardised: np.ndarray, df: float) -> np.ndarray:
    """Infinite where the other rows fit exactly."""
    others = df - standardised**2
    with np.errstate(divide="ignore"):
        return standardised * np.sqrt((df - 1) / np.where(others > 1e-12 * df, others, 0))


def normal_quantiles(values: np.ndarray) -> np.ndarray:
    """Points of a normal Q-Q plot: all, or evenly spaced along its axis so that the tails show."""
    n = len(values)
    ranks = np.arange(n)
    if n > MOST_PLOTTED:
        edge = special.ndtri(0.5 / n)
        ranks = np.unique((special.ndtr(np.linspace(edge, -edge, 400)) * n).astype(int))
    return np.array([special.ndtri((ranks + 0.625) / (n + 0.25)), np.sort(values)[ranks]])


def shape(values: np.ndarray) -> tuple[float, float, float]:
    """Skewness, excess kurtosis, and Shapiro and Wilk's p."""
    if np.ptp(values) < NEGLIGIBLE:
        return np.nan, np.nan, np.nan
    scores = (values - values.mean()) / values.std()
    squares = scores**2
    p = stats.shapiro(values).pvalue if 3 <= len(values) <= _MOST_FOR_SHAPIRO else np.nan
    return squares @ scores / len(values), squares @ squares / len(values) - 3, p


def _spans_constant(fit: LeastSquares) -> bool:
    """As a model with an intercept does, and `0 + group` too."""
    return bool(np.sum(fit.basis.constant(1) ** 2) > fit.basis.n * (1 - NEGLIGIBLE))


def _spread_p(fit: LeastSquares, squares: np.ndarray) -> float:
    """Koenker's Breusch-Pagan test, on standardised residuals and with df in place of n.

    Without those two changes, statsmodels' raises false alarms where cells hold few rows.
    """
    basis = fit.basis
    if basis.rank < 2 or squares.std() < NEGLIGIBLE or not _spans_constant(fit):
        return np.nan
    explained = np.sum(basis.project(squares - squares.mean()) ** 2)
    return special.chdtrc(basis.rank - 1, fit.df * explained / (basis.n * squares.var()))


def _robust_ratio(fit: LeastSquares, spread_p: float) -> float:
    """The most that HC3 changes the standard error of a coefficient or a mean, if it might."""
    if fit.robust or not spread_p < 0.05:
        return np.nan
    basis = fit.basis
    grid = Grid(basis.design, basis.frame, aliased=not basis.kept.all())
    means = (basis.directions(grid.rows(grid.cells([f]))) for f in basis.design.levels)
    directions = np.vstack([basis.functionals, *means])
    lengths = np.linalg.norm(directions, axis=1)
    units = directions[lengths > 0] / lengths[lengths > 0, None]
    ratios = np.linalg.norm(units @ fit.hc3_root, axis=1) / fit.sigma
    return ratios[np.abs(ratios - 1).argmax()]


def _curvature(fit: LeastSquares) -> tuple[float, float]:
    """What the squared fitted values would add, and its p, unless the model holds them already."""
    fitted = fit.response - fit.residuals
    curve, share = np.square((fitted - fitted.mean()) / fit.response.std()), np.nan
    beyond_model = curve @ curve - np.sum(fit.basis.project(curve) ** 2)
    is_new = beyond_model > NEGLIGIBLE * (curve @ curve) and curve.mean() > NEGLIGIBLE
    if is_new and _spans_constant(fit):
        share = min((curve @ fit.residuals / fit.sigma) ** 2 / beyond_model / fit.df, 1)
    return share, special.betainc((fit.df - 1) / 2, 0.5, 1 - share)
