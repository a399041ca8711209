"""Tied values: the interval that each stands for, and point masses that are not rounding."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from twinfer.kinds.mixture.heaping import preferred_steps

_NEIGHBOURS = 10
# With fewer distinct values, a tall one may simply be the middle of a coarsely rounded population.
_FEWEST_DISTINCT = 15
# With this many steps between the quartiles, no population is narrow enough to fit in one.
_FINE_STEPS = 50
_FEWEST_PILED = 10


@dataclass(frozen=True)
class Distinct:
    """The distinct values of a sample, rising."""

    values: np.ndarray
    counts: np.ndarray
    widths: np.ndarray
    """The interval that a tied value stands for. Otherwise zero."""
    tall: np.ndarray
    """Whether the value is far more common than any near it, and not for being a round number."""
    piled: np.ndarray
    """Whether it is tall in a way that rounding cannot explain, as at a detection limit."""

    def logarithms(self) -> "Distinct":
        """Values are rounded as measured, so a small one stands for a wide interval of logs."""
        reach = np.minimum(self.widths / self.values / 2, 0.75)
        return replace(self, values=np.log(self.values), widths=2 * np.arctanh(reach))


def distinct_values(sample: np.ndarray) -> Distinct:
    """Widths follow the rounding step where it varies, and a preference for round numbers."""
    rising = np.sort(sample)
    # 0.1 + 0.2 and 0.3 are the same measurement.
    apart = np.diff(rising) > 16 * np.finfo(float).eps * np.abs(rising[1:])
    firsts = np.flatnonzero(np.append(True, apart))
    values, counts = rising[firsts], np.diff(firsts, append=len(rising))
    widths = np.zeros(len(values))
    tall, piled = np.zeros((2, len(values)), dtype=bool)
    tied = np.flatnonzero(counts > 1)
    if len(values) == 1 or not len(tied):
        return Distinct(values, counts, widths, tall, piled)
    strides = np.append(np.diff(values), np.nan)
    steps = _around(strides, tied)[:, :-1]
    typical = _median(steps)
    widths[tied] = np.minimum(np.fmin(strides[tied - 1], strides[tied]), typical)
    preferred = preferred_steps(values, counts)
    if len(values) >= _FEWEST_DISTINCT:
        common = counts[tied] > 3
        tied, steps, typical = tied[common], steps[common], typical[common]
        finest = np.fmin.reduce(steps, axis=1)
        quartiles = values[[len(values) // 4, 3 * len(values) // 4]]
        fine = _FINE_STEPS * finest < np.ptp(quartiles)
        others = np.delete(_around(counts, tied), _NEIGHBOURS, axis=1)
        lone = (preferred[tied] == 0) & ~_has_shoulders(counts, tied)
        tall[tied] = lone & _dwarfs(counts[tied], np.fmax.reduce(others, axis=1))
        # A limit ends the data. Any other point mass must be the only one, or it may be a heap.
        at_end = (tied == 0) | (tied == len(values) - 1)
        only = _dwarfs(counts[tied], np.sort(counts[1:-1])[-2])
        stride = np.fmax.reduce(steps[:, _NEIGHBOURS - 3 : _NEIGHBOURS + 3], axis=1)
        cuts_off = (stride < 2.5 * finest) & (counts[tied] >= 2 * _FEWEST_PILED)
        fine_pile = fine & (counts[tied] >= _FEWEST_PILED)
        piled[tied] = tall[tied] & np.where(at_end, fine_pile | cuts_off, fine_pile & only)
        # Among untied values, a tie stands for the room that as many untied rows would take.
        room = np.minimum(counts[tied], _NEIGHBOURS) * typical
        widths[tied] = np.where(fine & (_median(others) == 1), room, widths[tied])
    return Distinct(values, counts, np.where(preferred > 0, preferred, widths), tall, piled)


def _has_shoulders(counts: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Whether counts go on falling away, as from the top of a narrow or J-shaped population."""
    near = _around(counts, positions, 4)
    return _dwarfs(np.fmax(near[:, 3], near[:, 5]), np.fmin.reduce(near, axis=1))


def _dwarfs(count: np.ndarray, other: np.ndarray) -> np.ndarray:
    return count > 3 * other + 2


def _around(series: np.ndarray, positions: np.ndarray, reach: int = _NEIGHBOURS) -> np.ndarray:
    padded = np.pad(series.astype(float), reach, constant_values=np.nan)
    return sliding_window_view(padded, 2 * reach + 1)[positions]


def _median(rows: np.ndarray) -> np.ndarray:
    """Of each row, without its NaN. numpy's own is many times slower."""
    return np.sort(rows, axis=1)[np.arange(len(rows)), np.isfinite(rows).sum(axis=1) // 2]
