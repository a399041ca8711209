"""Residual and influence diagnostics."""

import numpy as np
import pandas as pd
from scipy import special, stats

from twinfer.kinds.linear_model.facts import Residuals
from twinfer.regression.basis import NEGLIGIBLE
from twinfer.regression.families.gaussian.fit import LeastSquares
from twinfer.regression.grid import Grid
from twinfer.results import Results, as_facts
from twinfer.stats.student import two_sided_p

_MOST_LINES_NAMED = 20
_MOST_INFLUENTIAL = 10
_MOST_PLOTTED = 1500
_MOST_FOR_SHAPIRO = 5000
_INFLUENCE = ["line", "observed", "fitted", "studentized", "leverage", "cooks_distance", "p_value"]


@np.errstate(divide="ignore")
def diagnose(fit: LeastSquares) -> Results:
    """An exact fit has no residuals to look at, nor has one with a single degree of freedom."""
    if not fit.sigma or fit.df < 2:
        return Results({"influence": pd.DataFrame(columns=_INFLUENCE)})
    lines = fit.basis.frame.index.to_numpy()
    alone = lines[fit.leverage == 1].tolist()
    free = fit.leverage < 1 if alone else slice(None)
    leverage, lines, observed = fit.leverage[free], lines[free], fit.family.outcome[free]
    fitted = observed - fit.residuals[free]
    standardised = fit.residuals[free] / fit.sigma / np.sqrt(1 - leverage)
    cooks = standardised**2 * leverage / (1 - leverage) / fit.basis.rank

    # The rows of one line of a table of counts are adjacent and alike.
    firsts = np.flatnonzero(np.diff(lines, prepend=-1))
    largest = np.argpartition(-cooks[firsts], min(_MOST_INFLUENTIAL, len(firsts)) - 1)
    at = firsts[np.union1d(largest[:_MOST_INFLUENTIAL], np.abs(standardised[firsts]).argmax())]
    at = at[np.argsort(-cooks[at], kind="stable")]
    # A studentized residual is infinite where the other rows fit exactly.
    others = fit.df - standardised[at] ** 2
    t = standardised[at] * np.sqrt((fit.df - 1) / np.where(others > 1e-12 * fit.df, others, 0))
    p = np.minimum(1, len(lines) * two_sided_p(t, fit.df - 1))
    columns = lines[at], observed[at], fitted[at], t, leverage[at], cooks[at], p
    influence = pd.DataFrame(dict(zip(_INFLUENCE, columns, strict=True)))
    squares = np.ones(fit.basis.n)
    squares[free] = standardised**2
    spread = (spread_p := _spread_p(fit, squares)), _robust_ratio(fit, spread_p)
    named = alone[:_MOST_LINES_NAMED]
    found = Residuals(*shape(standardised), *_curvature(fit), *spread, len(alone), named)
    arrays = plotted(at, fitted, standardised, leverage)
    return Results({"influence": influence}, as_facts(found), arrays)


def plotted(notable: np.ndarray, *columns: np.ndarray) -> dict[str, np.ndarray]:
    """For the figure: some rows of the fitted values, the residuals and any leverages."""
    ranks = shown = np.arange(n := len(columns[0]))
    if n > _MOST_PLOTTED:
        shown = np.union1d(np.random.default_rng(0).choice(n, _MOST_PLOTTED, False), notable)
        # Evenly spaced along the Q-Q plot's axis, so that the tails show.
        edge = special.ndtri(0.5 / n)
        ranks = np.unique((special.ndtr(np.linspace(edge, -edge, 400)) * n).astype(int))
    quantiles = special.ndtri((ranks + 0.625) / (n + 0.25)), np.sort(columns[1])[ranks]
    return {"residuals": np.array([c[shown] for c in columns]), "quantiles": np.array(quantiles)}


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
