"""The syntax of formulas: text to a tree. Nothing here runs code or imports a library."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NoReturn

from twinfer.errors import UserError

MAX_CHARACTERS = 20_000
MAX_DEPTH = 30
MAX_SPLINE_DF = 20
FUNCTIONS = ("log", "log2", "log10", "sqrt", "I")
# These take several arguments, and say what part their columns play.
ROLES = ("Surv", "strata")

_TOKEN = re.compile(
    r"(?P<quoted>`[^`]*`)"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))"
    r"|(?P<symbol>\*\*|%in%|\|\||[-+*/:^~(),|`])"
    r"|(?P<name>[^-+*/:^~(),|`\s]+)"
)
# From the loosest to the tightest, as in R.
_LEVELS = (("+", "-"), ("*", "/"), (":",))
_DECLARE = "Write the column alone, and declare it under its dataset's `columns` with "
_ADVICE = {
    **dict.fromkeys(("factor", "as.factor", "C", "ordered"), _DECLARE + "`type: factor`."),
    "relevel": _DECLARE + "`levels`, the reference first.",
    "as.numeric": _DECLARE + "`type: number`.",
    "poly": "Write the powers out, as in x + I(x^2), or a spline, as in ns(x, 3).",
    **dict.fromkeys(("bs", "rcs", "s", "spline", "pspline"), "A spline is ns(x, 3)."),
    "scale": "Write it out with numbers, as in I((x - 50)/10).",
    **dict.fromkeys(("surv", "SURV", "survival"), "Write Surv(time, status), with a capital S."),
    **dict.fromkeys(("cluster", "frailty"), "Remove it, and name the column in `cluster`."),
    "ln": "The natural logarithm is log().",
    "Q": "Put an awkward name in backticks, as in `body mass`.",
    "%in%": "Write a/b for b nested in a.",
    **dict.fromkeys(("|", "||"), "A random term has parentheses of its own: x + (1 | id)."),
    ",": "A function takes one argument; for other bases there are log2() and log10().",
    "~": "A formula has one ~.",
    "`": "A backtick is not closed.",
}


@dataclass(frozen=True)
class Node:
    """A `chain` is a run of operators of one precedence, so a long sum is not a deep tree."""

    kind: Literal["column", "number", "text", "constant", "call", "named", "group", "sign", "chain"]
    text: str = ""
    operands: tuple["Node", ...] = ()
    operators: tuple[str, ...] = ()
    typed: str = field(default="", compare=False)
    """A column's spelling here, if the formula first spelt it another way."""

    def respelt(self, first: Mapping[str, str]) -> "Node":
        if self.kind == "column" and self.text in first:
            return Node("column", first[self.text], typed=self.text)
        return replace(self, operands=tuple(node.respelt(first) for node in self.operands))

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.text for node in self.walk() if node.kind == "column"))

    def __str__(self) -> str:
        """Spaced as R prints it, without backticks."""
        parts = [str(operand) for operand in self.operands]
        if self.kind in ("call", "group"):
            return f"{self.text}({', '.join(parts)})"
        if self.kind == "text":
            return f'"{self.text}"'
        if self.kind == "named":
            return f"{self.text} = {parts[0]}"
        if self.kind == "chain":
            spaced = (sign if sign in ("/", ":", "^") else f" {sign} " for sign in self.operators)
            return parts[0] + "".join(map(str.__add__, spaced, parts[1:]))
        return self.typed or self.text + "".join(parts)


def parse_sides(text: str) -> tuple[Node, Node]:
    """The trees to the left and right of `~`."""
    parser = Parser(text)
    kinds = [kind for kind, _, _ in parser.tokens]
    if kinds[0] == "~" or not {"~", "`"} & set(kinds):
        raise UserError(f'"{text}" has no outcome. Write it as outcome ~ predictors, like y ~ x.')
    left = parser.chain()
    parser.expect("~")
    right = parser.chain()
    parser.expect("end")
    return left, right


def _is_plain_name(text: str) -> bool:
    return all(c in "._" or unicodedata.category(c)[0] in "LMN" for c in text)


class Parser:
    """Of formulas. The class's attributes are what differs in an expression."""

    noun = "formula"
    token = _TOKEN
    levels: tuple[tuple[str, ...], ...] = _LEVELS
    advice: Mapping[str, str] = _ADVICE
    between = "Join terms with +"
    bars: tuple[str, ...] = ("|", "||")

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise UserError(
                f"The {self.noun} is over {MAX_CHARACTERS:,} characters long. Shorten it."
            )
        self.text = text
        self.tokens: list[tuple[str, str, int]] = []
        for match in self.token.finditer(text):
            word = "^" if match.group() == "**" else match.group()
            kind = word if match.lastgroup == "symbol" else str(match.lastgroup)
            self.tokens.append((kind, word, match.start()))
        self.tokens.append(("end", "", len(text)))
        self.position = 0
        self.depth = 0

    @property
    def upcoming(self) -> str:
        return self.tokens[self.position][0]

    def take(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1][1]

    def expect(self, kind: str) -> None:
        if self.upcoming != kind:
            self.refuse("Check that the parentheses match.")
        self.take()

    def refuse(self, otherwise: str) -> NoReturn:
        kind, word, start = self.tokens[self.position]
        if kind in ("name", "number", "quoted", "text", "("):
            otherwise = f"{self.between}, and put an awkward name in backticks: `body mass`."
        found = f'has an unexpected "{word}"' if word else "ends too soon"
        before = self.text[max(0, start - 30) : start].strip()
        advice = self.advice.get(kind, otherwise)
        raise UserError(f'The {self.noun} {found} after "{before}". {advice}')

    def chain(self, level: int = 0) -> Node:
        if level == len(self.levels):
            return self.signed()
        operands, operators = [self.chain(level + 1)], []
        while self.upcoming in self.levels[level]:
            operators.append(self.take())
            operands.append(self.chain(level + 1))
        return Node("chain", "", tuple(operands), tuple(operators)) if operators else operands[0]

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise UserError(f"The {self.noun} is nested over {MAX_DEPTH} deep. Simplify it.")
        if self.upcoming in ("+", "-"):
            node = Node("sign", self.take(), (self.signed(),))
        else:
            node = self.atom()
            if self.upcoming == "^":
                self.take()
                node = Node("chain", "", (node, self.signed()), ("^",))
        self.depth -= 1
        return node

    def atom(self) -> Node:
        kind = self.upcoming
        if kind == "number":
            return Node("number", self.take())
        if kind == "(":
            return self.group()
        if kind == "quoted":
            return self.column(self.take()[1:-1])
        if kind != "name":
            self.refuse("A column's name belongs there.")
        name = self.take()
        if self.upcoming == "(":
            return self.call(name)
        if name == ".":
            raise UserError('"." for all other columns is not supported. Name each column.')
        if not _is_plain_name(name):
            raise UserError(
                f'Cannot read "{name}" in the {self.noun}. If it is a column, put it in backticks.'
            )
        return self.column(name)

    def group(self) -> Node:
        """In a formula, a bar within the parentheses makes a random term."""
        self.expect("(")
        inner = self.chain()
        if self.upcoming in self.bars:
            bar = self.take()
            inner = Node("chain", "", (inner, self.chain()), (bar,))
        self.expect(")")
        return Node("group", "", (inner,))

    def arguments(self) -> tuple[Node, ...]:
        self.expect("(")
        arguments = [self.argument()]
        while self.upcoming == ",":
            self.take()
            arguments.append(self.argument())
        self.expect(")")
        return tuple(arguments)

    def argument(self) -> Node:
        ahead = self.tokens[self.position : self.position + 2]
        if any(kind == "name" and set(word) & set("=<>") for kind, word, _ in ahead):
            raise UserError(
                "Arguments in a formula have no names and no conditions. Write "
                "Surv(time, status), and name the status that is the event in `event`."
            )
        return self.chain()

    def spline(self) -> Node:
        self.expect("(")
        inner, rest = self.chain(), ""
        while self.upcoming not in (")", "end"):
            rest += self.take()
        df = re.fullmatch(r",(?:df=)?([0-9]{1,3})", rest)
        if not df or not 2 <= int(df[1]) <= MAX_SPLINE_DF:
            raise UserError(
                f"ns takes a column and 2 to {MAX_SPLINE_DF} degrees of freedom, as in "
                f"ns({inner}, 3). Its knots are at quantiles of the rows analysed."
            )
        self.expect(")")
        return Node("call", "ns", (inner, Node("number", str(int(df[1])))))

    def call(self, name: str) -> Node:
        if name == "ns":
            return self.spline()
        if name in ROLES:
            return Node("call", name, self.arguments())
        if name not in FUNCTIONS:
            advice = self.advice.get(
                name, "If it is part of a column's name, put that in backticks."
            )
            raise UserError(
                f'The formula calls "{name}", but formulas never run code and know only log, '
                f"log2, log10, sqrt, ns and I. {advice}"
            )
        return Node("call", name, self.group().operands)

    def column(self, name: str) -> Node:
        if not name.strip():
            raise UserError(
                f"The {self.noun} has empty backticks. Put a column's name between them."
            )
        return Node("column", name.strip())
