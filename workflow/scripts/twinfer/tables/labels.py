"""What the value labels of an SPSS, Stata or SAS file make of its codes."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import pandas as pd

from twinfer.config.dataset import ColumnSettings
from twinfer.formatting import exact
from twinfer.names import fold
from twinfer.tables.numbers import to_float

_NO_ANSWER = re.compile(
    r"(?:user |system )?missing(?: \w+)?|n a|na|blank|no (?:answer|response|data|information)"
    r"|non ?response|not (?:answered|recorded|stated|reported|available|ascertained|asked)"
    r"|unanswered|refus(?:ed|al)(?: to answer)?|declined?(?: to answer)?"
    r"|prefer not to (?:say|answer)|keine angaben?|k a|fehlend|verweigert|manquante?"
    r"|sans r.ponse|non renseign.e?|no contesta|sin (?:datos?|respuesta)|perdido|mancante"
    r"|ontbrekend|geen antwoord|saknas|ubesvart|uoplyst"
    r"|無回答|欠損値?|무응답|결측값?|缺失值?|未回答|нет (?:ответа|данных)|отказ от ответа"
)
# Among quantities these are no value either, but in a factor they are answers.
_NO_VALUE = re.compile(
    r"(?:don ?t|do not|doesn t|does not) (?:know|remember|apply)|dk|unknown|not (?:known|sure)"
    r"|not applicable|inapplicable|iap|not (?:done|measured|tested|assessed)|skip(?:ped)?"
    r"|wei(?:ß|ss) nicht|unbekannt|trifft nicht zu|ne sait pas|nsp|inconnue?|no sabe|ns nc"
    r"|desconocido|onbekend|vet (?:ikke|ej)|ok.nd|ukjent|不明|非該当|わからない|모름|不知道"
    r"|не знаю|неизвестно"
)
_LIKE_A_CODE = re.compile(r"-\d+|9+[6-9]|88+|77+|[89]")


@dataclass
class Labelling:
    """Changes a frame's columns, and keeps what is to be said of them."""

    frame: pd.DataFrame
    path: str
    unusable: dict[str, str] = field(default_factory=dict)
    public: list[str] = field(default_factory=list)
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By column, sentences in which `{}` stands for it."""

    def apply(self, name: str, labels: dict, own: ColumnSettings) -> None:
        """Blank the codes for no answer. If all the rest have labels, make a factor of those."""
        declared = [*(own.missing or []), *map(to_float, own.missing or [])]
        declared += [code for code, label in labels.items() if label in declared]
        codes = self.frame[name].mask(self.frame[name].isin(["", *declared]))
        used = sorted(codes.dropna().unique())
        factor = own.type != "number" and all(code in labels for code in used)
        kept = {*own.codes, *map(to_float, own.codes), *(own.real or [])}
        for code in _without_answer(used, labels, factor):
            if code not in kept and labels[code] not in kept:
                codes = codes.mask(codes == code)
                remark = f'The code labelled "{labels[code]}" was taken as missing in {{}}.'
                self.public.append(labels[code])
                self.remarks[name].append(remark)
        self.frame[name], used = codes, sorted(codes.dropna().unique())
        if _wants_codes(own, labels) or not any(code in labels for code in used):
            return
        if factor:
            times = Counter(labels[code] for code in used)
            levels = [
                labels[code] if times[labels[code]] == 1 else f"{labels[code]} ({number})"
                for number, code in enumerate(used, 1)
            ]
            self.frame[name] = pd.Categorical(codes, used).rename_categories(levels)
            self.remarks[name].append("Labels stand for the codes of {}, in the codes' order.")
            return
        self.remarks[name].append("Only some values have labels in {}, so the codes are kept.")
        if not (own.type or own.levels):
            self._doubt_codes(name, used, labels, kept)

    def _doubt_codes(self, name: str, used: list, labels: dict, kept: set) -> None:
        """A label in any language, on a typical code that lies outside the measured values."""
        measured = [code for code in used if code not in labels]
        for code in used:
            if code not in labels or code in kept or isinstance(code, str):
                continue
            outside = code < 0 <= min(measured) or code > 1.5 * max(measured)
            if (
                outside
                and _LIKE_A_CODE.fullmatch(f"{code:g}")
                and not re.search(r"\d", labels[code])
            ):
                self.unusable[name] = (
                    f'{self.path}, column "{name}": {exact(code)} is labelled "{labels[code]}", '
                    "and lies outside the values that have no label. Under the dataset's `columns`,"
                    f" give the column `missing: [{code:g}]`, or `real: [{code:g}]` if it was "
                    "measured."
                )


def _without_answer(used: list, labels: dict, factor: bool) -> list:
    """In a factor, `Refused` may be an outcome, so there its code must stand apart as well."""

    def says(code: object, *patterns: re.Pattern) -> bool:
        parts = [label := fold(labels.get(code, "")), *re.split(r"[/,;]| or ", label)]
        words = [" ".join(re.findall(r"[^\W\d]+", part)) for part in parts]
        whole, *each = (any(pattern.fullmatch(text) for pattern in patterns) for text in words)
        return whole or all(each)

    if not factor:
        return [code for code in used if code in labels and says(code, _NO_ANSWER, _NO_VALUE)]
    numbers = [code for code in labels if not isinstance(code, str)]
    last = max((code for code in numbers if not says(code, _NO_ANSWER, _NO_VALUE)), default=0)
    apart = [code for code in numbers if code in used and not 0 <= code <= last + 1]
    return [code for code in apart if says(code, _NO_ANSWER)]


def _wants_codes(own: ColumnSettings, labels: dict) -> bool:
    if own.codes and not set(own.codes) & set(labels.values()):
        return any(level in labels or to_float(level) in labels for level in own.codes)
    return own.type == "number"
