"""What a drafted config says of each column: its label and unit, or its levels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from twinfer.draft import vocabulary as words
from twinfer.names import fold
from twinfer.tables.headings import words_of

_MOST_CODE = 5
_TIMES = "(?:year|month|week|day|hour|minute|second)s?"
# Brackets also hold `(baseline)` and `(0-10)`, which would make nonsense of a sentence.
_UNIT = re.compile(
    rf"{_TIMES}|yrs?|min|h|points|mm ?Hg|bpm|k?cal|lbs?|oz|ft|in|ppm|I?U|Da|kDa"
    r"|[kdcmµμunp]?(?:g|m|l|L|s|M|V|Pa|Hz|mol|J|W|N)[23]?|.*[%°‰²³$€£¥].*|.*/ ?[^A-KM-Z].*"
)
_BRACKETED = re.compile(r"(.*\S) ?(?:\(([^()]{1,15})\)|\[([^\[\]]{1,15})\])")
_ENDING = re.compile(rf"(.*?\D)([_ ]in)?[_ ]({_TIMES}|[kmun]?g|[cm]m|ml|ms|mmHg)")
_CODE = r"(?:-?\d+|[A-Z]\b)"
_CODE_FIRST = re.compile(rf"(?<![^\W_])({_CODE}) *[=:] *(.+?)(?=[,;/| ]+{_CODE} *[=:]|[)\]]*$)")
_CODE_LAST = re.compile(r"([^\W\d][^=,;/|(\[:]*?) *= *(-?\d+)\b")
_NO_ANSWER = re.compile(r"missing|unknown|not (known|done|recorded)|n ?a|no answer|refused")


@dataclass(frozen=True)
class Declaration:
    settings: dict[str, Any] = field(default_factory=dict)
    active: bool = True
    """Otherwise it is offered as a comment."""
    remark: str = ""
    ordered: bool = False
    """Its levels are the steps of a scale."""

    def labelled(self, label: str) -> "Declaration":
        if self.active:
            return replace(self, settings=self.settings | {"label": label})
        levels = self.settings.get("levels", "")
        return Declaration({"label": label}, remark=levels and f"to reorder, add levels: {levels}")

    def applied(self, values: pd.Series) -> pd.Series:
        """A factor as the analyses will see it."""
        levels = self.settings.get("levels")
        if not (self.active and levels):
            return values
        names = levels if isinstance(levels, dict) else {level: level for level in levels}
        named = values.map(names).astype("category")
        named = named.cat.set_categories([*dict.fromkeys(names.values())])
        return named.cat.remove_unused_categories()


def in_sentence(heading: str) -> str:
    """`Sore throat? (Y/N)` becomes `sore throat`."""
    if not (words.starts_plainly(heading) and re.match(r"[A-Za-z][a-z]+\b", heading)):
        return heading
    bare = re.sub(r"(?i)\?| ?\(y(es)?/no?\)", "", heading)
    return re.sub(r"\b[A-Z][a-z]+\b", lambda word: _uncapitalised(word[0]), bare)


def _uncapitalised(word: str) -> str:
    return word.lower() if words.starts_plainly(word) else word


def from_codebook(heading: str, codes: list[str]) -> Declaration | None:
    """The names that a heading such as `arm (0=placebo, 1=active)` gives to a column's codes."""
    heading = heading.translate(str.maketrans("（）＝：，、；\n", "()=:,,; "))[:500]
    if found := list(_CODE_FIRST.finditer(heading)):
        names = {match[1]: match[2].strip(" \"'") for match in found}
    elif found := list(_CODE_LAST.finditer(heading)):
        names = {match[2]: match[1] for match in found}
    else:
        return None
    missing = [code for code, name in names.items() if _NO_ANSWER.fullmatch(words_of(name))]
    unnamed = [code for code in codes if code not in names]
    # `0=none, 10=worst` names only the ends of a scale.
    if len(unnamed) > 1 or not set(names).intersection(codes) or len(names) == len(missing):
        return None
    names = {code: name for code, name in names.items() if code not in missing}
    if unnamed == ["0"] and [*names] == ["1"]:
        names = {"0": "no" if words.is_event(names["1"]) else f"not {names['1']}"} | names
        unnamed = []
    if len(names) < 2:
        return None
    names |= {code: code for code in unnamed}
    steps = in_scale_order([*names.values()])
    order = sorted(names, key=lambda code: _is_not_reference(names[code], len(names)))
    settings: dict[str, Any] = {"levels": {code: names[code] for code in order}}
    if label := heading[: found[0].start()].strip(" ([:,;_-"):
        settings["label"] = label.replace("_", " ")
    return Declaration(
        settings | ({"missing": missing} if missing else {}),
        remark=f"the heading does not name {unnamed[0]}" if unnamed else "",
        ordered=len(names) > 2 and steps in ([*names.values()], [*names.values()][::-1]),
    )


def _is_not_reference(level: str, levels: int) -> tuple[bool, bool]:
    return not words.is_control(level), levels == 2 and words.is_event(level)


def holds_codes(heading: str, numbers: pd.Series, written: list[str]) -> bool:
    """Whether a few whole numbers look like codes: 0 and 1, 1 to 3, 01 and 02, or sites."""
    if any(re.match(r"0\d", code) for code in written):
        return True
    if numbers.count() < 2 * len(written) or numbers.min() < 0:
        return False
    if words.is_graded(heading) and len(written) <= 7:
        return True
    if (
        words.is_code(heading)
        or words.is_cluster(heading)
        or (numbers.max() <= 2 and len(written) == 2)
    ):
        return True
    quantity = words.is_tally(heading) or words.is_measure(heading) or "=" in heading
    return not quantity and numbers.max() <= _MOST_CODE and numbers.count() >= 3 * len(written)


def of_codes(heading: str, codes: list[str]) -> Declaration:
    if len(codes) > 2 and words.is_graded(heading):
        return Declaration({"levels": codes}, ordered=True)
    example = ", ".join(f"{code}: NAME" for code in codes[:2]) + ", ..." * (len(codes) > 2)
    return Declaration({"type": "factor"}, remark=f"codes? Name them with levels: {{{example}}}")


def of_levels(levels: list[str]) -> Declaration:
    numbered = [re.fullmatch(r"\d{1,2}(?:_|[.:)] | ?[=-] ?)([^\W\d].*)", each) for each in levels]
    if all(numbered):
        names = {match[0]: match[1] for match in numbered if match}
        if len(set(names.values())) == len(levels):
            order = sorted(names, key=lambda code: not words.is_control(names[code]))
            return Declaration({"levels": {code: names[code] for code in order}})
    if steps := in_scale_order(levels):
        return Declaration({"levels": steps}, steps != levels or len(steps) > 2, "", len(steps) > 2)
    order = sorted(levels, key=lambda level: not words.is_control(level))
    return Declaration({"levels": order}, words.is_control(order[0]))


def in_scale_order(levels: list[str]) -> list[str] | None:
    bare = {level: re.sub(r"[\W_]", "", fold(level)) for level in levels}
    for scale in map(str.split, words.SCALES):
        if len(levels) > 1 and set(bare.values()) <= set(scale):
            places = {level: scale.index(word) for level, word in bare.items()}
            return sorted(levels, key=places.__getitem__)
    return None


def are_units(cells: Iterable[str]) -> bool:
    """A row of names or of data would have no gap, and no such word as `kg`."""
    return any(not unit or _UNIT.fullmatch(unit) for unit in map(_bare, cells))


def _bare(cell: str) -> str:
    return re.sub(r"^[(\[]([^()]*)[)\]]$", r"\1", cell).strip("-–—")


def of_quantity(label: str, under_heading: str = "") -> Declaration:
    if unit := _bare(under_heading):
        sure = True
    elif parts := _BRACKETED.fullmatch(label):
        label, unit = parts[1], parts[2] or parts[3]
        sure = bool(parts[3] or _UNIT.fullmatch(unit))
    elif parts := _ENDING.fullmatch(label):
        label, unit, sure = parts[1], parts[3], bool(parts[2])
    else:
        sure = False
    # After a number, `10^9/L` needs its sign.
    unit = re.sub(r"^x? ?(?=10[\^⁰-⁹³])", "× ", unit)
    unit = re.sub(r"(?<=m)\^?([23])\b", lambda power: "²³"[int(power[1]) - 2], unit)
    return Declaration({"label": label.replace("_", " "), "unit": unit}, sure)
