"""Working on a column's distinct values rather than on its rows."""

import unicodedata
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_Result = TypeVar("_Result")
_SAMPLE = 2000
_LONG = 20_000
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
# Text that is pasted from a page or a phone brings marks of direction and of no width.
_UNSEEN = "\xad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff"
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + _UNSEEN + "\0"


def each_column(rows: int, work: Callable[..., _Result], *columns: Iterable) -> list[_Result]:
    """On several threads if the columns are long. On short ones they only slow each other."""
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list((threads.map if rows > _LONG else map)(work, *columns))


def is_text(values: pa.Array) -> bool:
    return pa.types.is_string(values.type)


def encoded(cells: pa.Array) -> pa.DictionaryArray:
    return cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()


def compact(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Hold each text once, unless most seem to differ, when that would only cost time."""
    if is_text(cells) or pa.types.is_large_string(cells.type):
        sample = cells[: min(_SAMPLE, len(cells) // 10)]
        few = len(sample) < 15 or len(sample.unique()) <= 0.9 * len(sample)
        cells = encoded(cells).cast(CODED_TEXT) if few else cells.cast(pa.string())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def narrowed(cells: pa.Array) -> pa.Array:
    """With codes of as few bytes as hold them."""
    if not pa.types.is_dictionary(cells.type):
        return cells
    code = pa.from_numpy_dtype(np.min_scalar_type(-1 - len(cells.dictionary)))
    return pa.DictionaryArray.from_arrays(cells.indices.cast(code), cells.dictionary, safe=False)


def values_of(cells: pa.Array) -> pa.Array:
    return cells.dictionary if pa.types.is_dictionary(cells.type) else cells


def decoded(cells: pa.Array) -> pa.Array:
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def with_values(cells: pa.Array, values: pa.Array) -> pa.Array:
    """The column after each of its values is replaced. Values may merge, or become null."""
    if not pa.types.is_dictionary(cells.type):
        return values
    if values.equals(cells.dictionary):
        return cells
    merged = values.dictionary_encode()
    indices = merged.indices.take(cells.indices)
    return pa.DictionaryArray.from_arrays(indices, merged.dictionary, safe=False)


def per_row(cells: pa.Array, by_value: np.ndarray, gap: float) -> np.ndarray:
    """Spread something known of each value over the rows."""
    if not pa.types.is_dictionary(cells.type):
        return by_value
    return np.append(by_value, np.array(gap, by_value.dtype)).take(to_codes(cells))


def in_use(codes: np.ndarray, levels: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Without the levels that have no code. The first rows usually show that there are none."""
    for part in (codes[:_SAMPLE], codes):
        used = np.bincount(part.astype(np.intp) + 1, minlength=len(levels) + 1)[1:] > 0
        if used.all():
            return codes, levels
    return np.append(np.cumsum(used) - 1, -1).astype(np.int32)[codes], levels.filter(used)


def coded(codes: np.ndarray, levels: pa.Array) -> pa.DictionaryArray:
    """Cells from positions in `levels`, or -1. They hold no level that no row has."""
    codes, levels = in_use(codes, levels)
    indices = pa.array(codes, mask=codes < 0) if codes.min(initial=0) < 0 else codes
    return pa.DictionaryArray.from_arrays(indices, levels, safe=False)


def to_codes(cells: pa.DictionaryArray) -> np.ndarray:
    """Each row's place in the dictionary, or -1."""
    return (cells.indices.fill_null(-1) if cells.null_count else cells.indices).to_numpy()


def flags(booleans: pa.Array) -> np.ndarray:
    known = booleans.fill_null(False) if booleans.null_count else booleans
    return known.to_numpy(zero_copy_only=False)


def stretches(mask: np.ndarray) -> list[range]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def present(values: pa.Array) -> np.ndarray:
    return flags(values.is_valid()) if values.null_count else np.ones(len(values), bool)


def matching(values: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(values, f"(?s)^(?:{pattern})$"))


def among(values: pa.Array, choices: list[str]) -> np.ndarray:
    return flags(pc.is_in(values, pa.array(choices, values.type)))


def blanked(values: pa.Array, mask: np.ndarray) -> pa.Array:
    return pc.if_else(mask, None, values) if mask.any() else values


def text_bytes(values: pa.Array) -> np.ndarray:
    """All of a text array's bytes, in which a character is found far faster than cell by cell."""
    _, offsets, data = values.buffers()
    if data is None or not len(values):
        return np.empty(0, np.uint8)
    ends = np.frombuffer(offsets, np.int32, len(values) + 1, 4 * values.offset)
    return np.frombuffer(data, np.uint8)[ends[0] : ends[-1]]


def holds(values: pa.Array, characters: str) -> bool:
    return any((text_bytes(values) == ord(character)).any() for character in characters)


def is_ascii(values: pa.Array) -> bool:
    return bool(text_bytes(values).max(initial=0) < 128)


def stripped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without outer spaces. Looking for one is far faster than trimming."""
    plain = (text_bytes(chunk).view(np.int8).min(initial=127) > ord(" ") for chunk in cells.chunks)
    return cells if all(plain) else pc.utf8_trim(cells, SPACES)


def trimmed(values: pa.Array) -> pa.Array:
    """Without outer spaces or unseen marks, and with each accent joined to its letter."""
    if is_ascii(values):
        spaced = text_bytes(values).min(initial=255) <= ord(" ")
        return pc.utf8_trim(values, SPACES) if spaced else values
    values = pc.replace_substring_regex(pc.utf8_trim(values, SPACES), f"[{_UNSEEN}]", "")
    if not matching(values, r".*[\p{Mn}\x{1100}-\x{11ff}].*").any():
        return values
    texts = [text and unicodedata.normalize("NFC", text) for text in values.to_pylist()]
    return pa.array(texts, pa.string())
