"""Which cells are missing."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.tables.cells import (
    among,
    blanked,
    is_text,
    matching,
    per_row,
    trimmed,
    values_of,
    with_values,
)
from twinfer.tables.numbers import LIMIT, UNDETECTED, either_mark, in_ascii, to_float, to_floats

_ANYWHERE = ["NA", "N/A", "n/a", "#N/A", "n.a.", "N.A.", "NaN", "nan", "<NA>", "\\N", "."]
# These too, in any case. In a factor they may be levels: sodium, a null genotype, a negative test.
_AMONG_NUMBERS = ["null", "missing", "unknown", "?", "..", "-", "--", "—"]
_CODE = r"-?(?:0|[1-9]\d*)(?:\.\d+|,\d\d?)?"


def without_gaps(
    cells: pa.Array, missing: Sequence[str], levels: Sequence[str]
) -> tuple[pa.Array, list[str]]:
    """Trim text and make missing cells null. Also gives the spellings of missing that were met."""
    values = values_of(cells)
    codes = [number for text in missing if np.isfinite(number := to_float(text))]
    if not is_text(values):
        return blank(cells, np.isin(to_floats(values), codes)) if codes else (cells, [])
    cells = with_values(cells, trimmed(values))
    values = values_of(cells)
    gaps = among(values, ["", *(text for text in _ANYWHERE if text not in levels)])
    if missing:
        typed = [text.strip() for text in missing]
        alike = among(pc.utf8_lower(values), [text.lower() for text in typed])
        gaps |= among(values, typed) | (alike & ~among(values, list(levels)))
    if codes:
        # -99.0 and −99 are the code -99, but 099 is another, and 1,000 may be a thousand.
        equal = np.isin(either_mark(values), codes)
        equal[equal] = matching(in_ascii(values.filter(equal)), _CODE)
        gaps |= equal
    return blank(cells, gaps)


def limit_rows(cells: pa.Array, missing: list[str]) -> dict[str, list[int]]:
    """The rows of those spellings of missing that are results beyond a detection limit."""
    rows: dict[str, list[int]] = {}
    for text in missing:
        plain = in_ascii(pa.array([text]))
        if matching(plain, f"{LIMIT}.*[^>]|{UNDETECTED}")[0]:
            found = per_row(cells, among(trimmed(values_of(cells)), [text]), False)
            limit = re.sub(r",(?=\d\d?$)|(?<=\D0),", ".", plain[0].as_py())
            rows.setdefault(limit, []).extend(np.flatnonzero(found).tolist())
    return rows


def missing_among_numbers(values: pa.Array) -> np.ndarray:
    return among(pc.utf8_lower(in_ascii(values)), [*_AMONG_NUMBERS, *map(str.lower, _ANYWHERE)])


def blank(cells: pa.Array, gaps: np.ndarray) -> tuple[pa.Array, list[str]]:
    if not gaps.any():
        return cells, []
    values = values_of(cells)
    met = values.filter(gaps).unique().cast(pa.string()).to_pylist()
    return with_values(cells, blanked(values, gaps)), [text for text in met if text]
