"""Chained equations with predictive mean matching: for each gap, the row that lends its value.

Each set has its own Bayesian bootstrap of the rows, which weights both the regressions and the
donors. Drawing coefficients alone would leave the donors' own sampling error out, and would lend
one cell's values to another where all the predictors are factors. statsmodels' MICE does that, runs
its formulas as code, and is many times slower.

References
----------
van Buuren (2007), Stat. Methods Med. Res. 16, 219-242; Siddique and Belin (2008), Stat. Med. 27,
83-102; Tilling and others (2016), J. Clin. Epidemiol. 80, 107-115.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from twinfer.formula.design import Design, crossed, evaluate
from twinfer.formula.evaluate import evaluate_numbers
from twinfer.formula.syntax import Node
from twinfer.formula.terms import Variable
from twinfer.stats.codes import codes_of, nested

DONORS = 5
ROUNDS = 10
_MOST_VISITS = 15
# A cluster's gaps are filled in so many turns, so that later ones can follow the earlier.
_TURNS = 4
# With fewer, a visit or a level borrows from the others.
_ROWS_PER_PREDICTOR = 2
_RIDGE = 1e-6
# In SDs. Predictions this close are ties.
_TIE = 1e-9


@dataclass(frozen=True)
class Layout:
    """How the rows hang together."""

    groupings: list[np.ndarray]
    """Codes of each row's cluster, person and so on, the coarsest first."""
    visit: str | None
    """A column that tells the finest group's rows apart, and that has few values."""

    @classmethod
    def of(cls, frame: pd.DataFrame, groupings: list[np.ndarray], names: Sequence[str]) -> "Layout":
        """`names` are the columns that might be the visit."""
        distinct = {(own := pd.factorize(codes)[0]).tobytes(): own for codes in groupings}
        repeated = sorted((g for g in distinct.values() if g.max() + 1 < len(g)), key=np.max)
        for name in names if repeated else ():
            codes, values = pd.factorize(frame[name])
            cells = pd.Index(repeated[-1] * len(values) + codes)
            if codes.min() >= 0 and len(values) <= _MOST_VISITS and cells.is_unique:
                return cls(repeated, name)
        return cls(repeated, None)


def bare(name: str) -> Variable:
    return Variable(Node("column", name))


class Chains:
    """The predictors are products of variables, each a block of columns of one matrix."""

    def __init__(
        self,
        frame: pd.DataFrame,
        design: Design,
        products: Sequence[tuple[Variable, ...]],
        layout: Layout,
        outcome: np.ndarray | None = None,
    ) -> None:
        """`products` are all that the analysis relates to the outcome, itself not among them.

        `outcome` gives columns to stand for a response that is not a number, as Surv() is not.
        """
        self._terms = products
        self.n, self.layout, response = len(frame), layout, design.formula.response
        names = dict.fromkeys(c for own in [(response,), *products] for v in own for c in v.columns)
        self.gaps = {c: np.flatnonzero(frame[c].isna()) for c in names if frame[c].hasnans}
        self.seen = {c: np.flatnonzero(frame[c].notna()) for c in self.gaps}
        self.frame = frame = frame[list(names)].ffill().bfill()
        self.values = {c: frame[c].to_numpy() for c in names if frame[c].dtype == float}
        self.visits = pd.factorize(frame[layout.visit], sort=True)[0] if layout.visit else None
        variables = dict.fromkeys([response, *(v for own in products for v in own)])
        self.targets = {name: _stand_in(name, list(variables)) for name in self.gaps}
        variables |= dict.fromkeys(self.targets.values())
        given = {} if outcome is None else {response: outcome}
        self.blocks = {
            v: _standardised(given[v] if v in given else self._block(v, design))
            for v in variables
            if len(v.columns) == 1 or not self.gaps.keys() & set(v.columns)
        }
        # Where x and z interact, how x goes with the outcome depends on z.
        swapped = [
            (response, *(other for other in own if other != v))
            for own in products
            for v in own
            if len(own) > 1 and self.gaps.keys() & set(v.columns)
        ]
        loose = [bare(c) for v in variables if v not in self.blocks for c in v.columns]
        self.blocks |= {v: _standardised(self._block(v, design)) for v in loose}
        every = [*((v,) for v in [*variables, *loose]), *products, *swapped]
        self.products = list({frozenset(own): own for own in every}.values())
        sources = {name: np.arange(self.n) for name in self.gaps}
        parts = [self._product(own, sources, slice(None)) for own in self.products]
        ends = np.cumsum([1, *(part.shape[1] for part in parts)])
        self.matrix = np.hstack([np.ones((self.n, 1)), *parts])
        self.reading: dict[str, list[tuple[tuple[Variable, ...], slice]]] = {c: [] for c in names}
        for own, start, stop in zip(self.products, ends, ends[1:], strict=False):
            for name in {c for v in own for c in v.columns}:
                self.reading[name].append((own, slice(start, stop)))
        self.steps = {name: _Step(self, name) for name in self.gaps}

    def _block(self, variable: Variable, design: Design) -> np.ndarray:
        if variable.column and variable.column not in self.values:
            column = self.frame[variable.columns[0]].array
            return np.eye(len(column.categories))[column.codes, 1:]
        return design.expanded(variable, evaluate(variable, self.frame))

    def partners(self, name: str) -> list[str]:
        """The complete factors that a predictor interacts with."""
        columns = (
            v.column for own in self._terms if any(name in v.columns for v in own) for v in own
        )
        return [c for c in dict.fromkeys(columns) if c and c not in (*self.values, *self.gaps)]

    def _current(
        self, variable: Variable, sources: dict[str, np.ndarray], rows: np.ndarray | slice
    ) -> np.ndarray:
        def at(name: str) -> np.ndarray | slice:
            return sources[name][rows] if name in sources else rows

        if variable in self.blocks:
            return self.blocks[variable][at(variable.columns[0])]
        values = evaluate_numbers(variable.inner.node, lambda name: self.values[name][at(name)])
        return np.nan_to_num(values, posinf=0, neginf=0)[:, None]

    def _product(
        self, own: tuple[Variable, ...], sources: dict[str, np.ndarray], rows: np.ndarray | slice
    ) -> np.ndarray:
        return reduce(crossed, (self._current(variable, sources, rows) for variable in own))

    def draw(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """One set. Columns with fewer gaps go first."""
        weights = rng.standard_exponential(self.n)
        sources = {name: np.arange(self.n) for name in self.gaps}
        names = sorted(self.gaps, key=lambda name: len(self.gaps[name]))

        def refresh(name: str) -> None:
            for own, span in self.reading[name]:
                self.matrix[self.gaps[name], span] = self._product(own, sources, self.gaps[name])

        for name in names:
            sources[name][self.gaps[name]] = rng.choice(self.seen[name], len(self.gaps[name]))
        for name in names:
            refresh(name)
        for name in names * (ROUNDS if names[1:] or self.layout.groupings else 1):
            self.steps[name].fill(sources[name], weights, rng)
            refresh(name)
        return {name: sources[name][gaps].astype(np.int32) for name, gaps in self.gaps.items()}


def _stand_in(name: str, variables: list[Variable]) -> Variable:
    """A column is predicted on the scale on which the model has it, such as its logarithm."""
    own = [v for v in variables if v.columns == (name,) and v.transform and not v.spline]
    return own[0] if own and bare(name) not in variables else bare(name)


def _standardised(block: np.ndarray) -> np.ndarray:
    spread = block.std(axis=0)
    return (block - block.mean(axis=0)) / np.where(spread > 0, spread, 1)


class _Step:
    """How one column's gaps are filled."""

    def __init__(self, chains: Chains, name: str) -> None:
        self.chains, self.gaps, self.seen = chains, chains.gaps[name], chains.seen[name]
        self.used = np.ones(chains.matrix.shape[1], bool)
        for _, span in chains.reading[name]:
            self.used[span] = False
        self.target = chains.blocks[chains.targets[name]]
        self.codes = None if self.target.shape[1] == 1 else chains.frame[name].array.codes
        groupings, values = chains.layout.groupings, pd.factorize(chains.frame[name])[0]
        repeated = (g for g in groupings if (np.bincount(g[self.seen]) > 1).sum() > 2)
        self.trait = next((g for g in repeated if nested(g[self.seen], values[self.seen])), None)
        """The groups within which the column never varies, as sex does not within a person."""
        self.visits = chains.visits
        if self.visits is not None:
            sizes = np.bincount(self.visits[self.seen], minlength=self.visits.max() + 1)
            own = chains.matrix[self.visits == 0][:, self.used]
            width = np.linalg.matrix_rank(own) + len(sizes)
            self.visits = self.visits if sizes.min() >= _ROWS_PER_PREDICTOR * width else None
        self.turns = [(self.seen, self.gaps)]
        if self.visits is not None:
            self.turns = self._within(self.visits)
        elif groupings:
            turn = pd.Series(self.gaps).groupby(groupings[-1][self.gaps]).cumcount() % _TURNS
            self.turns = [(self.seen, self.gaps[turn == own]) for own in turn.unique()]
        elif partners := chains.partners(name):
            # Where a factor changes a predictor's effect, it changes all that predicts it.
            cells = codes_of(chains.frame, partners)
            sizes = np.bincount(cells[self.seen], minlength=cells.max() + 1)
            if sizes.min() >= _ROWS_PER_PREDICTOR * self.used.sum():
                self.turns = self._within(cells)

    def _within(self, cells: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """The donors and the gaps of each cell."""
        each = (cells == cell for cell in np.unique(cells[self.gaps]))
        return [(self.seen[own[self.seen]], self.gaps[own[self.gaps]]) for own in each]

    def fill(self, source: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> None:
        """Give `source`, in each gap, the row that lends its value."""
        if self.trait is not None:
            self._fill_groups(self.trait, source, weights, rng)
            return
        matrix = self.chains.matrix
        used: np.ndarray | slice = self.used
        if self.chains.layout.groupings:
            matrix, used = matrix[:, used], slice(None)
            slopes = _slopes(matrix[self.seen], self.target[self.seen], weights[self.seen], used)
            fitted = matrix @ slopes
        for donors, gaps in self.turns:
            wider = matrix
            if self.chains.layout.groupings:
                wider = np.hstack([matrix, *self._companions(self.target[source] - fitted)])
            own = wider.take(donors, axis=0), wider[gaps], used
            source[gaps] = donors[self._match(*own, donors, weights[donors], rng)]

    def _companions(self, residuals: np.ndarray) -> list[np.ndarray]:
        """How far the group's other rows lie from their predictions: in all, and at each visit."""
        found = []
        for groups in self.chains.layout.groupings:
            sums = np.column_stack([np.bincount(groups, own) for own in residuals.T])
            found.append((sums[groups] - residuals) / np.bincount(groups)[groups, None])
        if self.visits is not None:
            wide = np.zeros((groups.max() + 1, self.visits.max() + 1, residuals.shape[1]))
            wide[groups, self.visits] = residuals
            wide = wide[groups]
            wide[np.arange(len(groups)), self.visits] = 0
            found.append(wide.reshape(len(groups), -1))
        return found

    def _fill_groups(
        self, groups: np.ndarray, source: np.ndarray, weights: np.ndarray, rng: np.random.Generator
    ) -> None:
        """A group keeps its own value, if any row has it. Otherwise it borrows one for them all."""
        lender = np.full(groups.max() + 1, -1)
        lender[groups[self.seen]] = self.seen
        if not (known := lender >= 0).all():
            sums = [np.bincount(groups, own) for own in self.chains.matrix.T]
            means, rows = np.column_stack(sums) / np.bincount(groups)[:, None], lender[known]
            own = means[known], means[~known], self.used
            lender[~known] = rows[self._match(*own, rows, weights[rows], rng)]
        source[self.gaps] = lender[groups[self.gaps]]

    def _match(
        self,
        known: np.ndarray,
        wanted: np.ndarray,
        used: np.ndarray | slice,
        rows: np.ndarray,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Positions among the `known`. A factor is settled level by level: this one, or a later."""
        if self.codes is None:
            slopes = _slopes(known, self.target[rows, 0], weights, used)
            return _nearest(known @ slopes, wanted @ slopes, weights, rng)
        codes, chosen, left = self.codes[rows], np.zeros(len(wanted), int), np.arange(len(wanted))
        for level in np.unique(codes):
            pool = np.flatnonzero(codes >= level)
            slopes = _slopes(known[pool], 1.0 * (codes[pool] == level), weights[pool], used)
            near = _nearest(known[pool] @ slopes, wanted[left] @ slopes, weights[pool], rng)
            chosen[left] = pool[near]
            left = left[codes[chosen[left]] != level]
        return chosen


def _slopes(
    matrix: np.ndarray, target: np.ndarray, weights: np.ndarray, used: np.ndarray | slice
) -> np.ndarray:
    """Weighted least squares on the columns `used`, with a slight ridge for aliased ones."""
    weighted = matrix.T * weights
    squares = (weighted @ matrix)[used][:, used]
    squares.flat[:: len(squares) + 1] += _RIDGE * squares.diagonal() + 1e-12
    slopes = np.zeros((matrix.shape[1], *target.shape[1:]))
    slopes[used] = np.linalg.solve(squares, (weighted @ target)[used])
    return slopes


def _nearest(
    known: np.ndarray, wanted: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """One of the donors nearest in prediction, by weight; and then any that ties with it."""
    order, size = known.argsort(), min(DONORS, len(known))
    rising, totals = known[order], np.zeros(len(known) + 1)
    weights[order].cumsum(out=totals[1:])

    def among(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        drawn = totals[start] + rng.random(len(start)) * (totals[stop] - totals[start])
        return np.minimum(totals.searchsorted(drawn, "right"), stop) - 1

    first = (rising[:-size] + rising[size:]).searchsorted(2 * wanted)
    chosen = among(first, first + size)
    if (rising[1:] - rising[:-1]).min(initial=1) < _TIE:
        near = rising[chosen]
        chosen = among(rising.searchsorted(near - _TIE), rising.searchsorted(near + _TIE))
    return order[chosen]
