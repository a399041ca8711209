"""The covariance that normal random effects give, whether they are nested or crossed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import spsolve

from twinfer.errors import UserError
from twinfer.regression.families.mixed.covariance import (
    MOST_SUMS,
    Covariance,
    Roots,
    cholesky,
    log_determinant,
    triangles,
)
from twinfer.regression.families.mixed.grouping import Grouping
from twinfer.stats.codes import distinct, nested

MOST_CROSSED = 2000


class _Blocks:
    """Independent blocks of equally many rows, of which those with equal `keys` are alike."""

    def __init__(self, keys: np.ndarray) -> None:
        firsts, self.pattern = distinct(*keys.reshape(len(keys), -1).T)
        self.counts, self.distinct = np.bincount(self.pattern), keys[firsts]
        self.size = keys.shape[1]

    def hold(self, rows: Any) -> None:
        """Sum each pattern's products beforehand, if they fit in memory."""
        self.width, self.sums = rows.shape[1], None
        thin = sparse.issparse(rows) and rows.nnz < 0.1 * np.prod(rows.shape)
        self.rows = rows.toarray() if sparse.issparse(rows) and not thin else rows
        if len(self.counts) * (self.size * self.width) ** 2 > MOST_SUMS:
            return
        flat = self.rows.reshape(len(self.pattern), -1)
        flat = (flat.tocsr() if thin else flat)[np.argsort(self.pattern, kind="stable")]
        starts = np.cumsum(self.counts) - self.counts
        # Where subjects have times of their own, nearly every pattern has one block.
        firsts = _dense(flat[starts])
        sums = firsts[:, :, None] * firsts[:, None]
        for at in np.flatnonzero(self.counts > 1):
            own = flat[starts[at] : starts[at] + self.counts[at]]
            sums[at] = _dense(own.T @ own)
        sums = sums.reshape(-1, self.size, self.width, self.size, self.width)
        self.sums = sums.transpose(1, 3, 0, 2, 4).reshape(-1, self.width**2)

    def forms(self, matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their axes are row, column, point and pattern. They become minus their inverses.

        For such small matrices, sweeping is many times faster than a call of LAPACK for each.
        """
        logs = np.zeros(matrices.shape[2:])
        for at in range(self.size):
            pivot = matrices[at, at].copy()
            logs += np.log(pivot)
            column = matrices[at] / pivot
            matrices -= column[:, None] * matrices[at]
            matrices[at] = matrices[:, at] = column
            matrices[at, at] = -1 / pivot
        inverses = np.moveaxis(matrices, 2, 0)
        if self.sums is None:
            return logs @ self.counts, -np.array([self._form(own) for own in inverses])
        forms = inverses.reshape(len(inverses), -1) @ self.sums
        return logs @ self.counts, -forms.reshape(-1, self.width, self.width)

    def _form(self, inverses: np.ndarray) -> np.ndarray:
        weights = _block_diagonal(np.moveaxis(inverses, 2, 0)[self.pattern])
        return _dense(self.rows.T @ (weights @ self.rows))


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _block_diagonal(blocks: np.ndarray) -> sparse.csr_array:
    places = np.arange(len(blocks) + 1)
    return sparse.bsr_array((blocks, places[:-1], places)).tocsr()


def _spread(values: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    """Each row's values in these columns of a wider matrix."""
    starts = np.arange(len(values) + 1) * values.shape[1]
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), (len(values), width))


class RandomEffects(Covariance):
    """V = σ²(I + ZΛΛ'Z'), as in Bates and others (2015), with each term's effects made orthonormal.

    One grouping makes the blocks, with the terms nested in it. The effects of any others are
    carried as further columns, and then integrated out together.
    """

    def __init__(self, columns: np.ndarray, groupings: Sequence[Grouping]) -> None:
        self.groupings, (self.n, self.width) = groupings, columns.shape
        factors = [np.linalg.qr(own.values, "r") / np.sqrt(self.n) for own in groupings]
        self.axes = [np.linalg.inv(factor) for factor in factors]
        """From the orthonormal effects to those that the user wrote."""
        self.values = [own.values @ axes for own, axes in zip(groupings, self.axes, strict=True)]
        # Each is the SD at which a group's effect is as large as the error in its mean.
        self.units = [np.sqrt(own.size / self.n) for own in groupings]
        sizes = [len(own.effects) for own in groupings]
        starts = [np.eye(q)[np.tril_indices(q)] for q in sizes]
        self.start, self.cuts = np.r_[-0.3, *starts], np.cumsum([1, *map(len, starts)])[:-1]
        counts = [self.n, *(own.size for own in groupings)]
        self.bends = 3.0 * np.repeat(counts, [1, *map(len, starts)])

        outer, places = min(((own, self._places(own)) for own in groupings), key=self._cost)
        self.inner, self.crossed = list(places), [t for t in range(len(sizes)) if t not in places]
        self.extra = sum(groupings[t].size * sizes[t] for t in self.crossed)
        if self._cost((outer, places)) > MOST_CROSSED**3 + 1e3 * self.n:
            raise UserError(
                f'Besides those of "{outer.name}", the model has {self.extra:,} random effects, '
                f"and the limit is {MOST_CROSSED:,}. Remove a random term or a random slope.",
                "formula",
            )
        ends = np.cumsum([0, *((places[t].max() + 1) * sizes[t] for t in places)])
        spots = [
            start + places[t][:, None] * sizes[t] + np.arange(sizes[t])
            for t, start in zip(places, ends, strict=False)
        ]
        size, values = ends[-1], np.hstack([self.values[t] for t in places])
        local = _spread(values, np.hstack(spots), size)
        whole = _spread(values, np.hstack(spots) + size * outer.codes[:, None], size * outer.size)
        self.blocks = _Blocks((whole.T @ local).toarray().reshape(-1, size, size))
        # Each block's rows are rotated so that only the first few hold its random effects.
        squares, turns = np.linalg.eigh(self.blocks.distinct)
        lengths = np.sqrt(np.where(squares > 1e-10 * squares[:, -1:], squares, 0))[:, :, None]
        turning = _block_diagonal(
            (turns.mT / np.where(lengths, lengths, np.inf))[self.blocks.pattern]
        )
        carried: Any = columns
        if self.crossed:
            wide = [self._wide(t, self.values[t]) for t in self.crossed]
            carried = sparse.hstack([*wide, sparse.csr_array(columns)], format="csr")
        rows = turning @ (whole.T @ carried)
        self.within = _dense(carried.T @ carried) - _dense(rows.T @ rows)
        self.blocks.hold(rows)
        patterns, held = len(turns), self.blocks.width
        self.cells = min(patterns * size**2, 50_000) + held**2
        self.work = patterns * size**2 * (held**2 + 30 * size) + held**3 + 100 * self.extra**2
        """About the multiplications that one point costs."""
        loadings = np.split(lengths * turns.mT, ends[1:-1], axis=2)
        loadings = [
            own.reshape(len(own), size, -1, sizes[t])
            for own, t in zip(loadings, places, strict=True)
        ]
        products = [np.einsum("kali,kblj->abijk", own, own) for own in loadings]
        self.products = np.concatenate([p.reshape(size, size, -1, len(turns)) for p in products], 2)

    def _places(self, outer: Grouping) -> dict[int, np.ndarray]:
        """For each term nested in this one, each row's level, counted within its block."""
        found = {}
        for term, own in enumerate(self.groupings):
            if nested(own.codes, outer.codes):
                parents = pd.Series(outer.codes[np.unique(own.codes, return_index=True)[1]])
                found[term] = parents.groupby(parents).cumcount().to_numpy()[own.codes]
        return found

    def _cost(self, choice: tuple[Grouping, dict[int, np.ndarray]]) -> float:
        (outer, places), inside, outside = choice, 0.0, 0.0
        for term, own in enumerate(self.groupings):
            inside += len(own.effects) * (places[term].max() + 1 if term in places else 0)
            outside += len(own.effects) * own.size * (term not in places)
        return 30 * outer.size * inside**3 + outside**3

    def _wide(self, term: int, values: np.ndarray) -> sparse.csr_array:
        """A column for each effect at each level, the levels fastest."""
        own, effects = self.groupings[term], np.arange(values.shape[1])
        return _spread(values, own.codes[:, None] + own.size * effects, own.size * len(effects))

    def parts(self, points: np.ndarray) -> tuple[np.ndarray, Roots]:
        """A root's entries may have either sign, so that an SD of 0 is no boundary."""
        logs, *entries = np.split(points, self.cuts, axis=1)
        pairs = zip(self.units, entries, strict=True)
        return np.exp(logs[:, 0]), [unit * triangles(np.sinh(own)) for unit, own in pairs]

    def _summaries(self, *roots: np.ndarray) -> np.ndarray:
        entries = [(roots[t] @ roots[t].mT).reshape(len(roots[t]), -1) for t in self.inner]
        matrices = np.hstack(entries) @ self.products
        matrices[np.diag_indices(len(matrices))] += 1
        logs, forms = self.blocks.forms(matrices)
        forms += self.within
        if extra := self.extra:
            for side in (forms, forms.mT):
                ends = np.cumsum([roots[t].shape[1] * self.groupings[t].size for t in self.crossed])
                for term, own in zip(self.crossed, np.split(side, ends, axis=1), strict=False):
                    root = roots[term]
                    own[:] = (root.mT @ own.reshape(*root.shape[:2], -1)).reshape(own.shape)
            forms[:, range(extra), range(extra)] += 1
            factors = cholesky(forms)
            logs += log_determinant(factors[:, :extra, :extra])
            forms = factors[:, extra:, extra:] @ factors[:, extra:, extra:].mT
        return np.column_stack([logs, forms.reshape(len(logs), -1)])

    def explained(self, point: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """What the predicted random effects add to each row."""
        roots = self.parts(point[None])[1]
        wide = [self._wide(t, self.values[t] @ root[0]) for t, root in enumerate(roots)]
        rows = sparse.hstack(wide, format="csc")
        penalised = rows.T @ rows + sparse.eye_array(rows.shape[1])
        return rows @ spsolve(penalised.tocsc(), rows.T @ residuals)
