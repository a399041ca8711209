"""Rows of the design that average over factors with equal weights, as emmeans does."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import permutations
from math import prod

import numpy as np
import pandas as pd

from twinfer.formula.design import Design, crossed, evaluate
from twinfer.formula.terms import Term, Variable


class Grid:
    """A nested factor is averaged within its parents, over the levels that occur there."""

    def __init__(self, design: Design, frame: pd.DataFrame, *, aliased: bool) -> None:
        self.design, self.frame = design, frame
        numeric = [name for name in design.formula.predictors if name not in design.levels]
        self.at = {name: float(frame[name].to_numpy().mean()) for name in numeric}
        self.parents: dict[str, list[str]] = {factor: [] for factor in design.levels}
        terms = {
            f: {t for t in design.formula.terms if f in design.factors(t)} for f in design.levels
        }
        for child, parent in permutations(design.levels, 2):
            # Nesting that the formula does not state always leaves aliased columns.
            if terms[child] < terms[parent] or (aliased and self._fixes(child, parent)):
                self.parents[child].append(parent)
        self._weighted_cells = cache(self._weigh)
        self._codings = {term: self._coding(term) for term in design.formula.terms}

    def _fixes(self, child: str, parent: str) -> bool:
        size = len(self.design.levels[child])
        finer = size > len(self.design.levels[parent])
        return finer and bool(np.count_nonzero(self.counts([child, parent])) == size)

    def _positions(self, factors: Sequence[str], frame: pd.DataFrame) -> np.ndarray:
        """Where each row falls in `design.grid(factors)`."""
        positions = np.zeros(len(frame), dtype=int)
        for factor in factors:
            positions *= len(self.design.levels[factor])
            positions += frame[factor].array.codes
        return positions

    def counts(self, factors: Sequence[str]) -> np.ndarray:
        """The rows observed in each cell, with an axis for each factor."""
        shape = [len(self.design.levels[factor]) for factor in factors]
        positions = self._positions(factors, self.frame)
        return np.bincount(positions, minlength=prod(shape)).reshape(shape)

    def with_parents(self, factors: Iterable[str]) -> tuple[str, ...]:
        found = set(factors)
        while more := {parent for factor in found for parent in self.parents[factor]} - found:
            found |= more
        return tuple(factor for factor in self.design.levels if factor in found)

    def _weigh(self, factors: Sequence[str]) -> tuple[pd.DataFrame, np.ndarray]:
        cells = self.design.grid(factors)
        weights = np.ones(len(cells))
        for factor in factors:
            if self.parents[factor]:
                family = [*self.parents[factor], factor]
                occurs = self.counts(family) > 0
                shares = occurs / occurs.sum(axis=-1, keepdims=True).clip(1)
                weights *= shares.ravel()[self._positions(family, cells)]
        return cells[weights > 0].reset_index(drop=True), weights[weights > 0]

    def cells(self, factors: Iterable[str]) -> pd.DataFrame:
        """Combinations of these factors and their parents, less those that nesting rules out."""
        return self._weighted_cells(self.with_parents(factors))[0]

    def sizes(self, cells: pd.DataFrame, frame: pd.DataFrame) -> np.ndarray:
        """The number of these rows in each of these cells."""
        wanted, found = (self._positions(list(cells), own) for own in (cells, frame))
        return np.bincount(found, minlength=wanted.max() + 1)[wanted]

    def _coding(self, term: Term) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """The cells that a term tells apart, their weights, and its indicators in each."""
        own, weights = self._weighted_cells(self.with_parents(self.design.factors(term)))
        return own, weights, self.design.indicators(term, own, "treatment")

    def _averaged(self, term: Term, cells: pd.DataFrame) -> np.ndarray:
        own, weights, indicators = self._codings[term]
        fixed = [factor for factor in own if factor in cells]
        if not fixed:
            return weights[None] @ indicators / weights.sum()
        wanted, back = np.unique(self._positions(fixed, cells), return_inverse=True)
        shares = (wanted[:, None] == self._positions(fixed, own)) * weights
        return (shares @ indicators / shares.sum(axis=1, keepdims=True))[back]

    def _value(self, variable: Variable, at: pd.DataFrame) -> np.ndarray:
        """A transform with no value there, as 1/x has none at a mean of 0, takes its own mean."""
        values = evaluate(variable, at)
        exists = np.isfinite(values)
        if not exists.all():
            return np.where(exists, values, evaluate(variable, self.frame).mean())
        return values

    def rows(
        self,
        cells: pd.DataFrame,
        along: dict[str, np.ndarray] | None = None,
        slope: Variable | None = None,
    ) -> np.ndarray:
        """A row for each cell, with covariates at their means.

        `along` gives values of one covariate to take in turn within each cell. With `slope`, the
        rows give the change per unit of that variable.
        """
        steps = max(map(len, along.values())) if along else 1
        at = pd.DataFrame({**self.at, **(along or {})}, index=range(steps))
        rows = np.full((len(cells), steps, self.design.width), float(slope is None))
        for term, span in self.design.columns.items():
            if slope is None or slope in term.members:
                held = (v for v in self.design.covariates(term) if v != slope)
                values = (self.design.expanded(v, self._value(v, at)) for v in held)
                rows[:, :, span] = reduce(crossed, values, self._averaged(term, cells)[:, None])
        return rows.reshape(-1, self.design.width)
