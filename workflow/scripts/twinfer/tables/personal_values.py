"""Recognising people's details by their form alone, under any heading."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from twinfer.tables.headings import words_of

DATE = re.compile(
    r"(\d{4}[-/.年년] ?\d\d?[-/.月월] ?\d\d?|\d\d?(?P<mark>[-/.])\d\d?(?P=mark)(\d\d){1,2}|"
    r"\d\d?[-. ]*[^\W\d]{3,9}[-., ]*(\d\d){1,2}|[^\W\d]{3,9}\.? \d\d?,? \d{4})(?![\d./-]\d).*"
)
EMAIL = re.compile(r".*\w@[\w-]+\.[^\W\d]{2}.*", re.DOTALL)
_PHONE_OR_NUMBER = re.compile(
    # Not bands such as 10 000-19 999.
    r"(?=(\D*\d){8})(?!.*(000|999)$)"
    r"([+(0][\d ()/-]+|\d+([ -]\d+){2,}|\d{3}\.\d{3}\.\d{4}|(\d{6}|\d{8})-(\d{4,5}|\d{7}))"
    r"|(?i:mrn|nhs|ssn)\W?\d+|\d{17}X|(\d{3}\.){2}\d{3}-\d\d|(\d{1,3}\.){3}\d{1,3}"
)
_ADDRESS = re.compile(
    r"(?i).*(\d\w?,? \D+ (street|st|road|rd|avenue|ave|lane|ln|drive|dr|close|court|way|blvd)\b|"
    r"\d,? (rue|avenue|boulevard|chemin) |\b(via|viale|piazza|calle|avenida|rua|ул\.?) \D+ \d|"
    r"(stra(ß|ss)e|str\.|weg|gasse|platz|gatan?|vägen|veien|vei|vej|gade) \d|"
    r"丁目|[区市町]\w*\d+-\d|[路街]\d+号|[시구군] \w+[로길동] ?\d).*"
    r"|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}"
)
# Only enough common names to tell a column of people from one of places or products.
_GIVEN_NAMES = frozenset(
    """
    james john robert michael william david richard joseph
    thomas charles christopher daniel matthew anthony mark paul steven stephen andrew kevin brian
    george edward peter jack harry oliver henry samuel benjamin adam tom bob bill joe jim mike
    mary patricia jennifer linda elizabeth barbara susan jessica sarah karen nancy lisa margaret
    sandra emily michelle carol amanda laura helen emma olivia sophie alice jane ann anne anna
    maria marie julia eva sara hannah rachel claire kate amy lucy ruth jose juan carlos luis
    antonio manuel francisco miguel pedro javier ana carmen isabel lucia elena sofia joao giuseppe
    giovanni marco luca andrea francesco giulia francesca chiara jean pierre michel philippe louis
    nicolas nathalie isabelle catherine camille hans klaus jurgen wolfgang stefan andreas markus
    lukas ursula monika petra sabine jan lars erik anders karl johan nils ole ola knut bjørn
    kari ingrid karin astrid mohammed muhammad ahmed ali fatima aisha omar priya raj wei ivan olga
    smith johnson williams jones miller davis wilson taylor garcia martinez rodriguez lopez
    muller schmidt schneider fischer hansen johansen olsen larsen andersson johansson rossi dupont
    kim lee wang li zhang chen liu nguyen patel singh khan sato suzuki tanaka takahashi
    """.split()  # noqa: SIM905
)
_FAMILY_NAMES = re.compile(
    r"[김이박최정강조윤장임한오서신권황안송류홍] ?[가-힣]{2}|"
    r"[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林罗郑] ?[一-鿿]{1,2}|"
    r"(佐藤|鈴木|高橋|田中|伊藤|渡辺|山本|中村|小林|加藤|吉田|山田|佐々木|松本|井上|木村)\s?\w{0,4}|"
    r"(.* )?[А-ЯЁ][а-яё]+(ов|ев|ёв|ова|ева|вич|вна|енко)( .*)?"
)
_TITLE = re.compile(r"\b(Mrs?|Ms|Miss|Dr|Prof|Herr|Frau|Mme)\.? [^\W\da-z]")
_WITH_INITIALS = re.compile(
    r"([A-Z]\. ?){1,2}[A-Z][^\W\dA-Z]{2,}|[A-Z][^\W\d]{2,},? ([A-Z]\. ?){1,2}"
)
_COORDINATES = re.compile(r"\(?-?\d\d?\.\d{4,}°? ?[NS]?[,; ]+-?\d{1,3}\.\d{4,}°? ?[EW]?\)?")
_place = re.compile(
    r"(?i)\b(st|saint|san|santa|fort|port|lake|north|south|east|west|new|county|city|hospital|"
    r"clinic|cent(er|re)|university|school|ward|site|group|inc|ltd)\b"
).search
_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*\.?"
_WORDS = re.compile(rf"{_WORD}(?:(?:,? |[,^]){_WORD}){{0,3}}")


def share(texts: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(text)) for text in texts) / max(len(texts), 1)


def could_be_name(text: str) -> bool:
    return bool(_WORDS.fullmatch(text)) and not text.islower()


def could_be_full_name(text: str) -> bool:
    words = re.split("[ ,^]+", text)
    capitals = could_be_name(text) and words[0][0].isupper() and words[-1][:1].isupper()
    return capitals and len(words) > 1 and len(words[0]) + len(words[-1]) > 5 and not _place(text)


@lru_cache(maxsize=1024)
def is_known_name(text: str) -> bool:
    if _FAMILY_NAMES.fullmatch(text) or _TITLE.search(text) or _WITH_INITIALS.fullmatch(text):
        return True
    known = bool(_WORDS.fullmatch(text)) and not _GIVEN_NAMES.isdisjoint(words_of(text).split())
    return known and not _place(text)


def personal_detail(texts: Sequence[str]) -> str:
    """What these distinct values plainly are, or else ""."""
    if any(map(EMAIL.fullmatch, texts)):
        return "e-mail addresses"
    if share(texts, lambda text: _PHONE_OR_NUMBER.fullmatch(text) and not DATE.match(text)) > 0.5:
        return "telephone or record numbers"
    if share(texts, _ADDRESS.fullmatch) > 0.3:
        return "addresses"
    if share(texts, _COORDINATES.fullmatch) > 0.5:
        return "coordinates"
    # Jan may be a month, so a word alone counts for less than a full name.
    known = [text for text in texts if is_known_name(text)]
    weight = len(known) + sum(map(could_be_full_name, known))
    if len(known) >= 0.3 * len(texts) and weight >= min(max(len(texts), 2), 3):
        return "people's names"
    return ""
