"""Which rows agree in some columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.errors import UserError
from twinfer.tables.cells import encoded, per_row, to_codes, values_of
from twinfer.tables.numbers import as_text, to_floats
from twinfer.tables.table import Column

_EXACT = 2.0**53
# Codes may leave numbers unused, up to so many for each row.
_SPARSEST = 4


def refuse_unsound(column: Column, key: str) -> None:
    """A key is a label, so a word or a far value among its numbers is no fault."""
    problem = column.problem
    if problem and (problem.cause == "other" or column.type == "factor"):
        raise UserError(problem.message, key)


def shared_codes(columns: Sequence[Column]) -> np.ndarray:
    """For the columns' rows one after another, a number for each value, or -1 for a gap.

    Numbers agree by value, as 7 and 007 do, and all else by its spelling.
    """
    if len(columns) == 1 and columns[0].type == "factor":
        return to_codes(encoded(columns[0].cells)).astype(np.int64)
    values = [values_of(column.cells) for column in columns]
    numbers = [to_floats(each) for each in values]
    by_value = all(column.type == "number" for column in columns) and all(
        np.count_nonzero(np.abs(floats) < _EXACT) == len(each) - each.null_count
        for floats, each in zip(numbers, values, strict=True)
    )
    if by_value:
        codes = _number_codes(np.concatenate(numbers))
    else:
        codes = to_codes(pc.dictionary_encode(pa.concat_arrays([as_text(x) for x in values])))
    parts = np.split(
        codes.astype(np.int64, copy=False), np.cumsum([len(each) for each in values])[:-1]
    )
    return np.concatenate(
        [per_row(x.cells, part, -1) for x, part in zip(columns, parts, strict=True)]
    )


def _number_codes(numbers: np.ndarray) -> np.ndarray:
    """Serial numbers are their own codes, which is many times quicker than hashing them."""
    if len(numbers) and np.ptp(numbers) < _SPARSEST * len(numbers):
        whole = numbers.astype(np.int64)
        if (whole == numbers).all():
            return whole - whole.min()
    return pd.factorize(numbers)[0]


def combined(codes: Sequence[np.ndarray]) -> np.ndarray:
    """A small number for each combination, or -1 where any value is missing."""
    groups, *others = codes
    for each in others:
        known = (groups >= 0) & (each >= 0)
        groups = groups * (each.max(initial=0) + 1) + each
        if groups.max(initial=0) > _SPARSEST * len(groups):
            groups = pd.factorize(groups)[0]
        groups[~known] = -1
    return groups
