"""Columns that cannot be compared."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.formatting import count, exact
from twinfer.kinds.method_comparison.settings import Settings
from twinfer.names import fold
from twinfer.refusals import refuse_values, require_variation

FEWEST_PAIRS = 10
_MOST_GRADES = 7
_MOST_LEVELS = 30


def are_ratings(frame: pd.DataFrame) -> bool:
    """Factors are, and so are a few whole numbers from 0 to 10."""
    if (frame.dtypes == "category").any():
        return True
    values = frame.to_numpy()
    return bool(np.isin(values, range(11)).all() and len(np.unique(values)) <= _MOST_GRADES)


def levels_of(column: pd.Series) -> list[str]:
    if column.dtype == "category":
        return list(column.cat.categories)
    return [exact(value) for value in np.unique(column)]


def check(data: Data, settings: Settings) -> None:
    frame = data.frame
    if len(frame) < FEWEST_PAIRS:
        raise UserError(
            f"{count(len(frame), 'sample has', 'samples have')} a result by both methods, and a "
            f"comparison needs {FEWEST_PAIRS}. CLSI EP09 asks for 40. Add samples, or check "
            "`where`.",
            "data",
        )
    if are_ratings(frame):
        _check_ratings(frame, settings)
        return
    for use in settings.uses([]):
        require_variation(frame[use.column], use.key)
    some = frame.iloc[:: 1 + len(frame) // 5000]
    if not some.corr("spearman").iloc[0, 1] * np.sqrt(len(some) - 1) > 1.645:
        raise UserError(
            f'"{settings.candidate}" does not clearly rise with "{settings.reference}", so no line '
            "can be fitted. Check that each row holds one sample's two results, and that the "
            "samples span the measuring range.",
            "candidate",
        )
    if frame.corr().iloc[0, 1] > 1 - 1e-12:
        raise UserError(
            f'"{settings.candidate}" lies exactly on a line of "{settings.reference}", so there is '
            "no scatter to judge by. Check that one is not copied or computed from the other.",
            "candidate",
        )
    if settings.method == "weighted_deming":
        lowest, rule = frame.to_numpy().min(axis=1), "weighted Deming needs results above 0"
        mend = "Choose another method."
        refuse_values(data, "a result", lowest, lowest <= 0, rule, "method", mend)


def _check_ratings(frame: pd.DataFrame, settings: Settings) -> None:
    first, second = (levels_of(frame[name]) for name in (settings.reference, settings.candidate))
    names = [set(map(fold, levels)) for levels in (first, second)]
    if not set.intersection(*names) or not 1 < len(set.union(*names)) <= _MOST_LEVELS:
        raise UserError(
            f'Ratings need 2 to {_MOST_LEVELS} categories, named alike, but "{settings.reference}" '
            f'has {quoted(first, most=5)} and "{settings.candidate}" {quoted(second, most=5)}. '
            "Name them with `levels`, or correct any text among measurements.",
            "candidate",
        )
    for key in ("decision_levels", "allowable", "method"):
        if getattr(settings, key):
            message = f"This is for measurements, and the columns hold ratings: {quoted(first, 7)}."
            raise UserError(f"{message} Remove it.", key)
