"""An unstructured covariance between visits, of which each subject attended any."""

import numpy as np

from twinfer.regression.families.mixed.covariance import (
    MOST_SUMS,
    Covariance,
    Roots,
    cholesky,
    in_batches,
    triangles,
)

_ROUNDING = 1e-11


class Unstructured(Covariance):
    """The parameters are Bartlett's, relative to a rough estimate.

    In those, the likelihood of complete data is a product of normal and chi densities.
    """

    def __init__(self, columns: np.ndarray, subjects: np.ndarray, visits: np.ndarray) -> None:
        (self.n, self.width), size = columns.shape, visits.max() + 1
        seen, outcomes = np.zeros((2, subjects.max() + 1, size))
        seen[subjects, visits], outcomes[subjects, visits] = 1, columns[:, -1]
        products = outcomes.T @ outcomes / (seen.T @ seen).clip(1)
        sds = np.sqrt(products.diagonal()).clip(1e-6)
        variances, axes = np.linalg.eigh(products / sds / sds[:, None])
        rough = axes * np.abs(variances).clip(0.01) @ axes.T
        self.anchor = sds[:, None] * np.linalg.cholesky(rough)
        self.start = np.zeros(size * (size + 1) // 2)
        self.bends = 2 * (seen.sum(axis=0)[:, None] * (1 + np.eye(size)))[np.tril_indices(size)]
        self._link_patterns((1 - seen).astype(int) @ 2 ** np.arange(size))
        self._hold(columns, subjects, visits)

    def _link_patterns(self, missed: np.ndarray) -> None:
        """A pattern has a bit for each visit missed. Its parent attended the first of those."""
        found = np.unique(missed)
        every = np.unique([found >> at << at for at in range(len(self.anchor) + 1)])
        self.pattern, absences = np.searchsorted(every, missed), np.bitwise_count(every)
        self.counts = np.bincount(self.pattern, minlength=len(every))
        self.generations = []
        for number in range(1, absences.max() + 1):
            children = np.flatnonzero(absences == number)
            first = every[children] & -every[children]
            parents = np.searchsorted(every, every[children] - first)
            self.generations.append((children, parents, np.bitwise_count(first - 1)))

    def _hold(self, columns: np.ndarray, subjects: np.ndarray, visits: np.ndarray) -> None:
        """One visit's rows span few of the columns, so they are held on axes of their own."""
        size = len(self.anchor)
        triangular = (np.linalg.qr(columns[visits == at], "r") for at in range(size))
        spans = [np.linalg.svd(own, full_matrices=False)[1:] for own in triangular]
        spans = [axes[lengths > _ROUNDING * lengths[0]] for lengths, axes in spans]
        rank = max(map(len, spans))
        self.axes = np.vstack([np.pad(own, [(0, rank - len(own)), (0, 0)]) for own in spans])
        self.rows, self.sums = np.zeros((len(self.pattern), size, rank)), None
        for at, axes in enumerate(self.axes.reshape(size, rank, -1)):
            self.rows[subjects[visits == at], at] = columns[visits == at] @ axes.T
        # Fewer points at once would spend their time on reading the sums.
        self.cells = min(len(self.counts) * size**2 + len(self.axes) ** 2, 8000)
        if len(self.counts) * len(self.axes) ** 2 <= MOST_SUMS:
            flat = self.rows.reshape(len(self.rows), -1)[np.argsort(self.pattern, kind="stable")]
            sums = np.array([own.T @ own for own in np.split(flat, np.cumsum(self.counts)[:-1])])
            sums = sums.reshape(-1, size, rank, size, rank).transpose(1, 3, 2, 4, 0)
            self.sums = np.ascontiguousarray(sums).reshape(size, size, rank**2, -1)

    def parts(self, points: np.ndarray) -> tuple[np.ndarray, Roots]:
        inverse, diagonal = triangles(points), np.arange(len(self.anchor))
        inverse[:, diagonal, diagonal] = np.exp(inverse[:, diagonal, diagonal].clip(-30, 30))
        return np.ones(len(points)), [self.anchor @ np.linalg.inv(inverse.mT).mT]

    def _inverses(self, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log |R|; and the inverses by pattern, visit, visit and point, each from its parent's."""
        whiten, size = np.linalg.inv(roots.mT), len(self.anchor)
        inverses = np.empty((len(self.counts), size, size, len(roots)))
        logs = np.empty((len(self.counts), len(roots)))
        inverses[0] = (whiten @ whiten.mT).T
        logs[0] = 2 * np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        for children, parents, missed in self.generations:
            column, pivot = inverses[parents, missed], inverses[parents, missed, missed]
            own = inverses[parents]
            own -= column[:, None] * (column / pivot[:, None])[:, :, None]
            inverses[children], logs[children] = own, logs[parents] + np.log(pivot)
        return self.counts @ logs, inverses

    def _form(self, inverses: np.ndarray) -> np.ndarray:
        (size, rank), held = self.rows.shape[1:], len(self.axes)
        if self.sums is None:
            rows = (self.rows[:, :, None] @ self.axes.reshape(size, rank, -1))[:, :, 0]
            weighted = (own[self.pattern] @ rows for own in np.moveaxis(inverses, 3, 0))
            return np.array([np.tensordot(rows, own, ((0, 1), (0, 1))) for own in weighted])
        pairs = (self.sums @ np.moveaxis(inverses, 0, 2)).reshape(size, size, rank, rank, -1)
        return self.axes.T @ pairs.transpose(4, 0, 2, 1, 3).reshape(-1, held, held) @ self.axes

    def _products(self, weights: np.ndarray) -> np.ndarray:
        """Each pattern's sum of C W C', for a W at each point: by point, pattern, visit, visit."""
        size, rank = self.rows.shape[1:]
        if self.sums is None:
            rows = (self.rows[:, :, None] @ self.axes.reshape(size, rank, -1))[:, :, 0]
            found = np.zeros((len(weights), len(self.counts), size, size))
            for sums, own in zip(found, weights, strict=True):
                np.add.at(sums, self.pattern, rows @ own @ rows.mT)
            return found
        pairs = (self.axes @ weights @ self.axes.T).reshape(-1, size, rank, size, rank)
        pairs = pairs.transpose(1, 3, 0, 2, 4).reshape(size, size, -1, rank**2)
        return np.ascontiguousarray((pairs @ self.sums).transpose(2, 3, 0, 1))

    def _summaries(self, *roots: np.ndarray) -> np.ndarray:
        logs, inverses = self._inverses(roots[0])
        return np.column_stack([logs, self._form(inverses).reshape(len(logs), -1)])

    def slopes(self, points: np.ndarray) -> np.ndarray:
        """Of the REML deviance. With so many parameters, differences would be slow."""
        return in_batches(self._slopes, self.cells, points)

    def _slopes(self, points: np.ndarray) -> np.ndarray:
        [roots], diagonal = self.parts(points)[1], np.arange(len(self.anchor))
        inverses = self._inverses(roots)[1]
        factors = cholesky(self._form(inverses))
        factors[:, -1, -1] = 1
        # The deviance changes with C'V⁻¹C by the coefficients' covariance and squared residuals.
        weights, inverses = np.linalg.inv(factors), np.moveaxis(inverses, 3, 0).copy()
        squares = inverses @ self._products(weights.mT @ weights) @ inverses
        change = np.tensordot(self.counts, inverses, (0, 1)) - squares.sum(axis=1)
        free = np.linalg.inv(self.anchor) @ roots
        found = -2 * roots.mT @ change @ roots @ free.mT
        found[:, diagonal, diagonal] /= free[:, diagonal, diagonal]
        return found[:, *np.tril_indices(len(diagonal))]
