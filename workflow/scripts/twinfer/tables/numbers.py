"""Numbers as people write them, turned into plain text and from that into floats."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.tables.cells import blanked, holds, is_ascii, matching, per_row, values_of

PLAIN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
BELOW_LIMIT = r"(?:<=?|≤) *"
LIMIT = r"(?:[<>]=?|[≤≥]) *"
UNDETECTED = r"(?i:b?l?lo[dq]|b(?:lq|ql|dl)|not detect\w+|undetect\w+|below .*)"
OTHER_MARK = {".": ",", ",": "."}
_SAMPLE = 64


def to_floats(values: pa.Array) -> np.ndarray:
    """Correctly rounded floats; NaN for gaps and for all that is not a plain, finite number."""
    try:
        # A cast that fails is slow to do so, so a few values go first.
        values[:_SAMPLE].cast(pa.float64(), safe=False)
        floats = values.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        floats = blanked(values, ~matching(values, PLAIN)).cast(pa.float64())
    numbers = floats.to_numpy(zero_copy_only=False)
    infinite = np.isinf(numbers)
    return np.where(infinite, np.nan, numbers) if infinite.any() else numbers


def to_float(text: str) -> float:
    """The value of a level or a code, with either decimal mark, or NaN."""
    plain = text.strip().replace(",", ".").replace("−", "-")
    return float(plain) if re.fullmatch(PLAIN, plain) else np.nan


def either_mark(values: pa.Array) -> np.ndarray:
    """As `to_float`, for many texts."""
    return to_floats(pc.replace_substring(in_ascii(values), ",", "."))


def in_ascii(values: pa.Array) -> pa.Array:
    """Replace full-width characters, typographic minus signs and points, and special spaces."""
    if is_ascii(values):
        return values
    # Normalising would turn 10² into 102, and ① into 1.
    kept = matching(values, r".*\p{No}.*")
    values = pc.if_else(kept, values, pc.utf8_normalize(values, "NFKC"))
    values = pc.replace_substring_regex(values, r"(\d)·(\d)", r"\1.\2")
    return pc.replace_substring(pc.replace_substring_regex(values, "[−–‐]", "-"), "’", "'")


def _pattern(decimal: str) -> str:
    group = f"[{OTHER_MARK[decimal]} ']"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


WRITTEN = f"(?:{_pattern('.')}|{_pattern(',')})"
PERCENTAGE = f"{WRITTEN} ?%"


def written_with(values: pa.Array, decimal: str) -> np.ndarray:
    """Which values are numbers or detection limits, given the decimal mark."""
    return matching(values, f"(?:{LIMIT})?{_pattern(decimal)}")


def number_like(values: pa.Array) -> np.ndarray:
    """Numbers however they are written, with limits and accountants' negatives."""
    return matching(in_ascii(values), rf"(?:{LIMIT})?{WRITTEN}|\({WRITTEN}\)|{WRITTEN}-")


def in_plain(values: pa.Array, decimal: str) -> pa.Array:
    """Numbers with no thousands separators and a decimal point. Other text may become null."""
    if separators := [each for each in f" '{OTHER_MARK[decimal]}" if holds(values, each)]:
        values = blanked(values, ~written_with(values, decimal))
    for separator in separators:
        values = pc.replace_substring(values, separator, "")
    return pc.replace_substring(values, ",", ".") if decimal == "," else values


def as_text(values: pa.Array) -> pa.Array:
    """Stored numbers in their shortest exact spelling, whole ones with no point or exponent."""
    if not pa.types.is_floating(values.type):
        return values.cast(pa.string())
    whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**53))
    integers = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
    return pc.coalesce(integers, values.cast(pa.string()))


def floats_by_row(cells: pa.Array) -> np.ndarray:
    """NaN where a row has no number."""
    return per_row(cells, to_floats(values_of(cells)), np.nan)
