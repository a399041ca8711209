"""The expressions of `derive` and `where`, as trees. Standard library only, and no code is run."""

import re
from functools import lru_cache
from itertools import pairwise

from twinfer.errors import UserError, suggestion
from twinfer.formula.syntax import FUNCTIONS, MAX_CHARACTERS, Node, Parser

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
MAX_RANGE = 10_000
# Each function's fewest and most arguments, and a call that shows them.
_SIGNATURES = {
    **{name: (1, 1, f"{name}(x)") for name in (*FUNCTIONS, "exp", "abs", "floor", "ceiling")},
    **{name: (2, MAX_CHARACTERS, f"{name}(a, b, na.rm = TRUE)") for name in ("pmin", "pmax")},
    "is.na": (1, 1, "is.na(x)"),
    "round": (1, 2, "round(x, 1)"),
    "ifelse": (3, 3, 'ifelse(x > 5, "high", "low")'),
    "cut": (2, 100, "cut(age, 40, 60), with rising numbers"),
    "days": (2, 2, "days(admitted, discharged)"),
    "c": (1, MAX_CHARACTERS, 'site %in% c("a", "b"), with fixed values'),
}
_OPTIONS = ("na.rm", "breaks", "labels", "right", "digits", "base")
_SIGNS = r"-+*/:^(),|&!<>=%`\"'“”‘’≤≥≠"
_ADVICE = {
    **{name: Parser.advice[name] for name in ("ln", "factor", "as.factor", "as.numeric", "`")},
    **dict.fromkeys(("mean", "sum"), "An expression sees one row, so write (a + b) / 2."),
    **dict.fromkeys(("rowMeans", "rowSums"), "Write it out, as in (a + b) / 2."),
    **dict.fromkeys(("difftime", "as.Date"), 'Write days(from, to), or a date as "2024-01-31".'),
    **dict.fromkeys(("&&", "and", "AND"), "Write & for and."),
    **dict.fromkeys(("||", "or", "OR"), "Write | for or."),
    **dict.fromkeys("\"'", "A quote is not closed."),
    **dict.fromkeys("“”‘’", "Use straight quotes."),
    **dict.fromkeys(("≤", "≥", "=<", "=>"), "Write <= or >=."),
    **dict.fromkeys(("≠", "<>"), "Write != for differs from."),
    **dict.fromkeys(("in", "%"), 'Write x %in% c("a", "b"). A percentage is a plain number.'),
    "=": "Write == to compare.",
    "min": "The smaller of two columns is pmin(a, b).",
    "max": "The larger of two columns is pmax(a, b).",
    "if": "Write ifelse(condition, yes, no).",
}


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Node:
    """Read an expression as R does, or raise `UserError`.

    >>> parse_expression("age<65 & !is.na(bdi.2m)").columns
    ('age', 'bdi.2m')
    """
    parser = _ExpressionParser(text)
    tree = parser.chain()
    parser.expect("end")
    if not tree.columns:
        raise UserError(f'"{text}" names no column. Put an awkward name in backticks: `body mass`.')
    _check(tree)
    return tree


def fixed_number(node: Node) -> float | None:
    """The value of `40` or `-1.5`."""
    if node.kind == "sign" and node.text != "!" and node.operands[0].kind == "number":
        return float(node.text + node.operands[0].text)
    return float(node.text) if node.kind == "number" else None


def members(node: Node) -> list[Node]:
    """The values to the right of `%in%`."""
    if node.kind == "call" and node.text == "c":
        return [member for operand in node.operands for member in members(operand)]
    if node.operators == (":",):
        low, high = map(fixed_number, node.operands)
        if low is not None and high is not None and 0 <= high - low < MAX_RANGE and not low % 1:
            return [Node("number", f"{low + step:.0f}") for step in range(int(high - low) + 1)]
    if node.kind not in ("text", "constant") and fixed_number(node) is None:
        raise UserError(f'After %in% come fixed values, as in c("a", "b") or 1:3, and not {node}.')
    return [node]


def cut_points(call: Node) -> list[float]:
    given = [each for operand in call.operands[1:] for each in _unlisted(operand)]
    points = [number for node in given if (number := fixed_number(node)) is not None]
    if len(points) < len(given) or any(low >= high for low, high in pairwise(points)):
        raise UserError(f"{call} cannot be read. Write {_SIGNATURES['cut'][2]}.")
    return points


def _unlisted(node: Node) -> tuple[Node, ...]:
    return node.operands if node.kind == "call" and node.text == "c" else (node,)


def _check(node: Node) -> None:
    operands = node.operands
    if len(node.operators) > 1 and node.operators[0] in COMPARISONS:
        raise UserError(f"{node} chains comparisons. Join them with &, as in x > 1 & x < 5.")
    if "%in%" in node.operators:
        if len(node.operators) > 1:
            raise UserError(f"{node} needs parentheses around what comes before %in%.")
        if sum(len(members(each)) for each in _unlisted(operands[1])) > MAX_RANGE:
            raise UserError(f"%in% takes up to {MAX_RANGE:,} values. Use `join` for more.")
        operands = operands[:1]
    elif node.kind == "call" and node.text == "cut":
        cut_points(node)
        operands = operands[:1]
    elif ":" in node.operators or (node.kind == "call" and node.text == "c"):
        raise UserError(f'{node} belongs after %in%, as in site %in% c("a", "b").')
    elif node.operators in (("==",), ("!=",)) and Node("constant", "NA") in operands:
        raise UserError(f"{node} is missing in every row. Write is.na(x), or !is.na(x).")
    for operand in operands:
        _check(operand)


class _ExpressionParser(Parser):
    noun = "expression"
    token = re.compile(
        r"(?P<quoted>`[^`]*`)|(?P<text>\"[^\"]*\"|'[^']*')"
        r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))"
        r"|(?P<symbol>\*\*|%in%|%/?%|[<>=!]=|&&|\|\||<>|=[<>]|(?:and|AND|or|OR|in)(?=\s+[\w`!(])"
        rf"|[{_SIGNS}])|(?P<name>[^{_SIGNS}\s]+)"
    )
    # From the loosest to the tightest, as in R.
    levels = (("|",), ("&",), COMPARISONS, ("+", "-"), ("*", "/"), ("%in%", "%%", "%/%"), (":",))
    advice = _ADVICE
    bars = ()
    between = "Put an operator between the two, text in quotes"

    def atom(self) -> Node:
        kind, word, _ = self.tokens[self.position]
        if kind == "!":
            return Node("sign", self.take(), (self.chain(self.levels.index(COMPARISONS)),))
        if kind == "text":
            return Node("text", self.take()[1:-1])
        if kind == "name" and word in ("TRUE", "FALSE", "NA"):
            return Node("constant", self.take())
        return super().atom()

    def call(self, name: str) -> Node:
        if name not in _SIGNATURES:
            advice = _ADVICE.get(name) or suggestion(name, _SIGNATURES)
            raise UserError(
                f'There is no function "{name}", and expressions never run code. {advice} If it '
                "is part of a column's name, put that in backticks."
            )
        node = Node("call", name, self.arguments())
        fewest, most, example = _SIGNATURES[name]
        options = ["na.rm = TRUE", "na.rm = FALSE"] if name in ("pmin", "pmax") else []
        given = [each for each in node.operands if str(each) not in options]
        if not fewest <= len(given) <= most or any(each.kind == "named" for each in given):
            raise UserError(f"{node} cannot be read. Write {example}.")
        return node

    def argument(self) -> Node:
        kind, word, _ = self.tokens[self.position]
        if not (kind == "name" and word in _OPTIONS and self.tokens[self.position + 1][0] == "="):
            return self.chain()
        name, _ = self.take(), self.take()
        return self.chain() if name == "digits" else Node("named", name, (self.chain(),))
