"""From a text file's bytes to UTF-8."""

import codecs
import re
from pathlib import Path

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError
from twinfer.formatting import listing
from twinfer.tables.table import Doubt

_UNICODE = dict.fromkeys(["ascii", "utf-8", "utf-8-sig"], "UTF-8")
_UNICODE |= dict.fromkeys(["utf-16", "utf-16-le", "utf-16-be"], "UTF-16")
_LEGACY = {
    "cp1252": "Windows-1252 (Western European)",
    "cp1250": "Windows-1250 (Central European)",
    "cp1254": "Windows-1254 (Turkish)",
    "mac-roman": "Mac Roman",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp932": "CP932 (Japanese)",
    "cp949": "CP949 (Korean)",
    "gb18030": "GB18030 (Chinese)",
}
_NAMES = _UNICODE | _LEGACY
# Short of these, chardet's ranking follows a table's digits rather than its few letters.
_FEWEST_LETTERS = 5
_LEADS = {"cp1251": 1.5, "cp932": 1.5, "cp949": 1.5, "gb18030": 2.5}
_LATIN_LEAD = 2


def in_utf8(raw: bytes, settings: DatasetSettings) -> tuple[bytes, str]:
    """Also gives the encoding's name, for the report."""
    encoding = settings.encoding or _detected(raw, settings.path)
    try:
        name = codecs.lookup(encoding).name
        data = raw if name == "utf-8" and raw.isascii() else raw.decode(name).encode()
        return data, _NAMES.get(name, name)
    except LookupError:
        fault = f'"{encoding}" is not an encoding'
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        fault = f"{settings.path}, line {line} is not {encoding} text"
    raise UserError(
        f"{fault}. Save the file as UTF-8, or give its `encoding`, such as "
        f"{listing(list(_LEGACY), 'or')}.",
        "encoding",
    )


def guessed_encoding(path: Path) -> tuple[str, str] | None:
    """The encoding of a text file that does not declare one, and some words as it reads them."""
    raw = path.read_bytes()
    try:
        encoding = _detected(raw, path.name)
    except UserError:
        return None
    return None if encoding in _UNICODE else (encoding, ", ".join(_words(raw, encoding)[:4]))


def _detected(raw: bytes, path: str) -> str:
    import chardet

    ranking = chardet.detect_all(
        raw, ignore_threshold=True, include_encodings=_NAMES, compat_names=False
    )
    if (best := ranking[0]["encoding"]) is None:
        raise UserError(
            f"{path} is not text, a workbook, or a Parquet, SPSS, Stata or SAS file. "
            "Save it as one of those, or give its `encoding`.",
            "path",
        )
    if best in _UNICODE:
        return best.replace("ascii", "utf-8")
    return _settled(raw, path, {str(each["encoding"]): each["confidence"] for each in ranking})


def _settled(raw: bytes, path: str, confidences: dict[str, float]) -> str:
    """chardet's choice if it is clear, and otherwise a question. Accents are mostly Western."""
    words = {name: _words(raw, name) for name in _LEGACY}
    best, top = next(iter(confidences.items()))
    rival = max((each for x, each in confidences.items() if words.get(x) != words[best]), default=0)
    letters = {letter for letter in "".join(words[best]) if not letter.isascii()}
    plain = [re.search("[A-Za-z]|^[^À-ÿ]$", word) for word in words["cp1252"]]
    accents = 2 * plain.count(None) < max(len(plain), 1)
    # Half of the bytes of Japanese are plain letters too.
    script = best in _LEADS and (best == "cp932" or not accents)
    if script and top >= _LEADS[best] * rival and len(letters) >= _FEWEST_LETTERS:
        return best
    latin = {x: each for x, each in confidences.items() if x in words and x not in _LEADS}
    western = [each for x, each in latin.items() if words[x] == words["cp1252"]]
    if accents and western and max(latin.values()) <= _LATIN_LEAD * max(western):
        return "cp1252"
    choices: dict[str, str] = {}
    for name, sample in words.items():
        if "\ufffd" not in (text := ", ".join(sample[:3])):
            choices.setdefault(text, f'"{text}" with `encoding: {name}`')
    raise Doubt(
        f"{path} has too few letters to show its encoding. It reads {listing([*choices.values()])}"
        ". Add the right one, or save the file as UTF-8.",
        "encoding",
        best,
    )


def _words(raw: bytes, encoding: str) -> list[str]:
    """The first different words that are not plain ASCII."""
    start = max(re.search(rb"[\x80-\xff]|\Z", raw).start() - 20, 0)  # type: ignore[union-attr]
    text = raw[start : start + 20_000].decode(encoding, "replace")
    found = re.findall(r"[A-Za-z]{0,20}[^\x00-\x7f][^\x00-\x40|]*", text)
    return [word[:20] for word in dict.fromkeys(found)]
