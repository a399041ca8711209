"""The levels of a factor: their order, and which values a user's spelling of them means."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.tables.cells import blanked, encoded, holds, trimmed
from twinfer.tables.numbers import either_mark, in_ascii
from twinfer.tables.table import Problem, Source

_MOST_LEVELS = 20


def _keys(values: pa.Array) -> pa.Array:
    """What two spellings of a level share. Programs write 1 as 1.0, but 1.10 is not code 1.1."""
    keys = pc.utf8_lower(in_ascii(values))
    if holds(keys, " \n"):
        keys = pc.replace_substring_regex(keys, r"\s+", " ")
    if holds(keys, ".,"):
        keys = pc.replace_substring_regex(keys, r"^(?:(-?\d+)[.,]0+|(.*\pL)\.)$", r"\1\2")
    return keys


def sorted_positions(values: pa.Array) -> np.ndarray:
    """Numbers by value, then text ignoring case, with `visit2` before `visit10`."""
    numbers = either_mark(values)
    words = pc.utf8_lower(in_ascii(blanked(values, np.isfinite(numbers))))
    padded = pc.replace_substring_regex(words, r"\d+", "\x01" + "0" * 11 + r"\0")
    padded = pc.replace_substring_regex(padded, r"\x010*(\d{12})", "\x01" + r"\1")
    keys = pa.table({"number": numbers, "word": padded, "text": values})
    return pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names]).to_numpy()


def match_levels(values: pa.Array, levels: Sequence[str]) -> np.ndarray:
    """For each value, the position of the level that it is, or -1.

    An exact spelling wins. Case is ignored unless the levels themselves differ only in case.
    A level that no value spells, such as `0.50`, takes the one value that equals it.
    """
    wanted = trimmed(pa.array(levels, pa.string()))
    keys = _keys(wanted)
    groups = keys.dictionary_encode().indices.to_numpy()
    unshared = blanked(keys, np.bincount(groups)[groups] > 1)
    found = pc.coalesce(pc.index_in(values, wanted), pc.index_in(_keys(values), unshared), -1)
    positions = found.to_numpy().copy()
    numbers, targets = (
        np.where(positions < 0, either_mark(values), np.nan),
        either_mark(wanted).copy(),
    )
    targets[positions[positions >= 0]] = np.nan
    distinct, places, times = np.unique(numbers, return_index=True, return_counts=True)
    lone = (times == 1) & np.isfinite(distinct)
    positions[places[lone]] = pc.index_in(distinct[lone], pa.array(targets)).fill_null(-1)
    return positions


def spelling_problem(source: Source, name: str, cells: pa.Array) -> Problem | None:
    """Two values that may be one level mistyped, or two levels such as `Aa` and `aa`."""
    cells = encoded(cells)
    keys = _keys(cells.dictionary)
    return _respelt(source, name, cells, keys) or _slip(source, name, cells, keys)


def _respelt(
    source: Source, name: str, cells: pa.DictionaryArray, keys: pa.Array
) -> Problem | None:
    """Two values that share a key."""
    values = cells.dictionary
    if keys.equals(values):
        return None
    groups = keys.dictionary_encode().indices.to_numpy()
    shared = np.flatnonzero(np.bincount(groups) > 1)
    if not len(shared):
        return None
    rows = _rows_of_each(cells)
    common, *_, rare = sorted(np.flatnonzero(groups == shared[0]), key=lambda each: -rows[each])
    place, text = source.first(name, cells, np.arange(len(values)) == rare)
    return Problem(
        f'{place}: "{text}" differs from "{values[common]}" only in case or spelling. '
        f'Under the dataset\'s `columns`, give the `levels` of "{name}": list one of the two '
        "if they are the same, or both if they differ.",
        "levels",
    )


def _rows_of_each(cells: pa.DictionaryArray) -> np.ndarray:
    return np.bincount(cells.indices.drop_null().to_numpy(), minlength=len(cells.dictionary))


def _slip(source: Source, name: str, cells: pa.DictionaryArray, keys: pa.Array) -> Problem | None:
    """A rare value that is one slip of the keys from a common one."""
    if len(keys) > _MOST_LEVELS or not (pairs := _one_letter_apart(tuple(keys.to_pylist()))):
        return None
    rows = _rows_of_each(cells)
    for rare, common in pairs:
        if 0 < rows[rare] <= min(2, rows[common] / 4):
            place, text = source.first(name, cells, np.arange(len(keys)) == rare)
            meant = cells.dictionary[common]
            return Problem(
                f'{place}: "{text}" is one letter from "{meant}" ({rows[common]:,} rows). Correct '
                f'the cell, or under the dataset\'s `columns` give all the `levels` of "{name}": '
                f'as a list if the two differ, or with `"{text}": "{meant}"` if they are the same.',
                "levels",
            )
    return None


@lru_cache(maxsize=16)
def _one_letter_apart(keys: tuple[str, ...]) -> list[tuple[int, int]]:
    """Within a word. Codes and short words, as in `stage IIIa`, differ so by design."""
    forms = [
        {key, *(key[:at] + key[at + 1 :] for at in _inner_letters(key))} if key else set()
        for key in keys
    ]
    return [(a, b) for a, b in permutations(range(len(keys)), 2) if forms[a] & forms[b]]


def _inner_letters(text: str) -> list[int]:
    words = re.finditer(r"\b[^\W\d_]{5,}\b", text)
    return [at for word in words for at in range(word.start() + 1, word.end())]
