"""Which columns of a design matrix are combinations of earlier ones."""

from dataclasses import dataclass

import numpy as np

# The share of a column's spread that it must add. R's 1e-7 would drop a term of NIST's Filip.
_TOLERANCE = 1e-9
# The rounding error of values that were computed, or written with 15 digits.
_ROUNDING = 2e-14
_BLOCK_CELLS = 2**16


@dataclass(frozen=True)
class Span:
    """Columns taken in order, each kept only if it adds something to those before it."""

    kept: np.ndarray
    """A mask over the columns. R gives the others the coefficient NA."""
    basis: np.ndarray
    """An orthonormal column for each one kept, in the same order."""


def triangular_factor(matrix: np.ndarray) -> np.ndarray:
    """The R of a QR decomposition, taken in blocks of rows that fit in the processor's cache."""
    step = max(_BLOCK_CELLS // matrix.shape[1], 8 * matrix.shape[1])
    if len(matrix) <= step:
        return np.asarray(np.linalg.qr(matrix, mode="r"))
    blocks = [np.linalg.qr(matrix[at : at + step], mode="r") for at in range(0, len(matrix), step)]
    return triangular_factor(np.vstack(blocks))


def column_span(matrix: np.ndarray, sizes: np.ndarray) -> Span:
    """Orthogonalise a short matrix, such as a triangular factor, from left to right.

    `sizes` are the columns' norms before any centring, which set their rounding error.
    """
    height, width = matrix.shape
    most = min(height, width)
    basis, inverse, kept_sizes = np.zeros((most, height)), np.zeros((most, most)), np.zeros(most)
    kept, rank = np.zeros(width, dtype=bool), 0
    for index, column in enumerate(matrix.T):
        earlier = basis[:rank]
        along = earlier @ column
        rest = column - along @ earlier
        # Gram-Schmidt is as accurate as Householder's method when it is done twice.
        rest -= (earlier @ rest) @ earlier
        weights = inverse[:rank, :rank] @ along
        noise = _ROUNDING * (sizes[index] + np.abs(weights) @ kept_sizes[:rank])
        length = np.linalg.norm(rest)
        if rank < most and length > max(noise, _TOLERANCE * np.linalg.norm(column)):
            basis[rank], kept_sizes[rank], kept[index] = rest / length, sizes[index], True
            inverse[: rank + 1, rank] = np.append(-weights, 1) / length
            rank += 1
    return Span(kept, basis[:rank].T)


def independent_columns(matrix: np.ndarray, *, intercept: bool) -> np.ndarray:
    """A mask of the columns that are not aliased. An intercept is the first column."""
    sizes = np.linalg.norm(matrix, axis=0)
    if intercept:
        matrix = matrix - np.append(0, matrix[:, 1:].mean(axis=0))
    return column_span(triangular_factor(matrix), sizes).kept
