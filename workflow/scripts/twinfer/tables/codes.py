"""Numbers such as 999 and -99, which stand for no answer and would pass for measurements."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from twinfer.formatting import count, listing
from twinfer.tables.cells import per_row, values_of
from twinfer.tables.numbers import to_floats
from twinfer.tables.table import Column, Problem, Source

_HIGH = [
    float(digit * repeats + ending)
    for digit, endings in [("9", ["9", "8", "7", "9.9", "9.99"]), ("8", ["8"]), ("7", ["7"])]
    for ending in endings
    for repeats in range(1, 10)
] + [666.0, 6666.0]
_CODES = np.array([*_HIGH, *np.negative(_HIGH), -9, -8, -7, -1])
_FEWEST_OTHERS = 3


def may_hold_codes(numbers: np.ndarray) -> np.ndarray:
    """Whether a column is worth a search, or each of several along the last axis."""
    low, high = (pick.reduce(numbers, axis=-1, initial=np.nan) for pick in (np.fmin, np.fmax))
    return np.isin(low, _CODES) | np.isin(high, [9, *_CODES])


def far_codes(cells: pa.Array, real: Sequence[float] = ()) -> list[float]:
    """The usual codes among a column's values that lie far beyond all others."""
    if not may_hold_codes(numbers := to_floats(values_of(cells))):
        return []
    rows = per_row(cells, numbers, np.nan)
    nine = [9.0] * bool(np.nanmax(numbers) == 9 and 9 not in real and _ends_a_scale(rows))
    usual = per_row(cells, np.isin(numbers, _CODES), False)
    others = rows[~usual & ~np.isnan(rows)]
    if len(others) < _FEWEST_OTHERS or not np.ptp(others):
        return []
    found = zip(*np.unique(rows[usual], return_counts=True), strict=True)
    far = [float(code) for code, n in found if code not in real and _is_far(code, n, others)]
    return far + nine


def _ends_a_scale(rows: np.ndarray) -> bool:
    """Whether 9 recurs beyond a few whole numbers that do not thin out, as counts would."""
    others = rows[(rows >= 0) & (rows < 9)]
    if len(others) < 15 or np.count_nonzero(rows == 9) < 2 or (others % 1).any():
        return False
    return bool(others.min() < others.max() <= 5 and np.mean(others == others.max()) >= 0.1)


def _is_far(code: float, times: int, others: np.ndarray) -> bool:
    low, high = others.min(), others.max()
    if code < 0 <= low:
        # The sign sets it apart, unless the values run down towards it, as changes in a score do.
        gap = max(2, np.quantile(others, 0.25) - low) + (times < 2)
        if times < 2 and (others % 1).any():
            gap = max(gap, (high - low) / 2)
        return bool(code < -9 or low - code > gap)
    # A skewed measurement may reach 99 once, but hardly twice.
    reach = (0.5 if times > 1 else 1 if abs(code) > 99 else 2) * (high - low)
    return bool(max(code - high, low - code) > max(reach, abs(code) / 5))


def code_problem(source: Source, column: Column, codes: list[float]) -> Problem | None:
    if not codes:
        return None
    cells, coded = column.cells, np.isin(to_floats(values_of(column.cells)), codes)
    if not (rows := per_row(cells, coded, False).sum()):
        return None
    place, _ = source.first(column.name, cells, coded)
    texts = [f"{code:.12g}" for code in codes]
    return Problem(
        f"{place}: {listing(texts, 'or')} stands far from all other values, in "
        f"{count(rows, 'cell')}, and looks like a code for no answer. Under the dataset's "
        f"`columns`, give the column `missing: [{', '.join(texts)}]`, or "
        f"`real: [{', '.join(texts)}]` if it was measured.",
        "code",
    )
