"""How surely a row of numbers was calculated from the rows above it.

Evidence is minus the logarithm of the chance that a real observation would agree as closely with
a statistic. It grows with every digit that agrees, and adds up over columns and rows.
"""

import math
from collections.abc import Iterable

import numpy as np

from twinfer.tables.landmarks import MOST_SUMMARY_ROWS, Places, Sheet

# How often each stands under a column, relative to a mean.
_SHARES = {"sum": 1, "mean": 1, "sd": 1, "sem": 1, "p": 1, "median": 0.3, "population sd": 0.3}
_SHARES |= dict.fromkeys(["n", "min", "max", "cv", "variance", "geometric mean", "q1", "q3"], 0.1)
_STATISTICS = list(_SHARES)
# A row of totals may hold a rate too, but a p-value stands beside no measurement.
_MISMATCH = np.array([-10.0 if name == "p" else -3.0 for name in _STATISTICS])
_SCALES = 10.0 ** np.arange(13)[:, None]
_EXTREMES = [_STATISTICS.index("min"), _STATISTICS.index("max")]
_P = _STATISTICS.index("p")
_RARE = [_STATISTICS.index(name) for name in ("geometric mean", "q1", "q3")]
_NO_CENTRE = [name not in ("sum", "mean", "median") for name in _STATISTICS]
_MOST_MISSES = 8


def summaries(sheet: Sheet, places: Places) -> list[int]:
    """The rows at these places that are summaries. Weak agreements count if they recur."""
    blocks: list[tuple[float, range]] = []
    misses, least = 0, places.needed / 2.5
    for alternatives in places.alternatives:
        if misses > _MOST_MISSES + len(blocks) and alternatives is not places.alternatives[-1]:
            continue
        after = blocks[-1][1].stop if blocks else 0
        tried = [_block(sheet, rows, after, places) for rows in alternatives if rows.start >= after]
        if passed := [block for block in tried if block[0] > least]:
            blocks.append(max(passed, key=lambda block: block[0]))
        else:
            misses += 1
    blocks.sort(key=lambda block: -block[0])
    # Whoever summarises one group summarises all, so each place without one tells against it.
    m = len(places.alternatives) + 2 * all(rows.stop < len(sheet.kept) for _, rows in blocks)
    gains = [
        sum(weight - least for weight, _ in blocks[:k])
        - math.log(math.comb(m, k))
        - min(2 * (m - k), 10 * k)
        for k in range(1, len(blocks) + 1)
    ]
    if max(gains, default=0) < places.needed - least:
        return []
    found = [rows for _, rows in blocks[: np.argmax(gains) + 1]]
    if places.marked and 3 * len(found) >= 2 * m > 4:
        found += [rows for (rows,) in places.alternatives if len(rows) == len(found[0]) < 3]
    return [row for rows in found for row in rows]


def _block(sheet: Sheet, rows: range, after: int, places: Places) -> tuple[float, range]:
    """The evidence for these rows and any like them below, each with a statistic of its own."""
    n, start = len(sheet.kept), rows.start
    runs = sheet.runs(start, after, by_level=places.marked and rows.stop == n)
    # A round number often lies midway between two others, so duplicates count only in a series.
    fewest = 2 if places.marked and len(places.alternatives) > 1 else 3
    runs = [run for run in runs if len(run) >= fewest]
    unseen = np.zeros((len(runs), len(_STATISTICS))) - np.log1p(np.arange(len(runs)))[:, None]
    weights: list[float] = []
    end = start
    while runs and end < min(n, start + MOST_SUMMARY_ROWS) and not sheet.kept[end]:
        if sheet.repeats(end):
            break
        scores = [evidence(sheet.numbers.values(), run, end, fewest) for run in runs]
        judged = unseen + [_MISMATCH if each is None else each for each in scores]
        if not places.marked:
            judged[:, _RARE] = -np.inf
        if sheet.upward:
            # Tables often open with their least values, which may pass for any spread.
            judged[:, _NO_CENTRE if end == n - 1 else [_P, *_EXTREMES]] = -np.inf
        if not weights and (len(rows) == 1 or not places.marked):
            # Any row may repeat another, and with it the extremes of related columns.
            judged[:, _EXTREMES] = -np.inf
        if end not in rows and (judged.max() < 5 or end in sheet.breaks):
            break
        weak = weights and not places.marked and sum(weights) < places.needed + len(weights)
        if weak and judged.argmax() % len(_STATISTICS) == _P:
            # A p-value may follow data directly, so it does not vouch for the rows above it.
            break
        if judged.max() > 0:
            unseen.flat[judged.argmax()] = -np.inf
        elif not (weights or places.marked):
            break
        if any(each is not None for each in scores):
            weights.append(max(judged.max(), -2))
        end += 1
    mostly = 2 * sum(weight > 0 for weight in weights) >= len(weights)
    # Each further row is another chance to agree with some statistic.
    return (sum(weights) - 0.7 * len(weights[1:])) * mostly, range(start, end)


def evidence(
    columns: Iterable[np.ndarray], above: np.ndarray, row: int, fewest: int = 3
) -> np.ndarray | None:
    """For each of `_STATISTICS`. None if the row has no number to judge by."""
    total, judged = np.log([*_SHARES.values()]), False
    for numbers in columns:
        if math.isnan(value := numbers[row]):
            continue
        run = numbers[above]
        run = run[~np.isnan(run)]
        if len(run) < fewest or _carries_on(value, run):
            continue
        # A median is one of the values, which then says nothing of how crowded they are there.
        twin = int(len(run) % 2 == 1 and run[-1] != value == np.median(run))
        chances = _chances(value, run, twin)
        # A value that is common elsewhere in the column, such as a visit's number, is no surprise.
        common = max((np.count_nonzero(numbers == value) - 1 - twin) / len(numbers), 1e-300)
        total += np.where(chances > 0, -np.log(np.maximum(chances, common)), _MISMATCH)
        judged = True
        if total.max() < -4:
            break
    return total if judged else None


@np.errstate(all="ignore")
def dose_evidence(columns: Iterable[np.ndarray], fewest: int) -> float:
    """That the first row is a series of doses or days: in order, round, and far from the data."""
    runs = [(each[0], each[1:][~np.isnan(each[1:])]) for each in columns if not np.isnan(each[0])]
    runs = [(value, run) for value, run in runs if len(run) > 2 and run.std() > 0]
    doses = np.array([value for value, _ in runs])
    # Two digits each, or halvings of those, such as 12.5.
    rounded = all(any(float(f"{x:.2g}") == x for x in (dose, 8 * dose)) for dose in doses)
    if len({*doses}) < fewest or not rounded or len({*np.sign(np.diff(doses))} - {0}) > 1:
        return 0
    total = math.lgamma(len({*doses}) + 1) - math.log(2)
    for value, run in runs:
        unlike = min(2, *(abs(_decimals(run[:100]) - _decimals(x)) for x in (doses, value)))
        far = math.log1p((2 * np.abs(run - value).min() / run.std()) ** 2)
        total += far + math.log(10) * unlike - 0.5 if far else -3
    return float(total)


def _carries_on(value: float, run: np.ndarray) -> bool:
    """A group's code or a serial number may run on through the summaries."""
    step = value - run[-1]
    return abs(step) in (0, 1) and bool((np.diff(run[-20:]) == step).all())


def _decimals(numbers: np.ndarray | float) -> int:
    scaled = numbers * _SCALES
    whole = (np.abs(scaled - scaled.round()) <= 1e-12 * np.abs(scaled)).all(axis=1)
    return int(whole.argmax()) if whole.any() else len(_SCALES)


@np.errstate(all="ignore")
def _chances(value: float, run: np.ndarray, twin: int) -> np.ndarray:
    """That an observation would lie as near each statistic as this; 0 where it is not near."""
    n, ordered, mean = len(run), np.sort(run), run.mean()
    sd = math.sqrt(((run - mean) ** 2).sum() / (n - 1))
    shown, measured = _decimals(value), _decimals(run[-100:])
    rounding = 0.5 * 10.0**-shown + 1e-12 * abs(value)
    # A sheet that was saved as displayed calculated with more digits than its cells now show.
    slack = 0.6 * 10.0**-measured / math.sqrt(n) if measured else 0
    quartiles = np.interp([(n - 1) / 4, 3 * (n - 1) / 4], np.arange(n), ordered)
    like_p = n > 2 and value > 0 < sd and (shown > measured or ordered[0] > 1)
    expected = {
        "sum": (mean * n, slack * n),
        "mean": (mean, slack),
        "sd": (sd, slack),
        "sem": (sd / math.sqrt(n), slack / math.sqrt(n)),
        "p": (0.5 if like_p else np.nan, 0.5),
        "median": ((ordered[n // 2] + ordered[(n - 1) // 2]) / 2, 0),
        "population sd": (sd * math.sqrt(1 - 1 / n), 0),
        "n": (n, -rounding / 2 if shown == 0 else -np.inf),
        "min": (ordered[0], 0),
        "max": (ordered[-1], 0),
        "cv": (100 * sd / mean, 0),
        "variance": (sd**2, 0),
        "geometric mean": (np.exp(np.log(run).mean()), 0),
        "q1": (quartiles[0], 0),
        "q3": (quartiles[1], 0),
    }
    targets, leeway = np.array([expected[name] for name in _STATISTICS]).T
    errors = np.abs(value - targets)
    widths = np.maximum(errors, rounding)
    widths[_P] = 0.5 if value < 1 else np.inf
    # The density of the observations near the value, from its third nearest neighbour.
    distances, k = np.sort(np.abs(run - value))[twin:], min(3, n - twin)
    near = np.maximum(distances.searchsorted(widths), k * np.fmin(widths / distances[k - 1], 1))
    if value < 1 and n <= 50 and ordered[0] - 1 > 2 * sd > 0:
        # So far from a few values, observations are rarer than their distance suggests.
        near[_P] /= 12 * ((ordered[0] - 1) / sd) ** 2
    finer = 0.1 ** min(max(shown - measured, 0), 2)
    return np.where(errors <= rounding + leeway, near / n * finer, 0)
