"""The design matrix of a formula, coded as R codes it."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from twinfer.errors import UserError, quoted
from twinfer.formula.evaluate import evaluate_numbers
from twinfer.formula.splines import find_knots, natural_basis
from twinfer.formula.terms import INTERCEPT, Formula, Term, Variable, parse_formula
from twinfer.names import fold
from twinfer.results import Results, as_facts

MAX_COEFFICIENTS = 1000
# Squares of values beyond this, or of their reciprocals, leave the range of a float.
_LARGEST = 1e100
_DOMAINS = {
    "sqrt": "A square root needs values of 0 or more. ",
    "log": "A logarithm needs values above 0. ",
}

Coding = Literal["treatment", "sum"]


def evaluate(variable: Variable, frame: pd.DataFrame) -> np.ndarray:
    """A variable's numbers, before any spline. One that does not exist is NaN or infinite."""
    return evaluate_numbers(variable.inner.node, lambda name: frame[name].to_numpy(dtype=float))


@np.errstate(all="ignore")
def crossed(first: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Each column of one times each of the other, with the first's varying fastest."""
    if later.shape[-1] == 1:
        return first * later
    return np.concatenate([first * later[..., [at]] for at in range(later.shape[-1])], axis=-1)


@dataclass(frozen=True)
class Spelling:
    """The fact from which a later step rebuilds a design."""

    levels: dict[str, list[str]]
    spellings: dict[str, str]
    knots: dict[str, list[float]]


@dataclass(frozen=True)
class Coefficient:
    """One column of the matrix."""

    name: str
    term: Term | None
    """None for the intercept."""
    levels: dict[str, str]
    """The level of each factor in the term, and the column of each spline."""


@dataclass(frozen=True)
class Design:
    """A formula and its factors' levels, which together fix the columns of the matrix."""

    formula: Formula
    levels: Mapping[str, Sequence[str]]
    """By factor, the reference first."""
    spellings: Mapping[str, str]
    """From a later spelling of a column to the formula's first."""
    knots: dict[str, list[float]] = field(default_factory=dict)
    """By spline, with the outer ones."""

    @property
    def facts(self) -> dict[str, Any]:
        levels = {factor: list(own) for factor, own in self.levels.items()}
        return as_facts(Spelling(levels, {**self.spellings}, self.knots))

    @classmethod
    def rebuilt(cls, text: str, facts: dict[str, Any]) -> "Design":
        saved = Results(facts=facts).fact(Spelling)
        formula = parse_formula(text, *saved.spellings.items())
        return cls(formula, saved.levels, saved.spellings, saved.knots)

    def variable(self, column: str) -> Variable:
        """The first that reads this column."""
        return next(v for v in self.formula.variables if column in v.columns)

    def partners(self, column: str) -> list[str]:
        """The columns that it interacts with."""
        terms = self.formula.reading(column)
        others = (v for term in terms for v in term.variables if column not in v.columns)
        return list(dict.fromkeys(name for variable in others for name in variable.columns))

    def factors(self, term: Term) -> list[str]:
        return [v.column for v in term.variables if v.column and v.column in self.levels]

    def covariates(self, term: Term) -> list[Variable]:
        return [v for v in term.variables if v.column not in self.levels]

    def sharing(self, variable: Variable) -> list[Variable]:
        """The other variables that read one of its columns, as `I(x^2)` does of `x`."""
        others = (v for v in self.formula.variables if v != variable)
        return [v for v in others if set(v.columns) & set(variable.columns)]

    def has_slope(self, variable: Variable) -> bool:
        """Whether it is a covariate that can change while all the others stay as they are."""
        return not (variable.column in self.levels or variable.spline or self.sharing(variable))

    @cached_property
    def contrasted(self) -> dict[Term, set[str]]:
        """The factors that each term compares with their reference; its others keep every level.

        R's rule: a factor is contrasted if the term without it lies within an earlier term.
        With no intercept, the first factor keeps every level.
        """
        terms = self.formula.terms
        contrasted: dict[Term, set[str]] = {term: set() for term in terms}
        for index, term in enumerate(terms):
            for factor in self.factors(term):
                rest = {v for v in term.variables if v.column != factor}
                if not rest or any(rest <= earlier.members for earlier in terms[:index]):
                    contrasted[term].add(factor)
        first = next((term for term in terms if self.factors(term)), None)
        if first and not self.formula.intercept:
            contrasted[first].discard(self.factors(first)[0])
        return contrasted

    def _coded_levels(self, term: Term) -> dict[str, Sequence[str]]:
        """Those of its factors, and then the numbers of its splines' columns."""
        contrasted = self.contrasted[term]
        parts = {v.name: [str(at + 1) for at in range(v.spline)] for v in term.variables}
        levels = {f: self.levels[f][int(f in contrasted) :] for f in self.factors(term)}
        return levels | {name: own for name, own in parts.items() if own}

    @cached_property
    def columns(self) -> dict[Term, range]:
        """Each term's columns. The intercept, if there is one, is column 0."""
        columns, start = {}, int(self.formula.intercept)
        for term in self.formula.terms:
            width = math.prod(map(len, self._coded_levels(term).values()))
            columns[term] = range(start, start + width)
            start += width
        return columns

    @cached_property
    def width(self) -> int:
        return max((span.stop for span in self.columns.values()), default=1)

    @cached_property
    def coefficients(self) -> list[Coefficient]:
        """Under treatment coding. A term's first factor varies fastest, as in R."""
        found = [Coefficient(INTERCEPT, None, {})] if self.formula.intercept else []
        for term in self.formula.terms:
            coded = self._coded_levels(term)
            for backwards in itertools.product(*reversed(coded.values())):
                levels = dict(zip(coded, reversed(backwards), strict=True))
                own = ((v.name, levels.get(v.column or v.name)) for v in term.variables)
                parts = (name if level is None else f"{name}[{level}]" for name, level in own)
                found.append(Coefficient(":".join(parts), term, levels))
        return found

    @property
    def names(self) -> list[str]:
        return [coefficient.name for coefficient in self.coefficients]

    def response(self, frame: pd.DataFrame) -> np.ndarray:
        """The values of a numeric response."""
        return evaluate(self.formula.response, frame)

    def matrix(self, frame: pd.DataFrame, coding: Coding = "treatment") -> np.ndarray:
        """One row for each row of `frame`: the data, a slice of it, or a grid to predict at.

        Factors are categoricals with the design's levels. Type 3 tests need `sum` coding.
        """
        matrix = np.empty((len(frame), self.width), order="F")
        matrix[:, 0] = 1
        for term, span in self.columns.items():
            if self.covariates(term):
                matrix[:, span.start : span.stop] = self.block(term, frame, coding)
            else:
                self.indicators(term, frame, coding, out=matrix[:, span.start : span.stop])
        return matrix

    def block(self, term: Term, frame: pd.DataFrame, coding: Coding = "treatment") -> np.ndarray:
        """One term's columns. `frame` needs only the columns that the term reads."""
        parts = [self.indicators(term, frame, coding)] if self.factors(term) else []
        parts += [self.expanded(v, evaluate(v, frame)) for v in self.covariates(term)]
        return reduce(crossed, parts)

    def expanded(self, variable: Variable, values: np.ndarray) -> np.ndarray:
        """A covariate's one column, or a spline's several."""
        knots = self.knots.get(variable.name)
        return natural_basis(values, knots) if knots else values[:, None]

    def indicators(
        self, term: Term, frame: pd.DataFrame, coding: Coding, out: np.ndarray | None = None
    ) -> np.ndarray:
        """The coding of a term's factors, looked up by each row's cell."""
        table: np.ndarray = np.ones((1, 1))
        cells = np.zeros(len(frame), dtype=np.intp)
        for factor in self.factors(term):
            codes = np.eye(len(self.levels[factor]))
            if factor in self.contrasted[term]:
                codes = codes[1:] if coding == "treatment" else codes[:-1] - codes[-1]
            cells += table.shape[1] * frame[factor].array.codes.astype(np.intp)
            table = np.kron(codes, table)
        return table.take(cells, axis=1, out=None if out is None else out.T, mode="clip").T

    def grid(self, factors: Sequence[str]) -> pd.DataFrame:
        """Every combination of these factors' levels, the last fastest."""
        sizes = [len(self.levels[factor]) for factor in factors]
        codes = np.indices(sizes).reshape(len(sizes), math.prod(sizes))
        columns = {
            factor: pd.Categorical.from_codes(code, self.levels[factor])
            for factor, code in zip(factors, codes, strict=True)
        }
        return pd.DataFrame(columns, index=range(math.prod(sizes)))


def build_design(text: str, frame: pd.DataFrame, place: Callable[[int], str] = str) -> Design:
    """Check a formula against complete rows. `place` says where each is in the user's file.

    Raises `UserError` for a factor with one level, a transform with no value, or too large a model.
    """
    spellings = _spellings(parse_formula(text), frame)
    formula = parse_formula(text, *spellings.items())
    factors = {n: t for n, t in frame.dtypes.items() if isinstance(t, pd.CategoricalDtype)}
    levels = {n: list(factors[n].categories) for n in formula.predictors if n in factors}
    for name, found in levels.items():
        if len(found) < 2:
            raise UserError(
                f'"{name}" has only the level {quoted(found)} in the rows analysed, so there is '
                "nothing to compare. Remove it from the formula, or keep more rows.",
                "formula",
            )
    design = Design(formula, levels, spellings)
    _check_size(design)
    for variable in (*(formula.times or [formula.response]), *formula.variables):
        if variable.columns[0] not in factors:
            _check_values(variable, frame, place)
        if variable.spline:
            design.knots[variable.name] = find_knots(variable, evaluate(variable, frame))
    for term in formula.terms:
        if len(design.covariates(term)) > 1:
            _check_magnitude(term.name, design.block(term, frame))
    return design


def _spellings(formula: Formula, frame: pd.DataFrame) -> dict[str, str]:
    """`t` and `T` may be two columns, or one column spelt two ways."""
    names = dict.fromkeys((*formula.response.columns, *formula.predictors))
    pairs = itertools.combinations([(name, fold(name)) for name in names], 2)
    spellings: dict[str, str] = {}
    for (first, one), (later, other) in pairs:
        if one == other and frame[first].equals(frame[later]):
            spellings.setdefault(later, first)
    return spellings


def _check_size(design: Design) -> None:
    if design.width > MAX_COEFFICIENTS:
        most = max(design.levels, key=lambda name: len(design.levels[name]), default="")
        largest = f'"{most}" has {len(design.levels[most]):,} levels. ' if most else ""
        raise UserError(
            f"The model has {design.width:,} coefficients, and the limit is {MAX_COEFFICIENTS:,}. "
            f"{largest}Merge levels, or remove terms.",
            "formula",
        )
    names = Counter(design.names), Counter(term.name for term in design.formula.terms)
    if repeated := [name for counts in names for name, times in counts.items() if times > 1]:
        raise UserError(f'Two terms are both called "{repeated[0]}". Rename a column.', "formula")


def _check_values(variable: Variable, frame: pd.DataFrame, place: Callable[[int], str]) -> None:
    values = evaluate(variable, frame)
    bad = np.flatnonzero(~np.isfinite(values))
    if len(bad):
        cells = (f'"{name}" is {frame[name].iloc[bad[0]]:g}' for name in variable.columns)
        lines = frame.index[bad].nunique()
        others = f" (the first of {lines:,} such lines)" if lines > 1 else ""
        rule = _DOMAINS.get(variable.inner.node.text.rstrip("012"), "")
        raise UserError(
            f"{variable.name} has no finite value in {place(bad[0])}{others}, "
            f"where {' and '.join(cells)}. {rule}Correct the value, leave such rows out with "
            "`where`, or change the transform.",
            "formula",
        )
    _check_magnitude(variable.name, values)


def _check_magnitude(name: str, values: np.ndarray) -> None:
    largest = np.abs(values).max(initial=0)
    if largest and not 1 / _LARGEST < largest < _LARGEST:
        raise UserError(
            f"The values of {name} reach {largest:.3g} in size, and must reach between "
            f"{1 / _LARGEST:g} and {_LARGEST:g}. Change its unit.",
            "formula",
        )
