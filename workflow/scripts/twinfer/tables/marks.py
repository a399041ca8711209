"""Telling a decimal mark from a thousands separator.

What numbers prove of how they are written is a set of `.` and `,` for the decimal mark, and of
`.000` and `,000` for the separator.
"""

import numpy as np
import pyarrow as pa

from twinfer.tables.cells import holds, matching, present
from twinfer.tables.numbers import LIMIT, OTHER_MARK, written_with

_SAMPLE = 200
_DECIMAL = frozenset(".,")


def marks_of(values: pa.Array) -> frozenset[str]:
    """`0,5` and `1,234.5` prove something, but `1,234` does not."""
    for part in (values[:_SAMPLE], values) if holds(values, ".,") else ():
        point, comma = written_with(part, "."), written_with(part, ",")
        if (point != comma).any() and 2 * (point | comma).sum() > present(part).sum():
            mark = "." if point.sum() >= comma.sum() else ","
            other = OTHER_MARK[mark]
            proof = rf"[+-]?\d{{1,3}}[{other}]\d{{3}}[.,]\d+.*"
            grouped = holds(values, other) and matching(values, proof).any()
            return frozenset([mark, f"{other}000"] if grouped else mark)
    return frozenset()


def settle(file: frozenset[str], mark: str, separator: str | None) -> bool:
    """Whether a file's marks leave no doubt that this is its decimal mark."""
    return file & _DECIMAL == {mark} if file else mark == "." and separator != ";"


def decimal_mark(
    values: pa.Array, own: frozenset[str], file: frozenset[str], separator: str | None
) -> tuple[str, np.ndarray]:
    """A column's likeliest decimal mark, and the values that might still mean something else."""
    proven = (own or file) & _DECIMAL
    mark = "," if proven == {","} else "."
    doubts = "" if f"{OTHER_MARK[mark]}000" in file and len(proven) == 1 else OTHER_MARK[mark]
    if not proven and separator == ";":
        doubts = ".,"
    if not holds(values, doubts):
        return mark, np.zeros(len(values), bool)
    return mark, matching(values, rf"(?:{LIMIT})?[+-]?[1-9]\d{{0,2}}[{doubts}]\d{{3}}")
