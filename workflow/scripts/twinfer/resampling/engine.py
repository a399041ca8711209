"""The one resampling engine. A resample is a row of counts: how often each observation is drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from twinfer.errors import UserError
from twinfer.resampling import count_draws
from twinfer.stats.seeds import named_stream

Scheme = Literal["ordinary", "balanced", "subsample"]

# A batch of this many counts stays in the processor's cache.
_BATCH_CELLS = 1 << 16
# Drawn at a time for strata of one size, and for all sizes together.
_DRAWN_CELLS = 1 << 19
_ALL_DRAWN_CELLS = 1 << 26
# One binomial draw costs as much as picking this many rows.
_ROWS_PER_BINOMIAL = 50


def generator(seed: np.random.SeedSequence, *labels: str) -> np.random.Generator:
    """The fastest of NumPy's generators, on a stream of its own."""
    return np.random.Generator(np.random.SFC64(named_stream(seed, *labels)))


@dataclass(frozen=True)
class Units:
    """What is drawn: rows, or whole clusters of rows, separately within each stratum."""

    stratum: np.ndarray
    """Each unit's stratum, numbered from 0."""
    of_row: np.ndarray | None = None
    """Each row's unit, where the units are clusters."""

    @classmethod
    def rows(cls, n: int) -> "Units":
        return cls(np.zeros(n, dtype=np.intp))

    @classmethod
    def of(
        cls, frame: pd.DataFrame, strata: str | None = None, cluster: str | None = None
    ) -> "Units":
        """Read the design from a table's columns, refusing one that leaves nothing to draw."""
        stratum = pd.factorize(frame[strata])[0] if strata else np.zeros(len(frame), np.intp)
        units = cls(stratum)
        if cluster:
            of_row, names = pd.factorize(frame[cluster])
            units = cls(stratum[np.unique(of_row, return_index=True)[1]], of_row)
            if (split := units.stratum[of_row] != stratum).any():
                raise UserError(
                    f'Cluster "{names[of_row[split.argmax()]]}" of "{cluster}" has rows in more '
                    f'than one stratum of "{strata}". Clusters are drawn whole, so give each a '
                    "name of its own within one stratum, or remove `strata`.",
                    "cluster",
                )
        if (alone := units.by_row(np.bincount(units.stratum)[units.stratum] < 2)).any():
            what = f'cluster of "{cluster}"' if cluster else "row"
            if strata:
                raise UserError(
                    f'Stratum "{frame[strata].iloc[alone.argmax()]}" of "{strata}" has only one '
                    f"{what}, so it cannot vary between resamples. Merge it with another "
                    "stratum, or remove `strata`.",
                    "strata",
                )
            raise UserError(
                f"There is only one {what}, and resampling needs several. Add more data.",
                "cluster" if cluster else "data",
            )
        return units

    def __len__(self) -> int:
        return len(self.stratum)

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Give each row the value of its unit, along the last axis."""
        return values if self.of_row is None else values.take(self.of_row, axis=-1)


def count_batches(
    units: Units,
    resamples: int,
    seed: np.random.SeedSequence,
    scheme: Scheme = "ordinary",
    *,
    batch: int | None = None,
) -> Iterator[np.ndarray]:
    """Yield counts as bytes, of shape (at most `batch` resamples, rows).

    `ordinary` draws as many units as each stratum has, with replacement. `balanced` does so
    such that every unit is drawn `resamples` times in all (Davison, Hinkley and Schechtman 1986).
    `subsample` draws half of each stratum, rounded down, without replacement.

    The resamples are the same whatever the size of a batch.
    """
    rows = len(units if units.of_row is None else units.of_row)
    batch = batch or default_batch(rows)
    # With units sorted by their stratum's size, equal strata are drawn in a single call.
    sizes = np.bincount(units.stratum)
    order = np.lexsort((units.stratum, sizes[units.stratum]))
    sizes, repeats = np.unique(sizes[sizes > 0], return_counts=True)
    cells = min(_DRAWN_CELLS, _ALL_DRAWN_CELLS // len(sizes))
    parts = [
        _drawn(scheme, int(strata), int(size), resamples, generator(seed, scheme, str(size)), cells)
        for size, strata in zip(sizes, repeats, strict=True)
    ]
    place = units.by_row(np.argsort(order))
    in_place = np.array_equal(place, np.arange(rows))
    for counts in _side_by_side(parts, batch):
        yield counts if in_place else counts.take(place, axis=1)


def pooled_batches(
    strata: Sequence[np.ndarray],
    resamples: int,
    seed: np.random.SeedSequence,
    *,
    balanced: bool = False,
    batch: int | None = None,
) -> Iterator[np.ndarray]:
    """Resamples of pools of interchangeable rows, such as ties, as counts per pool.

    `strata` holds the sizes of each stratum's pools. The cost does not grow with those sizes.
    """
    draw = count_draws.balanced_pools if balanced else _pooled
    parts = [
        draw(sizes, resamples, generator(seed, "pooled", str(index)))
        for index, sizes in enumerate(strata)
    ]
    return _side_by_side(parts, batch or default_batch(sum(map(len, strata))))


def default_batch(width: int) -> int:
    return max(1, _BATCH_CELLS // width)


def batch_sizes(resamples: int, batch: int) -> Iterator[int]:
    return (min(batch, resamples - start) for start in range(0, resamples, batch))


def _side_by_side(parts: list[Iterator[np.ndarray]], batch: int) -> Iterator[np.ndarray]:
    for drawn in zip(*(_in_batches(part, batch) for part in parts), strict=True):
        yield drawn[0] if len(drawn) == 1 else np.hstack(drawn)


def _in_batches(draws: Iterator[np.ndarray], batch: int) -> Iterator[np.ndarray]:
    """Regroup resamples, so that the size of a batch has no say in how they are drawn."""
    filled = 0
    for counts in draws:
        while len(counts):
            if not filled:
                gathered = np.empty((batch, counts.shape[1]), counts.dtype)
            taken, counts = counts[: batch - filled], counts[batch - filled :]
            gathered[filled : filled + len(taken)] = taken
            if not (filled := (filled + len(taken)) % batch):
                yield gathered
    if filled:
        yield gathered[:filled]


def _drawn(
    scheme: Scheme,
    strata: int,
    size: int,
    resamples: int,
    rng: np.random.Generator,
    cells: int = _DRAWN_CELLS,
) -> Iterator[np.ndarray]:
    """Resamples of strata of one size, about `cells` counts at a time."""
    if scheme == "balanced":
        yield from count_draws.balanced(strata, size, resamples, rng)
        return
    for count in batch_sizes(resamples, max(1, cells // (strata * size))):
        if scheme == "ordinary":
            counts = count_draws.with_replacement(count * strata, size, rng)
        else:
            counts = count_draws.without_replacement(count * strata, size, size // 2, rng)
        yield counts.reshape(count, -1)


def _pooled(sizes: np.ndarray, resamples: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    n, pools = int(sizes.sum()), len(sizes)
    if n == pools:
        yield from _drawn("ordinary", 1, n, resamples, rng)
    elif n > _ROWS_PER_BINOMIAL * pools:
        for count in batch_sizes(resamples, default_batch(pools)):
            yield rng.multinomial(n, sizes / n, count)
    else:
        for counts in _drawn("ordinary", 1, n, resamples, rng):
            running = counts.cumsum(axis=1, dtype=np.int32)
            yield np.diff(running.take(sizes.cumsum() - 1, axis=1), prepend=np.int32(0))
