"""A table reduced to the triangular factor of [X y], which is all that least squares needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from twinfer.formula.aliasing import triangular_factor
from twinfer.formula.design import Coding, Design
from twinfer.stats.patterns import row_patterns

_CHUNK_CELLS = 2**20
_ROWS_FOR_CENTRE = 1000


class Observations:
    """The response, and the distinct rows of the design that it was observed at.

    With factors alone those rows are the cells, so a million rows cost one pass. With an
    intercept the response is centred, which keeps its digits when it lies far from zero.
    """

    def __init__(self, design: Design, frame: pd.DataFrame) -> None:
        self.design, self.n = design, len(frame)
        response = design.response(frame)
        self.centre = float(response.mean()) if design.formula.intercept else 0.0
        self.response = response - self.centre
        self.index = np.arange(self.n)
        self.distinct = frame
        if design.levels and len(design.levels) == len(design.formula.variables):
            self.index, first = row_patterns(frame[list(design.levels)])
            self.distinct = frame.iloc[first]
        self.counts = np.bincount(self.index)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Sums of one value per observation, by distinct row."""
        return np.bincount(self.index, values)


@dataclass(frozen=True)
class Compressed:
    observations: Observations
    coding: Coding = "treatment"

    @cached_property
    def centres(self) -> np.ndarray:
        """What is taken from each column. The intercept absorbs it, so it need not be exact."""
        design, rows = self.observations.design, self.observations.distinct
        if not design.formula.intercept:
            return np.zeros(design.width)
        some = rows.iloc[:: max(1, len(rows) // _ROWS_FOR_CENTRE)]
        return np.append(0, design.matrix(some, self.coding)[:, 1:].mean(axis=0))

    def chunks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The centred matrix of the distinct rows, in pieces of bounded size."""
        design, rows = self.observations.design, self.observations.distinct
        step = max(_CHUNK_CELLS // design.width, 8 * design.width)
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            matrix = design.matrix(rows.iloc[part], self.coding)
            matrix -= self.centres
            yield part, matrix

    @cached_property
    def factor(self) -> np.ndarray:
        """Has the same sums of squares and products as the centred [X y]."""
        seen = self.observations
        means = seen.totals(seen.response) / seen.counts
        factor = np.zeros((1, seen.design.width + 1))
        factor[0, -1] = np.linalg.norm(seen.response - means[seen.index])
        for part, matrix in self.chunks():
            weighted = np.column_stack([matrix, means[part]])
            weighted *= np.sqrt(seen.counts[part, None])
            factor = triangular_factor(np.vstack([triangular_factor(weighted), factor]))
        return factor

    @cached_property
    def sizes(self) -> np.ndarray:
        """About the norms that the columns of [X y] had before centring."""
        centres = np.append(self.centres, self.observations.centre)
        return np.hypot(np.linalg.norm(self.factor, axis=0), np.sqrt(self.observations.n) * centres)
