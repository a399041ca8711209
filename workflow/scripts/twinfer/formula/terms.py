"""R's model formulas, expanded into terms. Standard library only: every start imports this."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from twinfer.errors import UserError
from twinfer.formula.syntax import ROLES, Node, parse_sides

MAX_TERMS = 500
INTERCEPT = "Intercept"
RESIDUALS = "Residuals"
# A column with one of these names keeps its backticks, so that the keys of tables stay unique.
_RESERVED = (INTERCEPT, RESIDUALS, "sigma")


@dataclass(frozen=True)
class Variable:
    """A column, or a number computed from columns, such as `log(dose)`."""

    node: Node

    @cached_property
    def name(self) -> str:
        text = str(self.node)
        return f"`{text}`" if text in _RESERVED else text

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.node.columns)

    @property
    def column(self) -> str | None:
        """The column, if the variable is one as it stands."""
        return self.node.text if self.node.kind == "column" else None

    @property
    def transform(self) -> str | None:
        """`log`, `log2`, `log10` or `sqrt`, if the variable is that function of a bare column."""
        node = self.node
        called = node.kind == "call" and node.text not in ("I", "ns", *ROLES)
        return node.text if called and node.operands[0].kind == "column" else None

    @property
    def spline(self) -> int:
        """The degrees of freedom of `ns(x, 3)`, and 0 for any other variable."""
        return int(self.node.operands[1].text) if _calls(self.node, "ns") else 0

    @property
    def inner(self) -> "Variable":
        """What a spline is of. Any other variable is its own."""
        return Variable(self.node.operands[0]) if self.spline else self


@dataclass(frozen=True)
class Term:
    """One variable, or the interaction of several."""

    variables: tuple[Variable, ...]

    @cached_property
    def name(self) -> str:
        return ":".join(variable.name for variable in self.variables)

    @cached_property
    def members(self) -> frozenset[Variable]:
        return frozenset(self.variables)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for v in self.variables for name in v.columns))

    def contains(self, other: "Term") -> bool:
        """Whether this is a higher interaction of `other`, as `a:b` is of `a`."""
        return self.members > other.members


@dataclass(frozen=True)
class Random:
    """Effects that vary, with any correlation, between the combinations of some columns' values."""

    terms: tuple[Term, ...]
    intercept: bool
    groups: tuple[str, ...]

    @property
    def name(self) -> str:
        return ":".join(self.groups)


@dataclass(frozen=True)
class Formula:
    response: Variable
    terms: tuple[Term, ...]
    """In R's order: by degree, then as written. The intercept is not among them."""
    intercept: bool
    strata: tuple[str, ...] = ()
    """The columns within `strata()`, which make no terms."""
    random: tuple[Random, ...] = ()

    @property
    def times(self) -> tuple[Variable, ...]:
        """Of `Surv(stop, status)` or `Surv(start, stop, status)`; none for another outcome."""
        node = self.response.node
        return tuple(map(Variable, node.operands[:-1])) if _calls(node, "Surv") else ()

    @property
    def status(self) -> str | None:
        return self.response.node.operands[-1].text if self.times else None

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """Those on the right-hand side."""
        return tuple(dict.fromkeys(v for term in self.terms for v in term.variables))

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The columns on the right-hand side."""
        return tuple(dict.fromkeys(name for v in self.variables for name in v.columns))

    def reading(self, column: str) -> list[Term]:
        return [term for term in self.terms if column in term.columns]

    def is_interaction(self, term: Term) -> bool:
        """Without its lower terms, as in `a/b`, a product also holds their effects."""
        present = {other.members for other in self.terms}
        return all(term.members - {variable} in present for variable in term.variables)

    def containing(self, term: Term) -> list[Term]:
        """The higher interactions of a term, which its type 2 test leaves out."""
        return [other for other in self.terms if other.contains(term)]


@lru_cache(maxsize=256)
def parse_formula(text: str, *spellings: tuple[str, str]) -> Formula:
    """Read a formula as R does, or raise `UserError`. It never runs code.

    Each of the `spellings` pairs a later spelling of a column with its first.

    >>> [term.name for term in parse_formula("y ~ a*b + log(x)").terms]
    ['a', 'b', 'log(x)', 'a:b']
    """
    left, right = (side.respelt(dict(spellings)) for side in parse_sides(text))
    while left.kind == "group":
        left = left.operands[0]
    response = _follow_up(left) if _calls(left, "Surv") else _variable(left)
    expansion = _Expansion()
    terms, random = expansion.terms(right), tuple(expansion.random)
    formula = Formula(response, terms, expansion.intercept, tuple(expansion.strata), random)
    slopes = [v for own in random for term in own.terms for v in term.variables]
    if response in (*formula.variables, *slopes) or any(response.name in r.groups for r in random):
        raise UserError(f'"{response.name}" is on both sides of ~. Remove it from the right.')
    for node in (v.node for v in (response, *slopes, *(v.inner for v in formula.variables))):
        if any(_calls(part, "ns") for part in node.walk()):
            raise UserError(f"{node} is out of place. A spline is a predictor: y ~ ns(x, 3).")
    if not terms and not formula.intercept:
        raise UserError("The formula leaves nothing to estimate. Add a term after ~.")
    return formula


def _calls(node: Node, *names: str) -> bool:
    return node.kind == "call" and node.text in names


def _follow_up(node: Node) -> Variable:
    *times, status = node.operands
    if len(times) not in (1, 2) or status.kind != "column":
        raise UserError(
            f"{node} cannot be read. Write Surv(time, status), or Surv(start, stop, status) for "
            "delayed entry. The status is a bare column, whose code for the event goes in `event`."
        )
    for time in times:
        _variable(time)
    return Variable(node)


def _variable(node: Node) -> Variable:
    variable = Variable(node)
    if any(_calls(part, *ROLES) for part in node.walk()):
        raise UserError(f"{node} is out of place. Write Surv(time, status) ~ arm + strata(site).")
    if any(map(_is_random, node.walk())):
        raise UserError(f"{node} is out of place. Add a random term by itself: y ~ x + (1 | id).")
    if not variable.columns:
        raise UserError(f'"{node}" names no column. If it is a column, put it in backticks.')
    if any(":" in part.operators for part in node.walk()):
        raise UserError(f'"{node}" has ":" in arithmetic. Use * to multiply.')
    return variable


def _is_random(node: Node) -> bool:
    return node.operators in (("|",), ("||",))


def _random(node: Node) -> list[Random]:
    """`a/b` stands for `a` and `a:b`, and `||` for each effect by itself, as in lme4."""
    left, right = _Expansion(), _Expansion()
    terms, groups = left.terms(node.operands[0]), right.terms(node.operands[1])
    bare = all(part.kind in ("column", "chain", "group") for part in node.operands[1].walk())
    if not (bare and (terms or left.intercept)) or left.random or right.random or left.strata:
        raise UserError(
            f"({node}) cannot be read. Write the effects that vary before the bar, and bare "
            "columns of groups after it: (1 | id), (1 + time | id) or (1 | site/patient)."
        )
    parts = [(terms, left.intercept)]
    if node.operators == ("||",):
        parts = [((), True)] * left.intercept + [((term,), False) for term in terms]
    return [Random(*part, group.columns) for group in groups for part in parts]


_Sets = list[frozenset[int]]


def _distinct(sets: _Sets) -> _Sets:
    distinct = list(dict.fromkeys(sets))
    if len(distinct) > MAX_TERMS:
        raise UserError(f"The formula expands to over {MAX_TERMS} terms. Use fewer interactions.")
    return distinct


def _interact(left: _Sets, right: _Sets) -> _Sets:
    return _distinct([one | other for one in left for other in right])


class _Expansion:
    """Terms as sets of variables, which are numbered in order of first mention."""

    def __init__(self) -> None:
        self.variables: dict[Variable, int] = {}
        self.intercept = True
        self.strata: dict[str, None] = {}
        self.random: dict[Random, None] = {}

    def terms(self, node: Node) -> tuple[Term, ...]:
        sets, variables = sorted(self.expand(node), key=len), list(self.variables)
        return tuple(Term(tuple(variables[index] for index in sorted(found))) for found in sets)

    def expand(self, node: Node, adding: bool = True) -> _Sets:
        if node.kind == "number":
            if float(node.text) not in (0, 1):
                raise UserError(
                    f"The number {node} is not a term. Put arithmetic inside I(), as in "
                    f"I(x/{node}), or a column's name in backticks."
                )
            self.intercept = (float(node.text) == 1) == adding
            return []
        if _is_random(node):
            if not adding:
                raise UserError(f"({node}) cannot be subtracted. Add it, or leave it out.")
            self.random |= dict.fromkeys(_random(node))
            return []
        if _calls(node, "strata"):
            if not adding or any(part.kind != "column" for part in node.operands):
                raise UserError(f"{node} cannot be read. Add bare columns: + strata(site, sex).")
            self.strata |= dict.fromkeys(node.columns)
            return []
        if node.kind in ("column", "call"):
            return [frozenset({self.variables.setdefault(_variable(node), len(self.variables))})]
        if node.text == "-":
            self.expand(node.operands[0], not adding)
            return []
        if node.operators == ("^",):
            return self._power(node, adding)
        sets = self.expand(node.operands[0], adding)
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            right = self.expand(operand, adding != (operator == "-"))
            if operator in "*/:" and not (sets and right):
                raise UserError(
                    f'"{node}" needs a term on each side of "{operator}". Put arithmetic inside '
                    "I(), and remove the intercept with 0 + at the start."
                )
            sets = _combine(operator, sets, right)
        return sets

    def _power(self, node: Node, adding: bool) -> _Sets:
        base, exponent = node.operands
        sets = single = self.expand(base, adding)
        whole = exponent.kind == "number" and exponent.text.isdigit() and float(exponent.text) >= 1
        # R reads x^2 as plain x, which is never what was meant.
        if len(single) < 2 or not whole:
            raise UserError(
                f'Outside I(), "^" crosses terms, as in (a + b)^2. For a power, write I({node}).'
            )
        for _ in range(int(min(float(exponent.text), len(single))) - 1):
            sets = _interact(single, sets)
        return sets


def _combine(operator: str, left: _Sets, right: _Sets) -> _Sets:
    match operator:
        case "+":
            return _distinct(left + right)
        case "-":
            return [found for found in left if found not in right]
        case "*":
            return _distinct(left + right + _interact(left, right))
        case "/":
            return _distinct(left + _interact([frozenset().union(*left)], right))
    return _interact(left, right)
