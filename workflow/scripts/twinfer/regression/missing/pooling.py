"""One fit from the fits to several imputed sets, by Rubin's rules.

statsmodels pools only within its own MICE, and without these degrees of freedom.

References
----------
Barnard and Rubin (1999), Biometrika 86, 948-955; Li, Raghunathan and Rubin (1991), JASA 86,
1065-1073.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.progress import Progress
from twinfer.regression.basis import Basis
from twinfer.regression.clusters import Jackknife, carried
from twinfer.regression.fitted import Family, Fitted, root_of, subset
from twinfer.regression.wald import Wald

_ENOUGH_ROWS = 200_000

Item = TypeVar("Item")


def each_set(items: Sequence[Item], what: str) -> Iterator[Item]:
    """Showing the progress through them."""
    advance = Progress(len(items), f"{len(items):,} {what}")
    for item in items:
        yield item
        advance()


@dataclass(frozen=True)
class Imputed:
    """A family for each set. The basis that it is given to fit is that of the first."""

    whole: Data
    family_of: Callable[[Data], Family]
    families: list[Family]
    keep: np.ndarray | None = None

    @classmethod
    def of(cls, whole: Data, family_of: Callable[[Data], Family]) -> "Imputed":
        return cls(whole, family_of, [family_of(own) for own in whole.completed()])

    @property
    def plain(self) -> Family:
        return self.families[0]

    def subset(self, keep: np.ndarray) -> "Imputed":
        return replace(self, families=[subset(own, keep) for own in self.families], keep=keep)

    def bases(self, first: Basis) -> Iterator[Basis]:
        formula, frame = first.design.formula, first.frame
        slopes = [c for own in formula.random for term in own.terms for c in term.columns]
        read = [name for name in self.whole.donors if name in (*formula.predictors, *slopes)]
        # Subgroups make a factor of a number, so the values are taken from their frame.
        lending, kept = (frame, slice(None)) if self.keep is None else (self.whole.frame, self.keep)
        columns = {name: lending[name].values for name in read}
        others = {name: frame[name].values for name in frame if name not in self.whole.donors}
        for at in each_set(range(len(self.families)), "fits to imputed sets"):
            if not (at and read):
                yield first
                continue
            lent = {name: columns[name][self.whole.lenders(name, at)[kept]] for name in read}
            basis = Basis(first.design, pd.DataFrame(others | lent, frame.index, copy=False))
            if not np.array_equal(basis.kept, first.kept):
                raise UserError(
                    "Some imputed sets have rows in a cell of the model that others leave empty, "
                    "so they cannot be pooled. Merge rare levels, or remove their interaction.",
                    "impute",
                )
            yield basis

    def fit(self, basis: Basis, confidence: float, *, brief: bool = False) -> "Pooled":
        pairs = zip(self.families, self.bases(basis), strict=True)
        return Pooled(family.fit(own, confidence, brief=True) for family, own in pairs)


class Pooled(Wald):
    def __init__(self, fits: Iterable[Fitted]) -> None:
        super().__init__(first := next(fits := iter(fits)))
        points, self.within = [first.point], first.root @ first.root.T
        self._bases = [first.basis]
        for fit in fits:
            if fit.basis is not first.basis and len(self._bases) * first.basis.n < _ENOUGH_ROWS:
                self._bases.append(fit.basis)
            point, root = carried(fit, first)
            points.append(point)
            self.within += root @ root.T
            self.penalised |= fit.penalised
        self.sets, self.point = len(points), np.mean(points, axis=0)
        self.within /= self.sets
        self.between = np.atleast_2d(np.cov(points, rowvar=False)) * (1 + 1 / self.sets)
        """With the allowance for a finite number of sets."""
        self.root, self.df = root_of(self.within + self.between), first.df

    @cached_property
    def population(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The rows of all the sets, or of enough that their imputed values average out."""
        columns = list(self.basis.design.formula.predictors)
        rows = pd.concat([basis.patterns[columns] for basis in self._bases])
        return rows, np.concatenate([basis.counts for basis in self._bases])

    def errors(self, units: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(self.inner.errors(units)), np.nan, super().errors(units))

    def shares(self, units: np.ndarray) -> np.ndarray:
        """Of each variance, that which the missing values account for."""
        between, within = (np.sum(units @ v * units, axis=1) for v in (self.between, self.within))
        return between.clip(0) / (between + within).clip(1e-300)

    def _complete(self, units: np.ndarray) -> np.ndarray:
        """The df with nothing missing. A likelihood has its rows less its terms, as in mice."""
        df = self.inner.freedom(units)
        return np.where(np.isinf(df), max(self.basis.n - len(self.point), 1), df)

    def freedom(self, units: np.ndarray) -> np.ndarray:
        return barnard_rubin(self.shares(units), self.sets - 1, self._complete(units))

    def squares(self, units: np.ndarray) -> tuple[float, float]:
        """D1, with Barnard and Rubin's df for the mean share. For one direction it is t squared."""
        size, values = len(units), units @ self.point
        inverse = np.linalg.pinv(units @ self.within @ units.T, hermitian=True)
        rise = np.trace(inverse @ units @ self.between @ units.T) / size
        f, df = values @ inverse @ values / size / (1 + rise), self._complete(units).min()
        if isinstance(self.inner, Jackknife):
            f, df = self.inner.hotelling(f, size, df)
        return f, float(barnard_rubin(rise / (1 + rise), size * (self.sets - 1), df))


def barnard_rubin(share: np.ndarray, between: float, complete: np.ndarray) -> np.ndarray:
    observed = (complete + 1) / (complete + 3) * complete * (1 - share)
    return observed / (1 + observed * share**2 / between)
