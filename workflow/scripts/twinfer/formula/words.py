"""A condition as words in a sentence."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from twinfer.formatting import exact, listing, with_unit
from twinfer.formula.expression import COMPARISONS, cut_points, fixed_number, members
from twinfer.formula.syntax import Node
from twinfer.names import fold

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_OF_NUMBERS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}
_OF_DATES = {"<": "before", "<=": "on or before", ">": "after", ">=": "on or after"}
_OF_VISITS = {"==": "at", "%in%": "at", "<": "before", "<=": "up to", ">": "after", ">=": "from"}
_VISIT = re.compile("(?i)visit|day|week|month")
_PRESENT = {"yes": True, "true": True, "no": False, "false": False}
# A column of yes and no that is called one of these reads as "patients randomised".
_PARTICIPLE = re.compile(
    r"(?i)(no )?(randomi[sz]ed|enrolled|screened|allocated|treated|dosed|included|analy[sz]ed|"
    r"vaccinated|exposed|admitted)"
)
_EXTREMES = {"pmin": "smallest", "pmax": "largest"}
_MOST_VALUES = 8


def condition_words(
    condition: Node, label: Callable[[str], str] = str, unit: Callable[[str], str] = lambda _: ""
) -> str:
    """What follows a plural noun, with columns under their labels and numbers with their units.

    >>> from twinfer.formula.expression import parse_expression
    >>> condition_words(parse_expression('age < 65 & site %in% c("Michigan", "other")'))
    'with age below 65 and site Michigan or other'
    """
    parts = _bare(condition).operands if "&" in _bare(condition).operators else [condition]
    times = [_when(_bare(part), label) for part in parts]
    if any(times):
        kept = tuple(part for part, time in zip(parts, times, strict=True) if not time)
        others = Node("chain", "", kept, ("&",) * (len(kept) - 1)) if kept[1:] else kept and kept[0]
        when = listing([time for time in times if time])
        return f"{condition_words(others, label, unit)} {when}" if others else when
    phrase = _Words(label, unit).phrase(condition, False)
    first, _, rest = phrase.partition(" and ")
    if " or " not in rest and (done := _PARTICIPLE.fullmatch(first)):
        return f"{'not ' * bool(done[1])}{done[2].lower()}" + f" and with {rest}" * bool(rest)
    return (
        f"without {phrase[3:]}"
        if phrase.startswith("no ") and " or " not in phrase and " and " not in phrase
        else f"with {phrase}"
    )


def _when(node: Node, label: Callable[[str], str]) -> str:
    """`after month 0`, for a condition that chooses visits and says nothing of the people."""
    if node.kind != "chain" or node.operators[0] not in _OF_VISITS or len(node.operands) != 2:
        return ""
    subject, other = node.operands
    if subject.kind != "column" or other.columns or not _VISIT.fullmatch(label(subject.text)):
        return ""
    values = members(other) if node.operators[0] == "%in%" else [other]
    texts = listing(
        [_Words(label, lambda _: "").side(value) for value in values], "or", _MOST_VALUES
    )
    name = f"{label(subject.text)} " * bool(re.fullmatch(r"[\d.]+([, ].*\d|)", texts))
    return f"{_OF_VISITS[node.operators[0]]} {name}{texts}" if name or " " in texts else ""


def definition_words(
    node: Node, label: Callable[[str], str] = str, unit: Callable[[str], str] = lambda _: ""
) -> str:
    """What follows `was` after a derived column's label."""
    node, words = _bare(node), _Words(label, unit)
    if node.text in ("!", "is.na") or {"&", "|", "%in%", *COMPARISONS} & set(node.operators):
        return f"defined as {words.phrase(node, False)}"
    if node.kind == "call" and node.text == "cut":
        subject, points = node.operands[0], [Node("number", repr(x)) for x in cut_points(node)]
        ends = [*map(words.side, points[:-1]), words.side(points[-1], subject)]
        return f"formed by cutting {words.side(subject)} at {listing(ends)}"
    cases = []
    while node.kind == "call" and node.text == "ifelse":
        test, yes, node = map(_bare, node.operands)
        cases.append(f"{words.side(yes)} {condition_words(test, label, unit)}")
    if cases:
        return f"taken as {', else '.join(cases)}, and otherwise as {words.side(node)}"
    return f"calculated as {_calculation(node, label)}"


def _calculation(node: Node, label: Callable[[str], str] = str) -> str:
    """Arithmetic stays as it is written, under the columns' labels."""

    def labelled(node: Node) -> Node:
        if node.kind == "column":
            return Node("column", label(node.text))
        return replace(node, operands=tuple(map(labelled, node.operands)))

    if node.kind == "call" and node.text == "days":
        return "days from {} to {}".format(*map(labelled, node.operands))
    if node.kind == "call" and node.text in _EXTREMES:
        parts = [str(labelled(each)) for each in node.operands if each.kind != "named"]
        known = " recorded" * ("na.rm = TRUE" in str(node))
        return f"the {_EXTREMES[node.text]}{known} of {listing(parts)}"
    return str(labelled(node)).replace(" * ", " × ").replace(" - ", " − ")


def _bare(node: Node) -> Node:
    return _bare(node.operands[0]) if node.kind == "group" else node


@dataclass(frozen=True)
class _Words:
    label: Callable[[str], str]
    unit: Callable[[str], str]

    def phrase(self, node: Node, negated: bool, within: str = "") -> str:
        """A negation is carried inwards, so that the words need no brackets for it."""
        node = _bare(node)
        operator = node.operators[0] if node.operators else node.text
        if node.kind == "sign" and operator == "!":
            return self.phrase(node.operands[0], not negated, within)
        if node.kind == "chain" and operator in ("&", "|"):
            word = "and" if (operator == "&") != negated else "or"
            parts = self._parts(node, negated, word)
            # `site a or b` already holds an "or", so commas alone would not show the grouping.
            text = f" {word} ".join(parts) if word == "or" else listing(parts)
            if within in ("", word) or len(parts) == 1:
                return text
            return f"either {text}" if word == "or" else f"both {text}"
        if node.kind == "chain" and operator in COMPARISONS:
            left, right = node.operands
            return self._comparison(left, right, _OPPOSITE[operator] if negated else operator)
        if node.kind == "chain" and operator == "%in%":
            return self._values(node.operands[0], members(node.operands[1]), negated)
        if node.kind == "call" and operator == "is.na":
            return f"{self.side(node.operands[0])} {'recorded' if negated else 'not recorded'}"
        return f"{'no ' * negated}{self.side(node)}"

    def _parts(self, node: Node, negated: bool, word: str) -> list[str]:
        parts, rest = [], list(map(_bare, node.operands))
        while rest:
            first = rest.pop(0)
            span = rest and node.operators[0] == "&" and not negated and self._span(first, rest[0])
            if span:
                rest.pop(0)
            parts.append(span or self.phrase(first, negated, word))
        return parts

    def _span(self, low: Node, high: Node) -> str:
        if (low.operators, high.operators) != ((">=",), ("<=",)):
            return ""
        (subject, start), (same, end) = low.operands, high.operands
        if subject != same or None in (fixed_number(start), fixed_number(end)):
            return ""
        return f"{self.side(subject)} {self.side(start)} to {self.side(end, subject)}"

    def _comparison(self, left: Node, right: Node, operator: str) -> str:
        if not left.columns:
            left, right, operator = right, left, _MIRRORED[operator]
        if operator in ("==", "!=") and not right.columns:
            return self._values(left, [right], operator == "!=")
        dated = right.kind == "text" and right.text[:4].isdigit() and right.text[4:5] == "-"
        words = {"==": "equal to", "!=": "other than", **(_OF_DATES if dated else _OF_NUMBERS)}
        return f"{self.side(left)} {words[operator]} {self.side(right, left)}"

    def _values(self, subject: Node, values: list[Node], negated: bool) -> str:
        name = self.side(subject)
        if len(values) == 1 and (present := _PRESENT.get(fold(values[0].text))) is not None:
            return f"{'no ' * (present == negated)}{name}"
        texts = [*map(self.side, values[:-1]), self.side(values[-1], subject)]
        return f"{name} {'other than ' * negated}{listing(texts, 'or', _MOST_VALUES)}"

    def side(self, node: Node, measuring: Node | None = None) -> str:
        node = _bare(node)
        if (number := fixed_number(node)) is not None:
            unit = self.unit(measuring.text) if measuring and measuring.kind == "column" else ""
            # A year or a code takes no thousands separator.
            return with_unit(
                exact(number) if abs(number) >= 1e5 else exact(number).replace(",", ""), unit
            )
        if node == Node("constant", "NA"):
            return "not recorded"
        return node.text if node.kind == "text" else _calculation(node, self.label)
