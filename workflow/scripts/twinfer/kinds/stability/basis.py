"""Orthonormal bases for sets of a design matrix's columns, and the way back to coefficients."""

from dataclasses import dataclass

import numpy as np

from twinfer.formula.aliasing import column_span, triangular_factor


@dataclass(frozen=True)
class Basis:
    kept: np.ndarray
    """The positions of the columns that are not aliased."""
    coordinates: np.ndarray
    """The basis, in the space of `Centred.factor`."""
    weights: np.ndarray
    """`Centred.matrix @ weights` is the basis itself."""


@dataclass(frozen=True)
class Centred:
    """A design matrix whose columns are centred, if it has an intercept to absorb their means."""

    matrix: np.ndarray
    means: np.ndarray
    sizes: np.ndarray
    factor: np.ndarray
    """A short matrix whose columns have the same lengths and angles."""

    @classmethod
    def of(cls, matrix: np.ndarray, *, intercept: bool) -> "Centred":
        """The matrix is overwritten. An intercept is its first column."""
        sizes = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
        means = np.append(0, matrix[:, 1:].mean(axis=0)) * intercept
        matrix -= means
        return cls(matrix, means, sizes, triangular_factor(matrix))

    def basis(self, columns: np.ndarray) -> Basis:
        """Orthonormalise these columns from left to right."""
        span = column_span(self.factor[:, columns], self.sizes[columns])
        kept = columns[span.kept]
        weights = np.zeros((len(self.means), len(kept)))
        weights[kept] = np.linalg.inv(np.triu(span.basis.T @ self.factor[:, kept]))
        return Basis(kept, span.basis, weights)

    def uncentred(self, weights: np.ndarray) -> np.ndarray:
        """Turn coefficients of the centred columns into those of the columns as they were."""
        coefficients = weights.copy()
        coefficients[0] -= self.means @ weights
        return coefficients
