"""A factor's level, as it reads within a sentence."""

import re
from typing import Any

from twinfer.formatting import with_unit
from twinfer.names import fold
from twinfer.present.view import View

_NUMBERS = re.compile(r"[<>≤≥]?[-−]?[\d.,]+(e[-+]\d+|\+)?( to \S+|[-–][\d.,]+)?")
_BAND_WITH_UNIT = re.compile(r"([<>≤≥] ?[\d.,]+|[\d.,]+(\+|[-–][\d.,]+)) ?[^\W\d][\w/]*")
_TERSE = re.compile(r"(?i)yes|no|true|false|none|other|[a-z]|ab|(one|two|three|four)( or more)?")
_NUMERAL = re.compile(r"[IV]{2,4}")
_ADJECTIVE = re.compile(
    r"(?i)\d+(st|nd|rd|th)|first|second|third|low|medium|high|small|large|early|late|mild|moderate"
    r"|severe|normal|never|former|past|current|positive|negative|good|fair|poor|much|little|some"
    r"|light|heavy"
)
_PRESENT = {"yes": "with", "present": "with", "no": "without", "absent": "without"}
_VERBS = {"died": "death", "survived": "survival", "relapsed": "relapse", "recovered": "recovery"}
_VERBS |= {"responded": "response", "improved": "improvement", "withdrew": "withdrawal"}
_VERBS |= {"progressed": "progression"}
_STATE = re.compile(
    r"(case|carrier|responder|smoker|survivor)|alive|dead|obese|pregnant|cured|healed|infected"
    r"|(re)?admitted|hospitali[sz]ed|discharged|vaccinated|intubated|transfused"
)


def event_words(label: str, level: str) -> str:
    """`death` for a column `died`; `being a case`, for what someone is; or `status “2”`."""
    if not adds_nothing(level, label):
        return f"{label} “{level}”"
    if state := _STATE.fullmatch(fold(label)):
        return f"being {'a ' * bool(state[1])}{state[0]}"
    return _VERBS.get(fold(label), label)


def occurred_in(event: str) -> str:
    """What leads its counts: `death occurred in`, `the share of cases was`."""
    whom = re.sub(r"^being a (\w+)$", r"being of \1s", event).removeprefix("being ")
    return f"{event} occurred in" if whom == event else f"the share {whom} was"


def adds_nothing(level: str, label: str) -> bool:
    """Whether a column's label alone names this event, as `survival` does `yes` and `survived`."""
    level, label = fold(level), fold(label)
    kin = level[:5] == label[:5] and level.isalpha() and not level.endswith(("free", "less"))
    return level in ("1", "yes", "true", label) or kin


def named(view: View[Any], column: str, level: str, *, quoted: bool = False) -> str:
    """`placebo`, but `class 3`, `high dose` and `smoking “no”`, which need their column."""
    label, folded = view.label(column), fold(level)
    if folded in ("male", "female") or (fold(label), folded) in (("sex", "m"), ("sex", "f")):
        return "males" if folded[0] == "m" else "females"
    # A label is a noun, where a heading may be `smoker` or `Treated`.
    if folded in _PRESENT and label != column and not re.match(r"\w{3,}ed\b", label):
        return f"those {_PRESENT[folded]} {label}"
    if folded in _VERBS:
        return f"those who {folded}"
    if _NUMBERS.fullmatch(level) or _NUMERAL.fullmatch(level):
        return f"{label} {with_unit(level, view.unit(column))}"
    if _BAND_WITH_UNIT.fullmatch(level):
        return f"{label} {level}"
    if _TERSE.fullmatch(level) or folded in _PRESENT:
        return f"{label} “{level}”"
    if _ADJECTIVE.fullmatch(level):
        return f"{level} {label}"
    return f"“{level}”" if quoted else level
