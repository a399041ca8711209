"""Fisher's exact test of a table of any size: the chance of one no more probable than it.

Beyond 2 × 2 SciPy only simulates, two to seven times as slowly, and its p can underflow.
"""

import math
from itertools import accumulate

import numpy as np
from scipy.special import gammaln, logsumexp

from twinfer.kinds.independence.facts import SIMULATIONS
from twinfer.progress import Progress

# Listing more partial tables than this would take longer than simulating.
_MOST_LISTED = 150_000
# One hypergeometric draw costs as much as picking this many observations.
_DRAWS_PER_CELL = 35
# Equally probable tables count as ties despite rounding, as in R.
_TIE = 1e-7


def fisher(counts: np.ndarray, seed: np.random.SeedSequence) -> tuple[float, str]:
    """log₁₀ p, and whether it is `exact` or, with too many tables to list, `simulated`."""
    if counts.shape[0] < counts.shape[1]:
        counts = counts.T
    rows, columns = np.sort(counts.sum(axis=1)), np.sort(counts.sum(axis=0))
    # A table's probability is a constant times exp(score), with score = −Σ log(count!).
    threshold = _TIE - gammaln(counts + 1).sum()
    if (log_sum := _log_sum_listed(rows, columns, threshold)) is not None:
        constant = gammaln(rows + 1).sum() + gammaln(columns + 1).sum() - gammaln(rows.sum() + 1)
        return min((log_sum + constant) / math.log(10), 0.0), "exact"
    as_extreme = (_simulated_scores(rows, columns, np.random.default_rng(seed)) <= threshold).sum()
    return math.log10((1 + as_extreme) / (1 + SIMULATIONS)), "simulated"


def _log_sum_listed(rows: np.ndarray, columns: np.ndarray, threshold: float) -> float | None:
    """List the two halves of the table apart, then pair those whose column totals fit.

    That costs about the square root of listing whole tables.
    """
    if np.log2(columns + 1).sum() > 52:
        return None
    first = _fillings(rows[::2], columns)
    second = _fillings(rows[1::2], columns) if first else None
    if first is None or second is None:
        return None
    place_values = np.cumprod(np.r_[1, columns[:-1] + 1])
    totals = np.r_[place_values @ second[0], place_values @ (columns[:, None] - first[0])]
    # In this order each first half follows the second halves that make it extreme enough.
    order = np.lexsort((np.r_[second[1], threshold - first[1]], totals))
    nothing = [np.full(len(half[1]), -np.inf) for half in (first, second)]
    partners = _log_cumsum_by(totals[order], np.r_[second[1], nothing[0]][order])
    return float(logsumexp(np.r_[nothing[1], first[1]][order] + partners))


def _fillings(rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Every way to fill these rows: what it leaves of the column totals, and its score."""
    left, scores = columns[:, None].copy(), np.zeros(1)
    for total in rows:
        needed = np.full(len(scores), total)
        for column in range(len(columns) - 1):
            least = np.maximum(needed - left[column + 1 :].sum(axis=0), 0)
            choices = np.minimum(needed, left[column]) - least + 1
            if choices.sum() > _MOST_LISTED:
                return None
            parent = np.repeat(np.arange(len(scores)), choices)
            cell = np.arange(len(parent)) + (least + choices - choices.cumsum())[parent]
            left, needed = left[:, parent], needed[parent] - cell
            left[column] -= cell
            scores = scores[parent] - gammaln(cell + 1)
        left[-1] -= needed
        scores -= gammaln(needed + 1)
    return left, scores


def _log_cumsum_by(keys: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Running log-sum-exp within runs of equal keys, by doubling the reach at each pass."""
    sums, reach = logs.copy(), 1
    while len(later := np.flatnonzero(keys[reach:] == keys[:-reach]) + reach):
        sums[later] = np.logaddexp(sums[later], sums[later - reach])
        reach *= 2
    return sums


def _simulated_scores(
    rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Fill all the tables at once, a row at a time. `rows` is in rising order."""
    log_factorial = gammaln(np.arange(min(rows[-1], columns[-1]) + 1) + 1)
    left = np.repeat(columns[:, None].astype(np.int32), SIMULATIONS, axis=1)
    scores = np.zeros(SIMULATIONS)
    # Rows of one observation score 0 wherever it falls, so they can take whatever remains.
    drawn = rows[rows > 1] if rows[0] == 1 else rows[:-1]
    advance = Progress(len(drawn), "a simulation of Fisher's test")
    for total in drawn:
        few = total <= _DRAWS_PER_CELL * min(len(columns) - 1, 5)
        cells = (_one_by_one if few else _cell_by_cell)(left, total, rng)
        left -= cells
        scores -= log_factorial.take(cells).sum(axis=0)
        advance()
    return scores if rows[0] == 1 else scores - log_factorial.take(left).sum(axis=0)


def _cell_by_cell(left: np.ndarray, total: int, rng: np.random.Generator) -> np.ndarray:
    """A row of each table, given what is left of its column totals."""
    cells, later = np.empty_like(left), left.sum(axis=0)
    cells[-1] = total
    for cell, available in zip(cells[:-1], left[:-1], strict=True):
        later -= available
        cell[:] = rng.hypergeometric(available, later, cells[-1])
        cells[-1] -= cell
    return cells


def _one_by_one(left: np.ndarray, total: int, rng: np.random.Generator) -> np.ndarray:
    """The same, by picking each observation from those that remain, lined up by column."""
    before = np.array(list(accumulate(left)))
    ends = before.copy()
    for _ in range(total):
        ends -= rng.integers(ends[-1, 0], size=SIMULATIONS, dtype=np.int32) < ends
    return np.diff(before - ends, axis=0, prepend=np.int32(0))
