"""Telling a decimal mark from a thousands separator."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from twinfer.tables.cells import holds, matching, present
from twinfer.tables.numbers import LIMIT, OTHER_MARK, written_with

_SAMPLE = 200


@dataclass(frozen=True)
class Marks:
    """What some numbers prove about how they are written."""

    decimal: frozenset[str] = frozenset()
    thousands: frozenset[str] = frozenset()

    @classmethod
    def of(cls, values: pa.Array) -> Self:
        """`0,5` and `1,234.5` prove something, but `1,234` does not."""
        for part in (values[:_SAMPLE], values) if holds(values, ".,") else ():
            point, comma = written_with(part, "."), written_with(part, ",")
            if (point != comma).any() and 2 * (point | comma).sum() > present(part).sum():
                mark = "." if point.sum() >= comma.sum() else ","
                other = OTHER_MARK[mark]
                proof = rf"[+-]?\d{{1,3}}[{other}]\d{{3}}[.,]\d+.*"
                grouped = holds(values, other) and matching(values, proof).any()
                return cls(frozenset(mark), frozenset(other if grouped else ""))
        return cls()

    @classmethod
    def pooled(cls, columns: Iterable[Self]) -> Self:
        pooled = cls()
        for marks in columns:
            pooled = cls(pooled.decimal | marks.decimal, pooled.thousands | marks.thousands)
        return pooled

    def settle(self, mark: str, separator: str | None) -> bool:
        """Whether a file with these marks leaves no doubt that this is its decimal mark."""
        return self.decimal == {mark} if self.decimal else mark == "." and separator != ";"


def decimal_mark(
    values: pa.Array, own: Marks, file: Marks, separator: str | None
) -> tuple[str, np.ndarray]:
    """A column's likeliest decimal mark, and the values that might still mean something else."""
    proven = own.decimal or file.decimal
    mark = "," if proven == {","} else "."
    doubts = "" if OTHER_MARK[mark] in file.thousands and len(proven) == 1 else OTHER_MARK[mark]
    if not proven and separator == ";":
        doubts = ".,"
    if not holds(values, doubts):
        return mark, np.zeros(len(values), bool)
    return mark, matching(values, rf"(?:{LIMIT})?[+-]?[1-9]\d{{0,2}}[{doubts}]\d{{3}}")
