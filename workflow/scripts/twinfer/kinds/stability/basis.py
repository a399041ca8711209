"""A basis in which leaving a term out is leaving its columns out."""

import numpy as np

from twinfer.errors import UserError
from twinfer.formula.aliasing import column_span, triangular_factor
from twinfer.formula.design import Design

# The least share of a term's variation that the terms before it must leave unexplained.
_OWN_SHARE = 1e-8


def term_bases(
    design: Design, centred: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weights that turn the centred columns into the basis, and each basis column's term.

    `sizes` are the columns' norms before centring, which set their rounding error.
    """
    factor = triangular_factor(centred)

    def orthonormal(columns: np.ndarray, first: int = 0) -> np.ndarray:
        """The weights of what the columns from `first` on add to those before them."""
        span = column_span(factor[:, columns], sizes[columns])
        kept = columns[span.kept]
        weights = np.zeros((design.width, len(kept)))
        weights[kept] = np.linalg.inv(np.triu(span.basis.T @ factor[:, kept]))
        return weights[:, kept >= first]

    constant = np.arange(int(design.formula.intercept))
    weights, owner = orthonormal(constant), [-1] * len(constant)
    for number, (term, own) in enumerate(design.columns.items()):
        margins = [list(span) for lower, span in design.columns.items() if term.contains(lower)]
        added = orthonormal(np.concatenate([constant, *margins, own]), own.start)
        weights = np.hstack([weights, added])
        owner += [number] * added.shape[1]
        pivots = triangular_factor(factor @ weights).diagonal()
        if not added.size or np.square(pivots).min() < _OWN_SHARE:
            raise UserError(
                f'"{term.name}" is constant, or the terms before it determine it wholly or in '
                "part, so selection could not tell them apart. Remove it from the formula. For "
                "a power, centre the column, as in I((year - 2000)^2).",
                "formula",
            )
    return weights, np.array(owner)
