"""The full model, as the columns that every resample weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formula.binary_outcome import evident_event, named_event, outcome_column
from twinfer.formula.design import Design, build_design
from twinfer.kinds.stability.basis import term_bases
from twinfer.kinds.stability.cross_products import CrossProducts
from twinfer.kinds.stability.settings import Settings
from twinfer.regression.refusals import numeric_outcome

MOST_COEFFICIENTS = 200


@dataclass(frozen=True)
class Model:
    """Each term's columns are orthonormal, and orthogonal to the intercept and the term's margins.

    A term is only ever held with its margins, so this changes no model that selection can reach.
    """

    design: Design
    columns: np.ndarray
    """(basis columns + 1, rows). The last is the response, scaled, or ±1 for event and none."""
    owner: np.ndarray
    """The number of the term that each basis column belongs to; −1 for the intercept."""
    functionals: np.ndarray
    """From coefficients of the basis to printed ones, with a row of NaN for an aliased one."""
    origin: np.ndarray
    """The printed coefficients when those of the basis are zero."""
    event: str | None

    @cached_property
    def products(self) -> CrossProducts:
        return CrossProducts(self.columns)

    @cached_property
    def signed(self) -> np.ndarray:
        """For a binary outcome: the basis, negated in the rows without the event."""
        return self.columns[:-1] * self.columns[-1]

    @cached_property
    def gram(self) -> np.ndarray:
        """The cross-products of the basis, in the data themselves."""
        return self.columns[:-1] @ self.columns[:-1].T

    @cached_property
    def leverages(self) -> np.ndarray:
        basis = self.columns[:-1]
        return np.einsum("ij,ij->j", np.linalg.inv(self.gram) @ basis, basis)

    @cached_property
    def term_names(self) -> np.ndarray:
        return np.array([term.name for term in self.design.formula.terms], dtype=object)

    @property
    def each_term(self) -> np.ndarray:
        """A mask over the terms for each one alone."""
        return np.eye(len(self.term_names), dtype=bool)

    @cached_property
    def contains(self) -> np.ndarray:
        """Whether the term of a row is an interaction of the term of a column."""
        terms = self.design.formula.terms
        return np.array([[higher.contains(lower) for lower in terms] for higher in terms])

    @cached_property
    def lopsided(self) -> bool:
        """Whether a few responses so dwarf the rest that subtracting them would leave noise."""
        return _is_dwarfed(self.columns[-1], 1e-5)

    def growth(self, inverses: np.ndarray) -> np.ndarray:
        """For each problem's matrix M, a bound on x'Mx over the leverage of any row x."""
        # No eigenvalue exceeds the root of the sum of their squares.
        relative = np.tensordot(self.gram, inverses, 1)
        return np.sqrt(np.einsum("ijk,jik->k", relative, relative))

    def needed(self, held: np.ndarray) -> np.ndarray:
        """The margins of the terms held. Both are masks, (terms, problems)."""
        needed = np.zeros_like(held)
        for higher in np.flatnonzero(self.contains.any(axis=1)):
            needed[self.contains[higher]] |= held[higher]
        return needed

    def column_mask(self, held: np.ndarray) -> np.ndarray:
        """From terms to their columns and the intercept, for each problem."""
        return held[self.owner] | (self.owner < 0)[:, None]

    def columns_of(self, terms: np.ndarray) -> np.ndarray:
        """The positions of the columns of the terms in a mask."""
        return np.flatnonzero(terms[self.owner] & (self.owner >= 0))


def build_model(data: Data, settings: Settings) -> Model:
    design = build_design(settings.formula, data.frame, data.place)
    frame, formula = data.frame, design.formula
    _check_size(design, len(frame))
    matrix = design.matrix(frame)
    _refuse_dwarfing_values(design, matrix, data)
    sizes = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    means = np.append(0, matrix[:, 1:].mean(axis=0)) * formula.intercept
    matrix -= means
    weights, owner = term_bases(design, matrix, sizes)
    columns = np.empty((len(owner) + 1, len(frame)))
    np.matmul(weights.T, matrix.T, out=columns[:-1])
    functionals, origin, event = weights.copy(), np.zeros(design.width), None
    functionals[0] -= means @ weights
    functionals[~weights.any(axis=1)] = np.nan
    if settings.family == "binomial":
        outcome = frame[outcome_column(formula)]
        event = _event(outcome, settings)
        columns[-1] = np.where(outcome == event, 1.0, -1.0)
    else:
        response = numeric_outcome(data, design)
        origin[0] = np.median(response) * formula.intercept
        scale = np.linalg.norm(response - origin[0]) or 1.0
        columns[-1] = (response - origin[0]) / scale
        functionals *= scale
    return Model(design, columns, owner, functionals, origin, event)


def _is_dwarfed(values: np.ndarray, share: float) -> bool:
    """Whether, but for the few largest, values vary by under this share of their sum of squares."""
    some = values[:: 1 + len(values) // 1000]
    centre, few = np.median(some), min(10, len(values) // 4)
    least = share * np.linalg.norm(values - centre) ** 2
    # Some of the rows are nearly always enough to rule it out.
    bulks = (np.sort(np.square(rows - centre))[: len(rows) - few].sum() for rows in (some, values))
    return next(bulks) < least and 0 < next(bulks) < least


def _refuse_dwarfing_values(design: Design, matrix: np.ndarray, data: Data) -> None:
    """In the resamples that lack them, such a column would be constant to rounding error."""
    for name, column in zip(design.names, matrix.T, strict=True):
        if _is_dwarfed(column, 1e-11):
            place = data.place(int(np.abs(column - np.median(column)).argmax()))
            raise UserError(
                f'The value of "{name}" in {place}, is so far from the rest '
                "that their differences are lost beside it. If it is a code or a mistake, list it "
                "under `missing` or correct it; otherwise use the column's logarithm.",
                "formula",
            )


def _event(outcome: pd.Series, settings: Settings) -> str:
    if settings.event is not None:
        return named_event(outcome, settings.event)
    return evident_event(outcome) or outcome.cat.categories[1]


def _check_size(design: Design, rows: int) -> None:
    if design.width > MOST_COEFFICIENTS:
        raise UserError(
            f"The model has {design.width:,} coefficients, and stability takes at most "
            f"{MOST_COEFFICIENTS}. Merge levels, or remove terms.",
            "formula",
        )
    if rows < design.width + 3:
        raise UserError(
            f"The model needs at least {design.width + 3} rows, three more than it has "
            f"coefficients, and there are {rows}. Remove terms, or add data.",
            "formula",
        )
