"""Telling columns that label rows from columns that measure something."""

import re

import numpy as np
import pandas as pd

from twinfer.formatting import count

# `id`, `patient_id` and `PassengerId`, but not `lipid`.
_ID_NAME = re.compile(r"(?i:(^|[^a-z])id)$|[a-z]I[dD]$")
_FEW_LEVELS = 20
_FEW_ROWS = 10


def identifier_reason(column: pd.Series, *, wanted: bool = False) -> str:
    """Why a categorical or float column looks like an identifier or free text, or else "".

    A column that the user `wanted` gets the benefit of any doubt.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        distinct = len(column.dtype.categories)
        return _text_reason(distinct, column.count(), wanted) if distinct >= _FEW_ROWS else ""
    return _number_reason(column.to_numpy(), bool(_ID_NAME.search(str(column.name))), wanted)


def _text_reason(distinct: int, present: int, wanted: bool) -> str:
    if distinct == present:
        return f"all {count(present)} values differ, as in an identifier or free text"
    if not wanted and distinct > max(_FEW_LEVELS, present / 2):
        return (
            f"{count(distinct)} different values in {count(present, 'row')}, "
            "as in an identifier or free text"
        )
    return ""


def _number_reason(values: np.ndarray, named_id: bool, wanted: bool) -> str:
    present = len(values) - np.count_nonzero(np.isnan(values))
    if present < _FEW_ROWS:
        return ""
    span = float(np.nanmax(values)) - float(np.nanmin(values))
    running = not wanted and present - 1 <= span < 1.1 * present
    if not (named_id or running) or (values % 1 > 0).any():
        return ""
    distinct = len(np.unique(values[~np.isnan(values)]))
    if distinct == present:
        return "whole numbers that never repeat, as in an identifier"
    if named_id and not wanted and distinct > _FEW_LEVELS:
        return f"{count(distinct)} different whole numbers, named like an identifier"
    return ""
