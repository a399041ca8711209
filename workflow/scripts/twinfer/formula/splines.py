"""Natural cubic splines, on the basis that R's `splines::ns` gives. SciPy has only B-splines."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from twinfer.errors import UserError
from twinfer.formula.terms import Variable


def find_knots(variable: Variable, values: np.ndarray) -> list[float]:
    """The extremes, and between them evenly spaced quantiles."""
    knots = np.quantile(values, np.linspace(0, 1, variable.spline + 1))
    if (np.diff(knots) <= 0).any() or len(pd.unique(values)) <= variable.spline:
        raise UserError(
            f"{variable.name} needs {len(knots)} different quantiles for its knots, and too many "
            "rows share a value. Give it fewer degrees of freedom, or use the plain column.",
            "formula",
        )
    return knots.tolist()


def natural_basis(values: np.ndarray, knots: Sequence[float]) -> np.ndarray:
    """A column for each degree of freedom. Beyond the outer knots each is a straight line."""
    from scipy.interpolate import BSpline

    ends = knots[0], knots[-1]
    padded, size = np.pad(knots, 3, "edge"), len(knots) + 2
    bends = BSpline(padded, np.eye(size)[:, 1:], 3)(ends, nu=2)
    straight = np.linalg.qr(bends.T, "complete")[0][:, 2:]
    spline, within = BSpline(padded, np.pad(straight, [(1, 0), (0, 0)]), 3), values.clip(*ends)
    basis, beyond = spline(within), np.flatnonzero(values != within)
    basis[beyond] += spline(within[beyond], nu=1) * (values - within)[beyond, None]
    return basis
