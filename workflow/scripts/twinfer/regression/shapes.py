"""Whether a spline departs from a straight line, and whether ordered levels follow one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.linalg import null_space

from twinfer.regression.fitted import TEST, Fitted
from twinfer.regression.grid import Grid

_POINTS = 60
_MOST_CURVES = 6


def non_linearity(fit: Fitted) -> pd.DataFrame:
    """Each spline against a straight line, in all the terms that hold it."""
    design, tests = fit.basis.design, []
    for variable in (v for v in design.formula.variables if v.spline):
        knots = np.array(design.knots[variable.name])
        line = np.linalg.solve(design.expanded(variable, knots[1:]), knots[1:] - knots[0])
        sets: dict[object, list[int]] = {}
        for at, own in enumerate(design.coefficients):
            if variable.name in own.levels:
                others = tuple((own.levels | {variable.name: ""}).items())
                sets.setdefault((own.term, others), []).append(at)
        rows = [null_space(line[None]).T @ np.eye(design.width)[at] for at in sets.values()]
        possible = all(fit.basis.estimable(own).all() for own in rows)
        tests.append({"term": variable.name, **(fit.test(np.vstack(rows)) if possible else {})})
    return pd.DataFrame(tests, columns=["term", *TEST])


def spline_curves(grid: Grid, fit: Fitted) -> pd.DataFrame:
    """The effect along each spline's column against its median, by any factor that it meets."""
    design, parts = grid.design, []
    for column in dict.fromkeys(v.columns[0] for v in design.formula.variables if v.spline):
        low, high, median = np.quantile(grid.frame[column], [0.01, 0.99, 0.5], method="nearest")
        along = np.union1d(np.linspace(low, high, _POINTS), median)
        factors = [name for name in design.partners(column) if name in design.levels][:1]
        cells = grid.cells([f for f in factors if len(design.levels[f]) <= _MOST_CURVES])
        for at, levels in enumerate(cells.to_numpy().tolist()):
            rows = grid.rows(cells.iloc[[at]], {column: along})
            table = fit.estimates(rows - rows[along == median])[["estimate", "lower", "upper"]]
            table[along == median] = 0.0
            keys = {"covariate": column, "cell": ":".join(levels) or "all", "value": along}
            parts.append(pd.DataFrame({**keys, "reference": median, **table}))
    return pd.concat(parts, ignore_index=True)


def trends(grid: Grid, fit: Fitted, factors: Sequence[str]) -> pd.DataFrame:
    """The slope of the marginal means per level: the linear contrast of R's ordered factors."""
    rows = []
    for factor in factors:
        cells = grid.cells([factor])
        scores = cells[factor].array.codes - cells[factor].array.codes.mean()
        rows.append(scores @ grid.rows(cells) / (scores @ scores))
    table = fit.leading(np.where(np.abs(rows) > 1e-12 * np.abs(rows).max(), rows, 0))
    table.insert(0, "factor", factors)
    return table
