"""The covariance V of a normal outcome's rows: from random effects, or between visits.

All that a fit or a posterior needs of V is log |V| and the form C'V⁻¹C, where the columns of C
are the predictors and the outcome. Subjects with the same pattern of rows share one inverse, so
the cost of a point does not grow with their number. statsmodels' MixedLM loops over subjects, has
no unstructured covariance, and takes crossed terms only as one dense group.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import spsolve

from twinfer.errors import UserError
from twinfer.regression.families.mixed.grouping import Grouping, nested

MOST_CROSSED = 2000
_MOST_SUMS = 2e7
_CELLS_AT_ONCE = 200_000

Roots = list[np.ndarray]
"""For each covariance matrix, a square root of it at each point."""


def cholesky(matrices: np.ndarray) -> np.ndarray:
    """NaN for any that rounding has left indefinite, as it may far out in a proposal's tail."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return matrices * np.nan
        return np.concatenate([cholesky(half) for half in np.array_split(matrices, 2)])


def log_determinant(factors: np.ndarray) -> np.ndarray:
    return 2 * np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)


def triangles(entries: np.ndarray) -> np.ndarray:
    """A lower triangle from each row."""
    size = int(np.sqrt(2 * entries.shape[1]))
    found = np.zeros((len(entries), size, size))
    found[:, *np.tril_indices(size)] = entries
    return found


class _Blocks:
    """Independent blocks of equally many rows, of which those with equal `keys` are alike."""

    def __init__(self, keys: np.ndarray) -> None:
        columns = pd.DataFrame(keys.reshape(len(keys), -1))
        self.pattern = columns.groupby(list(columns)).ngroup().to_numpy()
        self.counts = np.bincount(self.pattern)
        self.distinct = keys[np.unique(self.pattern, return_index=True)[1]]
        self.size = keys.shape[1]

    def hold(self, rows: Any) -> None:
        """Sum each pattern's products beforehand, if they fit in memory."""
        self.width, self.sums = rows.shape[1], None
        thin = sparse.issparse(rows) and rows.nnz < 0.1 * np.prod(rows.shape)
        self.rows = rows.toarray() if sparse.issparse(rows) and not thin else rows
        if len(self.counts) * (self.size * self.width) ** 2 <= _MOST_SUMS:
            flat = self.rows.reshape(len(self.pattern), -1)
            flat = (flat.tocsr() if thin else flat)[np.argsort(self.pattern, kind="stable")]
            shape = (self.size, self.width) * 2
            sums = np.empty((self.size, self.size, len(self.counts), self.width, self.width))
            for at, end in enumerate(np.cumsum(self.counts)):
                own = flat[end - self.counts[at] : end]
                sums[:, :, at] = _dense(own.T @ own).reshape(shape).swapaxes(1, 2)
            self.sums = sums.reshape(-1, self.width**2)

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

    def products(self, weights: np.ndarray) -> np.ndarray:
        """Each pattern's sum of C W C', for a W at each point, on the same axes."""
        if self.sums is not None:
            found = weights.reshape(len(weights), -1) @ self.sums.T
            return np.moveaxis(found.reshape(len(weights), self.size, self.size, -1), 0, 2)
        rows = self.rows.reshape(-1, self.size, self.width)
        found = np.zeros((len(self.counts), len(weights), self.size, self.size))
        np.add.at(found, self.pattern, rows[:, None] @ weights @ rows[:, None].mT)
        return found.T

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


class Covariance(ABC):
    """Its parameters are unconstrained, and C's outcome has unit variance."""

    start: np.ndarray
    blocks: _Blocks

    @abstractmethod
    def parts(self, points: np.ndarray) -> tuple[np.ndarray, Roots]:
        """The residual SD, and the roots in units of it."""

    @abstractmethod
    def _forms(self, sigma: np.ndarray, roots: Roots) -> tuple[np.ndarray, np.ndarray]: ...

    def _batches(self, points: int) -> list[slice]:
        """Of as many points as the processor's cache holds."""
        cells = len(self.blocks.counts) * self.blocks.size**2 + self.blocks.width**2
        step = 1 if self.blocks.sums is None else max(_CELLS_AT_ONCE // cells, 8)
        return [slice(first, first + step) for first in range(0, points, step)]

    def through(
        self, finish: Callable[..., np.ndarray], sigma: np.ndarray, roots: Roots, *more: np.ndarray
    ) -> np.ndarray:
        """`finish(log |V|, C'V⁻¹C, *more)` at each point."""
        return np.concatenate(
            [
                finish(*self._forms(sigma[at], [r[at] for r in roots]), *(own[at] for own in more))
                for at in self._batches(len(sigma))
            ]
        )


class Unstructured(Covariance):
    """Any covariance between visits.

    The parameters are Bartlett's, relative to a rough estimate: in those, the likelihood of
    complete data is a product of normal and chi densities.
    """

    def __init__(self, columns: np.ndarray, subjects: np.ndarray, visits: np.ndarray) -> None:
        shape = subjects.max() + 1, visits.max() + 1
        seen, rows = np.zeros(shape), np.zeros((*shape, columns.shape[1]))
        seen[subjects, visits], rows[subjects, visits] = 1, columns
        self.blocks = _Blocks(seen)
        self.blocks.hold(rows.reshape(-1, columns.shape[1]))
        patterns = self.blocks.distinct.T
        self.together = (patterns[:, None] * patterns)[:, :, None]
        self.absent = (np.eye(shape[1])[:, :, None] * (1 - patterns))[:, :, None]
        products = rows[..., -1].T @ rows[..., -1] / (seen.T @ seen).clip(1)
        sds = np.sqrt(products.diagonal()).clip(1e-6)
        variances, axes = np.linalg.eigh(products / sds / sds[:, None])
        self.anchor = sds[:, None] * np.linalg.cholesky(
            axes * np.abs(variances).clip(0.01) @ axes.T
        )
        self.start = np.zeros(shape[1] * (shape[1] + 1) // 2)

    def parts(self, points: np.ndarray) -> tuple[np.ndarray, Roots]:
        inverse, diagonal = triangles(points), np.arange(len(self.anchor))
        inverse[:, diagonal, diagonal] = np.exp(inverse[:, diagonal, diagonal].clip(-30, 30))
        return np.ones(len(points)), [self.anchor @ np.linalg.inv(inverse.mT).mT]

    def _by_pattern(self, roots: np.ndarray) -> np.ndarray:
        matrices = np.ascontiguousarray(np.moveaxis(roots @ roots.mT, 0, 2))
        return matrices[..., None] * self.together + self.absent

    def _forms(self, sigma: np.ndarray, roots: Roots) -> tuple[np.ndarray, np.ndarray]:
        return self.blocks.forms(self._by_pattern(roots[0]))

    def slopes(self, points: np.ndarray) -> np.ndarray:
        """Of the REML deviance. With so many parameters, differences would be slow."""
        return np.concatenate([self._slopes(points[at]) for at in self._batches(len(points))])

    def _slopes(self, points: np.ndarray) -> np.ndarray:
        [roots], diagonal = self.parts(points)[1], np.arange(len(self.anchor))
        inverses = self._by_pattern(roots)
        factors = cholesky(self.blocks.forms(inverses)[1])
        factors[:, -1, -1] = 1
        # The deviance changes with C'V⁻¹C by the coefficients' covariance and squared residuals.
        weights = np.linalg.inv(factors)
        squares = self.blocks.products(weights.mT @ weights)
        inverses, squares = (
            np.ascontiguousarray(own.T) for own in (-inverses * self.together, squares)
        )
        change = np.tensordot(self.blocks.counts, inverses, 1) - np.sum(
            inverses @ squares @ inverses, 0
        )
        free = np.linalg.inv(self.anchor) @ roots
        found = -2 * roots.mT @ change @ roots @ free.mT
        found[:, diagonal, diagonal] /= free[:, diagonal, diagonal]
        return found[:, *np.tril_indices(len(diagonal))]


class RandomEffects(Covariance):
    """V = σ²(I + ZΛΛ'Z'), as in Bates and others (2015), with each term's effects made orthonormal.

    One grouping makes the blocks, with the terms nested in it. The effects of any others are
    carried as further columns, and then integrated out together.
    """

    def __init__(self, columns: np.ndarray, groupings: Sequence[Grouping]) -> None:
        self.groupings, self.n = groupings, len(columns)
        factors = [np.linalg.qr(own.values, "r") / np.sqrt(self.n) for own in groupings]
        self.axes = [np.linalg.inv(factor) for factor in factors]
        """From the orthonormal effects to those that the user wrote."""
        self.values = [own.values @ axes for own, axes in zip(groupings, self.axes, strict=True)]
        # Each is the SD at which a group's effect is as large as the error in its mean.
        self.units = [np.sqrt(own.size / self.n) for own in groupings]
        sizes = [len(own.effects) for own in groupings]
        starts = [np.eye(q)[np.tril_indices(q)] for q in sizes]
        self.start, self.cuts = np.r_[-0.3, *starts], np.cumsum([1, *map(len, starts)])[:-1]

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

    def _forms(self, sigma: np.ndarray, roots: Roots) -> tuple[np.ndarray, np.ndarray]:
        entries = np.hstack([(roots[t] @ roots[t].mT).reshape(len(sigma), -1) for t in self.inner])
        matrices = entries @ self.products
        matrices[np.diag_indices(len(matrices))] += 1
        logs, forms = self.blocks.forms(matrices)
        forms += self.within
        if extra := self.extra:
            for side in (forms, forms.mT):
                start = 0
                for term in self.crossed:
                    root = roots[term]
                    own = side[
                        :, start : (start := start + root.shape[1] * self.groupings[term].size)
                    ]
                    own[:] = (root.mT @ own.reshape(*root.shape[:2], -1)).reshape(own.shape)
            forms[:, range(extra), range(extra)] += 1
            factors = cholesky(forms)
            logs, rest = (
                logs + log_determinant(factors[:, :extra, :extra]),
                factors[:, extra:, extra:],
            )
            forms = rest @ rest.mT
        return logs + 2 * self.n * np.log(sigma), forms / np.square(sigma)[:, None, None]

    def explained(self, point: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """What the predicted random effects add to each row."""
        roots = self.parts(point[None])[1]
        wide = [self._wide(t, self.values[t] @ root[0]) for t, root in enumerate(roots)]
        rows = sparse.hstack(wide, format="csc")
        penalised = rows.T @ rows + sparse.eye_array(rows.shape[1])
        return rows @ spsolve(penalised.tocsc(), rows.T @ residuals)
