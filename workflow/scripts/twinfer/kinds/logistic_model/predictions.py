"""Fitted probabilities along the formula's first predictor, which show curves and interactions."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from twinfer.data import Data
from twinfer.formula.design import Design
from twinfer.kinds.logistic_model.fit import Fit
from twinfer.kinds.logistic_model.model import Model
from twinfer.kinds.logistic_model.settings import Settings

_POINTS = 60
_MOST_CURVES = 5


def predict(
    model: Model, fit: Fit, data: Data, settings: Settings
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table, and which predictors it varies and holds. Every coefficient must be finite."""
    design, frame = model.design, data.frame
    along, by = _shown(design)
    varied = [name for name in (by, along) if name and name in design.levels]
    held = {n: _typical(frame[n]) for n in design.formula.predictors if n not in (along, by)}
    grid = design.grid(varied, {n: v for n, v in held.items() if not isinstance(v, str)})
    if along not in design.levels:
        values = _values(frame[along].to_numpy())
        grid = grid.loc[grid.index.repeat(len(values))]
        grid[along] = np.resize(values, len(grid))
    for name in held.keys() & design.levels.keys():
        grid[name] = pd.Categorical([held[name]] * len(grid), design.levels[name])
    with np.errstate(invalid="ignore"):
        matrix = design.matrix(grid)
    # A transform of two columns, such as log(a - b), may have no value on part of the grid.
    exists = np.isfinite(matrix).all(axis=1)
    grid, rows = grid[exists], matrix[exists] @ model.functionals
    log_odds = rows @ fit.top.point
    variances = (rows * np.linalg.solve(fit.top.information, rows.T).T).sum(axis=1)
    reach = ndtri((1 + settings.confidence) / 2) * np.sqrt(variances)
    table = pd.DataFrame(
        {
            "group": np.asarray(grid[by]) if by else "all",
            "value": np.asarray(grid[along]),
            "estimate": expit(log_odds),
            "lower": expit(log_odds - reach),
            "upper": expit(log_odds + reach),
        }
    )
    return table, {"along": along, "by": by, "held": [*map(list, held.items())]}


def _shown(design: Design) -> tuple[str, str | None]:
    """The first predictor, with its partner in an interaction or else the first other factor."""
    formula = design.formula
    first, *others = formula.predictors
    used = [{name for v in term.variables for name in v.columns} for term in formula.terms]
    partners = [name for name in others if any({first, name} <= names for names in used)]
    few = [name for name, levels in design.levels.items() if len(levels) <= _MOST_CURVES]
    if first in few and partners and partners[0] not in design.levels:
        return partners[0], first
    return first, next((name for name in partners + others if name in few), None)


def _typical(column: pd.Series) -> str | float:
    """The commonest level, or a median that is an observed value, where transforms exist."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.value_counts(sort=False).idxmax()
    middle = (len(column) - 1) // 2
    return float(np.partition(column.to_numpy(), middle)[middle])


def _values(values: np.ndarray) -> np.ndarray:
    """Observed values, spread evenly over both their ranks and their range, far tails apart."""
    rising = np.sort(values)
    tail = len(rising) // 200
    ranks = np.linspace(tail, len(rising) - 1 - tail, _POINTS).astype(int)
    even = np.searchsorted(rising, np.linspace(rising[ranks[0]], rising[ranks[-1]], _POINTS))
    return np.unique(rising[np.append(ranks, even)])
