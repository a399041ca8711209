"""Fitted probabilities along the first predictor, which show curves and interactions."""

import numpy as np
import pandas as pd
from scipy.special import expit

from twinfer.formula.design import Design
from twinfer.kinds.logistic_model.facts import Predicted
from twinfer.regression.fitted import Fitted

_POINTS = 60
_MOST_CURVES = 5


def predict(fit: Fitted, predictors: list[str]) -> tuple[pd.DataFrame, Predicted]:
    """The table, and which predictors it varies and holds. No coefficient may be aliased."""
    design, frame = fit.basis.design, fit.basis.frame
    along, by = _shown(design, predictors)
    held = {n: _typical(frame[n]) for n in design.formula.predictors if n not in (along, by)}
    varied = {n: design.levels.get(n) or _values(frame[n].to_numpy()) for n in (by, along) if n}
    grid = pd.MultiIndex.from_product([*varied.values()], names=[*varied]).to_frame(index=False)
    grid = grid.assign(**held).astype({name: frame[name].dtype for name in predictors})
    with np.errstate(invalid="ignore"):
        matrix = design.matrix(grid)
    # A transform of two columns, such as log(a - b), may have no value on part of the grid.
    exists = np.isfinite(matrix).all(axis=1)
    table = expit(fit.estimates(matrix[exists])[["estimate", "lower", "upper"]])
    group, value = (grid[name].to_numpy()[exists] if name else "all" for name in (by, along))
    return pd.DataFrame({"group": group, "value": value, **table}), Predicted(along, by, held)


def _shown(design: Design, predictors: list[str]) -> tuple[str, str | None]:
    """The first predictor, with its partner in an interaction or else the first other factor."""
    first, *others = predictors
    partners = design.partners(first)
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
