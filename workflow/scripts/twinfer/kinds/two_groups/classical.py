"""Tests and intervals for the difference between two groups.

The t tests are written out because SciPy's give no standard error, which the margins need.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.estimates import Estimate
from twinfer.kinds.two_groups import permutation, ranks
from twinfer.kinds.two_groups.binary import classical as binary
from twinfer.kinds.two_groups.effect_size import standardised_differences
from twinfer.kinds.two_groups.facts import Exactness
from twinfer.kinds.two_groups.samples import Samples, group_rows, is_binary, split
from twinfer.kinds.two_groups.settings import Settings
from twinfer.kinds.two_groups.shape import describe_shape
from twinfer.results import Results, as_facts
from twinfer.stats.margins import margin_tests, t_tested
from twinfer.stats.student import critical_value, satterthwaite, two_sided_p
from twinfer.stats.summaries import Summary, summarise

_COLUMNS = ["test", "estimate", "std_error", "lower", "upper", "statistic", "df", "p_value"]


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    if is_binary(data, settings):
        return binary.analyse(data, settings)
    samples, level = split(data, settings), settings.confidence
    found, exact = _paired(samples, level) if samples.paired else _unpaired(samples, level, seed)
    leading = found[0]
    found += margin_tests(leading, settings.claims)
    tests = pd.DataFrame([vars(test) | {"test": test.method} for test in found], columns=_COLUMNS)
    if settings.on_ratio_scale:
        tests[["estimate", "lower", "upper"]] = np.exp(tests[["estimate", "lower", "upper"]])
    unpaired = len(data.frame) - sum(map(len, samples.groups))
    return Results(
        tables={
            "tests": tests,
            "groups": _groups(samples, settings),
            "effect_sizes": standardised_differences(samples, leading.estimate, level),
        },
        facts=as_facts(exact, describe_shape(samples, leading.std_error)),
        excluded={"with no partner": unpaired} if unpaired else {},
    )


def _mean(values: np.ndarray, level: float) -> Estimate:
    error, df = float(values.std(ddof=1)) / math.sqrt(len(values)), len(values) - 1
    return t_tested(Estimate("mean", float(values.mean()), std_error=error, df=df, level=level))


def _paired(samples: Samples, level: float) -> tuple[list[Estimate], Exactness]:
    # 1.3 − 1.1 and 2.4 − 2.2 are a tie, though not in floating point.
    largest = max(np.abs(values).max() for values in samples.groups)
    rounded = samples.differences.round(13 - math.ceil(math.log10(largest)))
    wilcoxon, exact = ranks.signed_rank(rounded, level)
    return [replace(_mean(samples.differences, level), method="paired"), wilcoxon], Exactness(exact)


def _unpaired(
    samples: Samples, level: float, seed: np.random.SeedSequence
) -> tuple[list[Estimate], Exactness]:
    reference, other = samples.groups
    welch, student = _t_tests(other, reference, level)
    rank, exact = ranks.mann_whitney(other, reference, level)
    permuted, exactness = Estimate("difference", math.nan), Exactness(exact)
    if min(len(other), len(reference)) <= permutation.MAX_SMALLER_GROUP:
        permuted, whole, arrangements = permutation.permutation_test(other, reference, welch, seed)
        exactness = Exactness(exact, whole, arrangements)
    return [welch, student, rank, replace(permuted, method="permutation")], exactness


def _t_tests(other: np.ndarray, reference: np.ndarray, level: float) -> list[Estimate]:
    """Welch's, in which variances may differ, and Student's."""
    # Shifting first keeps the digits that a large common offset would cancel.
    gap = float((other - reference[0]).mean() - (reference - reference[0]).mean())
    n = np.array([len(other), len(reference)])
    variances = np.array([other.var(ddof=1), reference.var(ddof=1)])
    parts = variances / n
    by_method = {
        "welch": (parts.sum(), satterthwaite(parts, n - 1)),
        "student": (np.average(variances, weights=n - 1) * (1 / n).sum(), n.sum() - 2),
    }
    difference = Estimate("difference", gap, level=level)
    return [
        t_tested(replace(difference, std_error=math.sqrt(variance), df=float(df), method=method))
        for method, (variance, df) in by_method.items()
    ]


def _groups(samples: Samples, settings: Settings) -> pd.DataFrame:
    """Summaries in the outcome's unit. `estimate` is the mean, or the geometric mean."""
    restore = np.exp if settings.on_ratio_scale else np.asarray
    rows = []
    for level, values in zip(samples.levels, samples.groups, strict=True):
        summary, centre = summarise(restore(values)), _mean(values, settings.confidence)
        rows.append([level, *summary[:6], *restore(centre.span)])
    return pd.DataFrame(rows, columns=["level", *Summary._fields[:6], "estimate", "lower", "upper"])


@np.errstate(all="ignore")
def screen(data: Data, settings: Settings, columns: list[str]) -> pd.DataFrame | None:
    """The leading test of every column of ordinary numbers. Any other is left to `analyse`."""
    levels, log = data.frame[settings.group].cat.categories, settings.on_ratio_scale
    if len(levels) != 2 or settings.event or settings.measure or settings.claims:
        return None
    values = data.frame[columns].to_numpy(float).T
    usable = ~(values <= 0).any(axis=1) if log else True
    values = np.log(values) if log else values
    size = np.fmax(np.fmax.reduce(values, axis=1), -np.fmin.reduce(values, axis=1))
    reference, other = (values.take(rows, axis=1) for rows in group_rows(data, settings))
    if settings.pair_by:
        reference, other = reference + 0 * other, other + 0 * reference
    n, means, variances = np.stack([_moments(reference), _moments(other)], axis=1)
    estimate, variance = means[1] - means[0], (variances / n).sum(axis=0)
    df = satterthwaite(variances / n, n - 1)
    if settings.pair_by:
        variance, df = _moments(other - reference)[2] / n[0], n[0] - 1
    error, restore = np.sqrt(variance), np.exp if log else np.asarray
    reach = critical_value(settings.confidence, df) * error
    found = {
        "outcome": columns,
        "contrast": f"{levels[1]} - {levels[0]}",
        "measure": "ratio" if log else "difference",
        "n": n.sum(axis=0).astype(int),
        "estimate": restore(estimate),
        "std_error": error,
        "lower": restore(estimate - reach),
        "upper": restore(estimate + reach),
        "p_value": two_sided_p(estimate / error, df),
        "sd": np.nan if log else np.sqrt(variances.mean(axis=0)),
    }
    ordinary = (n.min(axis=0) > 1) & (error > 1e-6 * size) & (size > 1e-90) & (size < 1e90)
    return pd.DataFrame(found)[usable & ordinary]


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of each row, over the values present. NumPy's own warn where there are none."""
    present = ~np.isnan(values)
    n = np.count_nonzero(present, axis=1)
    mean = values.sum(axis=1, where=present) / n
    return n, mean, np.square(values - mean[:, None]).sum(axis=1, where=present) / (n - 1)
