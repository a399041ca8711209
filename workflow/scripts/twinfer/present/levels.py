"""A factor's level, as it reads within a sentence."""

import re
from typing import Any

from twinfer.formatting import with_unit
from twinfer.present.view import View

_NUMBERS = re.compile(r"[<>≤≥]?[-−]?[\d.,]+(e[-+]\d+)?( to \S+)?")
_TERSE = re.compile(r"(?i)yes|no|true|false|none|other|[a-z]")


def named(view: View[Any], column: str, level: str, *, quoted: bool = False) -> str:
    """`placebo`, but `class 3` and `smoking “no”`, which mean nothing without their column."""
    if _NUMBERS.fullmatch(level):
        return f"{view.label(column)} {with_unit(level, view.unit(column))}"
    if _TERSE.fullmatch(level):
        return f"{view.label(column)} “{level}”"
    return f"“{level}”" if quoted else level
