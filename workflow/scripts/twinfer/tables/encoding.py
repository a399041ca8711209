"""From a text file's bytes to UTF-8."""

import codecs
import re
from pathlib import Path

import chardet
import numpy as np

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError
from twinfer.formatting import listing
from twinfer.tables.table import Doubt

_UNICODE = dict.fromkeys(["ascii", "utf-8", "utf-8-sig"], "UTF-8")
_UNICODE |= dict.fromkeys(["utf-16", "utf-16-le", "utf-16-be"], "UTF-16")
_NAMES = _UNICODE | {
    "cp1252": "Windows-1252 (Western European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp932": "CP932 (Japanese)",
    "cp949": "CP949 (Korean)",
    "gb18030": "GB18030 (Chinese)",
}
_EXAMPLES = "cp1252, cp1251, cp932, cp949 or gb18030"
# Short of these, chardet's first choice follows a table's digits rather than its few letters.
_LEAD, _FEWEST_LETTERS, _LEAST_CONFIDENCE = 1.5, 5, 0.01
# chardet looks at this many bytes, and weighs the letters in fewer still.
_EXAMINED, _WEIGHED = 200_000, 16_384
_WORD = re.compile(r"[A-Za-z]{0,20}[^\x00-\x7f][^\x00-\x40|]*")


def in_utf8(raw: bytes, settings: DatasetSettings) -> tuple[bytes, str]:
    """Also gives the encoding's name, for the report."""
    encoding = settings.encoding or _detected(raw, settings.path)
    try:
        name = codecs.lookup(encoding).name
        data = raw if name == "utf-8" and raw.isascii() else raw.decode(name).encode()
    except LookupError:
        raise UserError(
            f'"{encoding}" is not an encoding. Try utf-8, {_EXAMPLES}.', "encoding"
        ) from None
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UserError(
            f"{settings.path}, line {line} is not {encoding} text. Save the file as UTF-8, or give "
            f"its `encoding`, such as {_EXAMPLES}.",
            "encoding",
        ) from None
    return data, _NAMES.get(name, name)


def guessed_encoding(path: Path) -> tuple[str, str] | None:
    """The encoding of a text file that does not declare one, and some words as it reads them."""
    raw = path.read_bytes()
    try:
        encoding = _detected(raw, path.name)
    except UserError:
        return None
    return None if encoding in _UNICODE else (encoding, ", ".join(_words(raw, encoding)[:4]))


def _detected(raw: bytes, path: str) -> str:
    # Rows of digits after the last letter would drown a few headings.
    last = len(raw[:_EXAMINED].rstrip(bytes(range(128))))
    end = raw.find(b"\n", last, _EXAMINED) if last else -1
    ranking = chardet.detect_all(
        raw,
        ignore_threshold=True,
        max_bytes=end + 1 or _EXAMINED,
        # CP949's additions to EUC-KR would make Korean of °C and µg.
        include_encodings=[name.replace("cp949", "euc_kr") for name in _NAMES],
        compat_names=False,
    )
    if (best := ranking[0]["encoding"]) is None:
        raise UserError(
            f"{path} is not text, a workbook, or a Parquet, SPSS, Stata or SAS file. "
            "Save it as one of those, or give its `encoding`.",
            "path",
        )
    if best in _UNICODE:
        return best.replace("ascii", "utf-8")
    readings = {name: _words(raw, name) for name in _NAMES if name not in _UNICODE}
    words, confidence = readings[best.replace("euc_kr", "cp949")], ranking[0]["confidence"]
    # Several encodings share signs such as ° and µ.
    best = next(name for name in readings if readings[name] == words)
    if best == "cp1252":
        # Western accents stand among plain letters.
        bare = [word for word in words if not re.search("[A-Za-z]|^[^À-ÿ]$", word)]
        settled = 2 * len(bare) < len(words)
    else:
        letters = {letter for letter in "".join(words) if not letter.isascii()}
        rival = max((each["confidence"] for each in ranking[1:]), default=0)
        needed = max(_LEAST_CONFIDENCE, _LEAD * rival)
        settled = len(letters) >= _FEWEST_LETTERS and confidence >= needed
        if best == "gb18030":
            # One of those additions keeps Korean out of the ranking.
            settled &= _is_valid(raw, "euc_kr") or not _is_valid(raw, "cp949")
    if words and (not settled or raw[:_WEIGHED].isascii()):
        choices = [
            f'"{", ".join(sample[:3])}" with `encoding: {name}`'
            for name, sample in readings.items()
            if "\ufffd" not in "".join(sample[:3])
        ]
        raise Doubt(
            f"{path} has too few letters to show its encoding. It reads {listing(choices)}. "
            "Add the right one, or save the file as UTF-8.",
            "encoding",
            best,
        )
    return best


def _is_valid(raw: bytes, encoding: str) -> bool:
    return "\ufffd" not in raw[:_EXAMINED].decode(encoding, "replace")[:-1]


def _words(raw: bytes, encoding: str) -> list[str]:
    """The first different words that are not plain ASCII."""
    first = int((np.frombuffer(raw, np.uint8) > 127).argmax())
    text = raw[max(first - 20, 0) : first + _WEIGHED].decode(encoding, "replace")
    return [word[:20] for word in dict.fromkeys(_WORD.findall(text))]
