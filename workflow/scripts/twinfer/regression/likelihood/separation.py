"""Complete and quasi-complete separation, found from the geometry of the data.

References
----------
Albert and Anderson (1984), Biometrika 71, 1-10.
"""

import numpy as np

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
