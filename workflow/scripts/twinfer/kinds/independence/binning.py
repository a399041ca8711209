"""Turning a column of numbers into levels."""

from decimal import ROUND_CEILING, Context, Decimal
from itertools import pairwise

import numpy as np

FEW_VALUES = 10


def cut(values: np.ndarray, bins: int) -> tuple[np.ndarray, list[str], list[str]]:
    """Codes, their labels, and the cuts, each of which belongs to the bin below it.

    Cuts are at quantiles, never between equal values. A few distinct values are left as levels.
    """
    ordered = np.sort(values)
    distinct = ordered[np.r_[True, ordered[1:] > ordered[:-1]]]
    # Ten measurements that all differ are no ten categories.
    if len(distinct) <= max(min(FEW_VALUES, len(values) // 2), min(bins, len(values) - 1), 2):
        return _codes(values, distinct[:-1]), [*map(_text, distinct)], []
    # The value at or below a type 7 quantile divides the rows as the quantile does.
    quantiles = ordered[(len(ordered) - 1) * np.arange(1, bins) // bins]
    tops, times = np.unique(np.searchsorted(distinct, quantiles), return_counts=True)
    # A value that spans several quantiles, or reaches one from the top, gets a bin to itself.
    last = len(distinct) - 1
    tops = np.union1d(tops, tops[(times > 1) | (tops == last)] - 1)
    tops = tops[(tops >= 0) & (tops < last)]
    cuts = [_shortest_between(distinct[top], distinct[top + 1]) for top in tops]
    middle = [f">{low} to {high}" for low, high in pairwise(cuts)]
    return _codes(values, distinct[tops]), [f"≤{cuts[0]}", *middle, f">{cuts[-1]}"], cuts


def _codes(values: np.ndarray, tops: np.ndarray) -> np.ndarray:
    # With so few bins, a pass for each is quicker than a binary search for each value.
    return (values > tops[:, None]).sum(axis=0, dtype=np.int8)


def _text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def _shortest_between(top: float, above: float) -> str:
    """`top` rounded up to the fewest digits, three or more, that keep it below `above`."""
    for digits in range(3, 17):
        rounded = float(Context(digits, ROUND_CEILING).plus(Decimal(_text(top))))
        if rounded < above:
            return _text(rounded)
    return _text(top)
