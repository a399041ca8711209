"""Random counts of `size` units, as rows of bytes, at a fraction of a random number each.

Independent counts are cheap, and given their total they are a fair draw of that many. So each row
starts as independent counts that fall a little short, and single picks make up the rest. This is
exact. A byte is enough, as a unit is drawn 256 times with a chance of under 1 in 256!.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

# In standard deviations. Further short needs more picks, and less far more fresh starts.
_SHORTFALL = 1.2
# A Poisson count of mean 1 gets this far with a chance below the resolution of a random double.
_POISSON_END = 20
_SLOTS = 1 << 16
_UNDECIDED = _SLOTS - 1
_DEALT_CELLS = 1 << 26
_TALLIED_CELLS = 1 << 16


def with_replacement(rows: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Each row counts `size` picks."""
    # Rounding the mean lets strata of many sizes share a few tables.
    mean = 1 - 2.0 ** min(0, round(math.log2(_SHORTFALL / math.sqrt(size))))
    counts, short = _short_of(size, rows, lambda some: _poisson(mean, some, size, rng))
    np.add.at(counts.ravel(), _picks(short, size, rng), np.uint8(1))
    return counts


def without_replacement(rows: int, size: int, chosen: int, rng: np.random.Generator) -> np.ndarray:
    """Each row marks `chosen` different units, which should be at most about half of them."""
    bar = max(0, round(256 * (chosen - _SHORTFALL * math.sqrt(chosen / 2)) / size))

    def tosses(some: int) -> np.ndarray:
        return (_bytes(some * size, rng) < bar).view(np.uint8).reshape(some, size)

    counts, short = _short_of(chosen, rows, tosses)
    marks = counts.ravel()
    while len(picks := _picks(short, size, rng)):
        picks = np.sort(picks.compress(marks.take(picks) == 0))
        marks[picks] = 1
        once = np.concatenate([picks[:1], picks[1:][picks[1:] > picks[:-1]]])
        short -= np.bincount(once // size, minlength=rows)
    return counts


def balanced(
    strata: int, size: int, resamples: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Deal from a shuffled pack of `resamples` copies of each unit, some resamples at a time."""
    pack = np.full((strata, size), resamples)
    most, left = max(1, min(256, _DEALT_CELLS // pack.size)), resamples
    while left:
        # With a power of two of hands, a random byte's last bits choose among them.
        hands = 1 << (min(most, left).bit_length() - 1)
        left -= hands
        taken = _take_from(pack, hands * size, rng)
        pack -= taken
        holders = np.concatenate([_holders(hands, size, rng) for _ in range(strata)])
        yield np.hstack(list(_tallies(taken.ravel(), holders, hands)))


def balanced_pools(
    sizes: np.ndarray, resamples: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The same for one stratum's pools of units, whose counts do not fit in bytes."""
    pack = resamples * sizes[None].astype(np.int64)
    for _ in range(resamples):
        yield (taken := _take_from(pack, sizes.sum(), rng))
        pack -= taken


def _tallies(cards: np.ndarray, holders: np.ndarray, hands: int) -> Iterator[np.ndarray]:
    """Who holds how many of each unit's cards, for as many units at a time as fit the cache."""
    for some in np.array_split(cards, 1 + len(holders) // _TALLIED_CELLS):
        places = np.arange(len(some)).repeat(some)
        places += holders[: len(places)].astype(np.intp) * len(some)
        holders = holders[len(places) :]
        counts = np.zeros((hands, len(some)), np.uint8)
        np.add.at(counts.ravel(), places, np.uint8(1))
        yield counts


def _holders(hands: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Which hand gets each card, `size` cards to a hand. A shuffle would miss the cache."""
    holders = _bytes(hands * size, rng)
    holders &= hands - 1
    # Take back enough cards that hardly ever a hand has too many, and deal just those in turn.
    back = rng.choice(len(holders), hands * min(size, int(4 * math.sqrt(size))), replace=False)
    short = size + np.bincount(holders[back], minlength=hands)
    np.subtract.at(short, holders, 1)
    if short.min() < 0:
        return _holders(hands, size, rng)
    holders[back] = np.arange(hands).repeat(short)
    return holders


def _take_from(pack: np.ndarray, cards: int, rng: np.random.Generator) -> np.ndarray:
    """Multivariate hypergeometric draws by row. NumPy's own stop at a pack of 10⁹."""
    taken = rng.binomial(pack, cards / pack[0].sum())
    # Tossing a coin for each card gives nearly the right number: add or return the rest at random.
    for held, hand in zip(pack, taken, strict=True):
        short = cards - hand.sum()
        ends = np.cumsum(held - hand if short > 0 else hand)
        chosen = rng.choice(ends[-1], abs(short), replace=False)
        np.add.at(hand, np.searchsorted(ends, chosen, side="right"), np.sign(short))
    return taken


def _short_of(
    total: int, rows: int, draw: Callable[[int], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of counts, drawn again while they exceed the total, and what each then lacks."""
    counts = draw(rows)
    short = total - counts.sum(axis=1, dtype=np.uint32).astype(np.intp)
    if len(over := np.flatnonzero(short < 0)):
        counts[over], short[over] = _short_of(total, len(over), draw)
    return counts, short


def _picks(wanted: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """So many random places in each row, as flat positions."""
    starts = np.arange(0, len(wanted) * size, size).repeat(wanted)
    return starts + rng.integers(size, size=len(starts))


def _bytes(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.bit_generator.random_raw(-(-count // 8)).view(np.uint8)[:count]


def _poisson(mean: float, rows: int, size: int, rng: np.random.Generator) -> np.ndarray:
    table, pairs, remainders = _poisson_pairs(mean)
    cells = rows * size
    drawn = table.take(_bytes(cells + cells % 2, rng).view(np.uint16), mode="wrap")
    undecided = np.flatnonzero(drawn == _UNDECIDED)
    drawn[undecided] = pairs[remainders.searchsorted(rng.random(len(undecided)), "right")]
    return drawn.view(np.uint8)[:cells].reshape(rows, size)


@cache
def _poisson_pairs(mean: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A table from 16 random bits to two counts, each pair filling its whole number of slots.

    The few slots left over are undecided. For them come all pairs, and the running share of each.
    """
    single = math.exp(-mean) * np.cumprod(np.r_[1, mean / np.arange(1, _POISSON_END)])
    remainders, slots = np.modf(_SLOTS * np.outer(single, single).ravel())
    pairs = np.indices((_POISSON_END,) * 2, np.uint8).T.ravel().view(np.uint16)
    table = np.full(_SLOTS, _UNDECIDED, np.uint16)
    table[: int(slots.sum())] = pairs.repeat(slots.astype(np.intp))
    running = remainders.cumsum()
    return table, pairs, running / (running[-1] or 1)
