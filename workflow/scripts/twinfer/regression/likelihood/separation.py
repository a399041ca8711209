"""Complete and quasi-complete separation, found from the geometry of the data.

References
----------
Albert and Anderson (1984), Biometrika 71, 1-10.
"""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy

from twinfer.errors import UserError, quoted
from twinfer.regression.fitted import Family, Fitted

# A row this close to a separating plane, as the sine of an angle, lies in it.
_IN_PLANE = 1e-9


def separated_rows(all_rows: np.ndarray) -> np.ndarray:
    """A mask of the rows whose outcomes become certain as the likelihood rises without end.

    A direction separates if it raises some rows' predictors and lowers none. Linear programs
    decide, so the columns should be well conditioned.
    """
    separated = np.zeros(len(all_rows), dtype=bool)
    lengths = np.linalg.norm(all_rows, axis=1)
    left = np.flatnonzero(lengths > 1e-12 * lengths.max())
    # Each round lowers the rank of the rows that are left.
    while len(left):
        rows = all_rows[left] / lengths[left, None]
        raised = _best_margins(rows) > 10 * _IN_PLANE
        if not raised.any():
            break
        separated[left[raised]] = True
        left = left[~raised]
    return separated


def _best_margins(rows: np.ndarray) -> np.ndarray:
    """`rows @ d` for the d in a box that maximises its sum and makes none of it negative.

    Few rows constrain the answer, so rows join the program only once they have been violated.
    """
    from scipy.optimize import linprog  # Slow to import, and seldom needed.

    objective, joined = -rows.mean(axis=0), np.zeros(len(rows), dtype=bool)
    objective /= np.abs(objective).max() or 1
    most = 100 + 5 * rows.shape[1]
    tolerances = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    while True:
        constraints = -rows[joined], np.zeros(joined.sum())
        margins = rows @ linprog(objective, *constraints, bounds=(-1, 1), options=tolerances).x
        violated = np.flatnonzero((margins < -_IN_PLANE) & ~joined)
        if not len(violated):
            return margins
        worst_first = violated[np.argsort(margins[violated], kind="stable")]
        # The worst rows are alike, so take some from all along the list too.
        joined[worst_first[:most]] = joined[worst_first[:: 1 + len(violated) // most]] = True


def ends_by(frame: pd.DataFrame, factors: list[str], family: Any) -> SeriesGroupBy:
    """By cell, −1 for each row at the lowest outcome possible, 1 at the highest, and else 0."""
    while hasattr(family, "plain"):
        family = family.plain
    y, bounded = family.outcome, getattr(family, "bounded", None)
    ends = 0 * y if bounded is None else bounded * (y == y.max()) - 1.0 * (y == 0)
    return pd.Series(ends).groupby([frame[name].array for name in factors])


def require_finite(fit: Fitted, family: Family, key: str) -> None:
    """For what has no penalised fit: `cluster`, `impute`, or a random term of the `formula`."""
    if not fit.penalised:
        return
    table = fit.tables()["coefficients"]
    lost = quoted(table["term"][table["estimate"].isna()].tolist(), most=6)
    cause = f"The terms predict some outcomes perfectly, so {lost} can have"
    for name in fit.basis.design.levels:
        shares = ends_by(fit.basis.frame, [name], family).mean()
        if alike := shares.index[shares.abs() == 1].tolist():
            cause = f"All with {name} {quoted(alike, most=6)} had the same outcome, so that has"
    raise UserError(
        f"{cause} no finite estimate, and {'a random term' if key == 'formula' else f'`{key}`'} "
        "needs one. Merge sparse levels, remove a term, or leave those rows out with `where`.",
        key,
    )
