"""Tests and intervals for the difference between two groups."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.formatting import count
from twinfer.kinds.two_groups import permutation, ranks, t_tests
from twinfer.kinds.two_groups.effect_size import standardised_differences
from twinfer.kinds.two_groups.samples import Samples, split
from twinfer.kinds.two_groups.settings import Settings
from twinfer.kinds.two_groups.shape import describe_shape
from twinfer.results import Results

Row = dict[str, Any]

_COLUMNS = ["test", "estimate", "std_error", "lower", "upper", "statistic", "df", "p_value"]


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    samples = split(data, settings)
    level = settings.confidence
    if samples.paired:
        leading = t_tests.one_sample(samples.differences)
        rows = {
            "paired": _t_row(leading, level),
            "wilcoxon": asdict(ranks.signed_rank(_without_rounding_error(samples), level)),
        }
    else:
        leading = t_tests.welch(samples.other, samples.reference)
        rows = {
            "welch": _t_row(leading, level),
            "student": _t_row(t_tests.student(samples.other, samples.reference), level),
            "mann_whitney": asdict(ranks.mann_whitney(samples.other, samples.reference, level)),
            "permutation": _permutation_row(samples, leading, level, seed),
        }
    rows |= _claim_rows(leading, settings)
    tests = pd.DataFrame([{"test": name, **row} for name, row in rows.items()], columns=_COLUMNS)
    if settings.log:
        tests[["estimate", "lower", "upper"]] = np.exp(tests[["estimate", "lower", "upper"]])
    first, second = len(samples.reference), len(samples.other)
    unpaired = len(data.frame) - first - second
    return Results(
        tables={
            "tests": tests,
            "groups": _groups(samples, settings),
            "effect_sizes": standardised_differences(samples, leading.estimate, level),
        },
        facts={
            "levels": list(samples.levels),
            "sizes": count(first, "pair") if samples.paired else f"{first:,} and {second:,}",
            "exact": [name for name, row in rows.items() if row.get("exact")],
            "arrangements": rows.get("permutation", {}).get("arrangements"),
            "shape": describe_shape(samples, leading),
        },
        excluded={"with no partner": unpaired} if unpaired else {},
    )


def _t_row(difference: t_tests.Difference, level: float) -> Row:
    lower, upper = difference.limits(level)
    tested = {"statistic": difference.statistic(), "p_value": difference.p_value}
    return asdict(difference) | {"lower": lower, "upper": upper} | tested


def _permutation_row(
    samples: Samples, welch: t_tests.Difference, level: float, seed: np.random.SeedSequence
) -> Row:
    if min(len(samples.reference), len(samples.other)) > permutation.MAX_SMALLER_GROUP:
        return {}
    rng = np.random.default_rng(seed)
    test = permutation.permutation_test(samples.other, samples.reference, level, rng)
    return asdict(test) | {"estimate": welch.estimate, "statistic": welch.statistic()}


def _without_rounding_error(samples: Samples) -> np.ndarray:
    """1.3 − 1.1 and 2.4 − 2.2 are a tie, though not in floating point."""
    largest = max(np.abs(samples.reference).max(), np.abs(samples.other).max())
    return samples.differences.round(13 - int(np.ceil(np.log10(largest))))


def _claim_rows(difference: t_tests.Difference, settings: Settings) -> dict[str, Row]:
    """Each claim's limits are those that clear its bounds exactly when its p is small enough."""

    def one_sided(bound: float, level: float) -> Row:
        p_value = difference.p_above(bound) if bound < 0 else difference.p_below(bound)
        tested = {"statistic": difference.statistic(bound), "p_value": p_value}
        return _t_row(difference, level) | tested

    rows = {}
    if (bound := settings.inferiority_bound) is not None:
        rows["non_inferiority"] = one_sided(bound, settings.confidence)
    if bounds := settings.equivalence_bounds:
        sides = [one_sided(bound, 2 * settings.confidence - 1) for bound in bounds]
        rows["equivalence"] = max(sides, key=lambda row: row["p_value"])
    return rows


def _groups(samples: Samples, settings: Settings) -> pd.DataFrame:
    """Summaries in the outcome's unit. `estimate` is the mean, or the geometric mean."""
    restore = np.exp if settings.log else np.asarray
    rows = []
    for level, values in zip(samples.levels, (samples.reference, samples.other), strict=True):
        centre = t_tests.one_sample(values)
        estimate, lower, upper = restore([centre.estimate, *centre.limits(settings.confidence)])
        measured = restore(values)
        # A power of two keeps the squares in range, and rounds nothing.
        size = 2.0 ** np.frexp(np.abs(measured).max())[1]
        q1, median, q3 = np.quantile(measured, [0.25, 0.5, 0.75])
        rows.append(
            {
                "level": level,
                "n": len(values),
                "mean": measured.mean(),
                "sd": size * (measured / size).std(ddof=1),
            }
            | {"median": median, "q1": q1, "q3": q3}
            | {"estimate": estimate, "lower": lower, "upper": upper}
        )
    return pd.DataFrame(rows)
