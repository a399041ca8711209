"""The one gate through which messages and notes pass on their way into `results/`.

The terminal may quote a cell; a file gives only its place. The gate passes what it knows to be
harmless, so a new message is safe however it is worded.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path, PurePath
from typing import Any

from twinfer.names import fold

HIDDEN = "…"
_WORD = r"\w+(?:[-,./:@]\w+)*"
_PART = re.compile(
    r"(?P<place>\b(?:line|row)s? \d+(?:(?:, | and | to )\d+(?![-./:]?\w))*(?![-./:]?\w))"
    rf'|"(?P<quoted>[^"]*)"|(?P<word>/?{_WORD})'
)
_GAP = re.compile(r"\W*(n\W?[ad]|nan|null)?\W*", re.IGNORECASE)
_COUNT = re.compile(r"\d{1,3}(,\d{3})*")
_REPEATS = re.compile(rf'("{HIDDEN}"(?: \([^()]*\))?)(?:, "{HIDDEN}"(?: \([^()]*\))?)+')


def public_path(path: str) -> str:
    """A file outside the study goes by its name, for its folders may name people or machines."""
    pure = PurePath(path)
    return pure.name if pure.is_absolute() or ".." in pure.parts else path


class Censor:
    """Keeps places, counts, marks for a gap, twinfer's own words, and what is `known`."""

    def __init__(self, known: Any, paths: Iterable[str]) -> None:
        """`known` holds settings and columns' names, nested in any way."""
        self.known = known
        self.paths = sorted(paths, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for path in self.paths:
            text = text.replace(path, public_path(path))
        return _REPEATS.sub(r"\1", _PART.sub(self._shown, text))

    def _shown(self, part: re.Match[str]) -> str:
        if part["quoted"] is not None:
            known = fold(part["quoted"]) in self._texts or _GAP.fullmatch(part["quoted"])
            return part[0] if known else f'"{HIDDEN}"'
        return part[0] if part["place"] or self._is_harmless(part[0].casefold()) else HIDDEN

    def _is_harmless(self, word: str) -> bool:
        if word in self._words or _COUNT.fullmatch(word):
            return True
        if not re.search(r"[^\W\d]", word):
            return False
        if "." in word:
            return _is_own(word) or all(map(self._is_harmless, word.split(".")))
        return _is_own(word) or _is_own(word.removesuffix("s")) or _is_encoding(word)

    @cached_property
    def _texts(self) -> set[str]:
        return {fold(text) for text in [*_leaves(self.known), *map(public_path, self.paths)]}

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(_WORD, " ".join(self._texts)))


def _is_encoding(word: str) -> bool:
    try:
        return word.isascii() and bool(codecs.lookup(word))
    except LookupError:
        return False


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for member in value.items() if isinstance(value, dict) else value:
            yield from _leaves(member)
    else:
        yield str(value)


@cache
def _is_own(word: str) -> bool:
    """A word that is nowhere in twinfer's source came from the data."""
    source = _source()
    return any(
        word in re.findall(_WORD, source[max(found.start() - 2, 0) : found.end() + 2])
        for found in re.finditer(re.escape(word), source)
    )


@cache
def _source() -> str:
    texts = (path.read_bytes() for path in Path(__file__).parents[1].rglob("*.py"))
    return b" ".join(texts).replace(b"\\n", b" ").lower().decode()
