"""The interval that the report gives, or why it gives none.

Resamples hold no value beyond the sample's own, so all five bootstrap intervals are too narrow when
the sample has missed a long tail. The allowances here were set by the coverage table in the docs.
"""

import numpy as np

from twinfer.formatting import count
from twinfer.kinds.bootstrap.sample import Replicates, Sample
from twinfer.kinds.bootstrap.settings import WIDEST_STUDENTIZED, Settings
from twinfer.resampling.intervals import Bounds
from twinfer.stats import order_statistics
from twinfer.stats.student import critical_value, satterthwaite

_FEWEST = 10
_SMALL_STRATUM = 5
_SIDES = np.array([-1, 1])
_KURTOSIS_UNKNOWN_BELOW = 200


def leading(
    sample: Sample, drawn: Replicates, bounds: dict[str, Bounds], settings: Settings
) -> tuple[str, Bounds]:
    """Its name and its bounds, or `none` with a note of what a reliable interval needs."""
    name = "widened" if not settings.quantile else "percentile" if settings.group else "rank"
    if needs := _lacking(sample, settings):
        return "none", Bounds(note=needs)
    if name == "rank":
        return name, _by_ranks(sample, settings)
    if name == "percentile":
        name = name if bounds[name].width > 0 else "bca"
        return name, bounds[name]
    # Resamples that lack a gross outlier can stretch the studentized interval without limit.
    stable = bounds["studentized"].width < WIDEST_STUDENTIZED * bounds["bca"].width
    resampled = bounds["studentized" if stable else "bca"]
    by_formula = {"mean": _of_mean, "correlation": _of_correlation}
    lower, upper = by_formula.get(settings.statistic, _of_spread)(sample, drawn, settings)
    return name, Bounds(min(lower, resampled.lower), max(upper, resampled.upper))


def _lacking(sample: Sample, settings: Settings) -> str:
    p, each = settings.quantile, " in each group" if settings.group else ""
    for_ranks = order_statistics.fewest_for_interval(p, settings.confidence) if p else 0
    needed = for_ranks if p and not settings.cluster else _FEWEST
    if min(map(sample.units_in, sample.groups)) < needed:
        return f"at least {count(needed, 'cluster' if settings.cluster else 'value')}{each}"
    if p and min(_effective_size(sample, rows, p) for rows in sample.groups) < for_ranks:
        return f"more clusters, worth at least {for_ranks:,} independent values{each}"
    if p and settings.group and sample.stratum_sizes.mean() < _SMALL_STRATUM:
        return f"strata of at least {_SMALL_STRATUM} on average"
    if settings.scheme == "parametric" and (settings.group or not p) and not sample.looks_normal:
        return "values that look normal, or resamples that do not assume so"
    return ""


def _effective_size(sample: Sample, rows: np.ndarray, p: float) -> float:
    """How many independent rows say as much about a quantile as these do (Woodruff 1952)."""
    if sample.units.of_row is None:
        return len(rows)
    values, units = sample.values[0, rows], sample.units_in(rows)
    sides = np.sign(values - np.quantile(values, p))
    sides -= sides.mean()
    inflation = sample.variance(sample.by_unit(sides, rows)) / (sides @ sides)
    few = (critical_value(0.95, units - 1) / critical_value(0.95)) ** 2
    return len(rows) / max(1, inflation * few)


def _by_ranks(sample: Sample, settings: Settings) -> Bounds:
    ordered, p = np.sort(sample.values[0]), settings.quantile or 0.5
    size = _effective_size(sample, sample.groups[0], p)
    tied = not np.diff(ordered).all()
    ranks = order_statistics.bounding_ranks(size, p, settings.confidence, whole=tied)
    lower, upper = order_statistics.at_position(ordered, ranks * (len(ordered) + 1) / (size + 1))
    return Bounds(lower, upper, "The values at both ranks are the same." * bool(lower == upper))


def _of_mean(sample: Sample, drawn: Replicates, settings: Settings) -> np.ndarray:
    """Student's or Welch's interval, stretched on the side of the longer tail."""
    squares = np.bincount(sample.units.stratum, drawn.influence**2)
    df = satterthwaite(squares, sample.stratum_sizes - 1)
    reach = critical_value(settings.confidence, df) * sample.variance(drawn.influence) ** 0.5
    return drawn.estimate + _SIDES * reach * (1 + np.maximum(0, 12 * _SIDES * drawn.acceleration))


def _of_correlation(sample: Sample, drawn: Replicates, settings: Settings) -> np.ndarray:
    """Fisher's interval, with a standard error that grows as a few rows come to decide it."""
    ends = []
    for rows, r in zip(sample.groups, np.clip(drawn.by_group, -1 + 1e-15, 1 - 1e-15), strict=True):
        x, y = _standardised(sample.values.take(rows, axis=1))
        influence = sample.by_unit(x * y - r * (x * x + y * y) / 2, rows) / len(rows)
        n, kurtosis = sample.units_in(rows), max(np.mean(np.square(z * z)) for z in (x, y))
        error = sample.variance(influence) ** 0.5 / (1 - r * r) * (1 + kurtosis / len(rows))
        t, normal = critical_value(settings.confidence, [n - 2, np.inf])
        reach = max(t * error, normal / np.sqrt(len(rows) - 3))
        ends.append(np.tanh(np.arctanh(r) + reach * _SIDES))
    return _combined(drawn, ends)


def _of_spread(sample: Sample, drawn: Replicates, settings: Settings) -> np.ndarray:
    """A t interval of the logarithm, whose upper bound allows for a tail beyond the sample."""
    ends = []
    for rows, estimate in zip(sample.groups, drawn.by_group, strict=True):
        z, n = _standardised(sample.values[0, rows]), sample.units_in(rows)
        of_mean = estimate * z * (settings.statistic == "cv")
        error = sample.variance(sample.by_unit((z * z - 1) / 2 - of_mean, rows)) ** 0.5 / len(rows)
        if n < _KURTOSIS_UNKNOWN_BELOW:
            error = max(error, (2 * len(rows) - 2) ** -0.5)
        squares = z * z
        shape = min(abs(np.mean(squares * z)) + max(np.mean(squares**2) - 3, 0) / 4, 2)
        unseen = 2 / n + shape / np.sqrt(n)
        t = critical_value(settings.confidence, n - 1)
        ends.append(estimate * np.exp(t * np.array([-error, error + unseen])))
    return _combined(drawn, ends)


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=-1, keepdims=True)) / values.std(axis=-1, keepdims=True)


def _combined(drawn: Replicates, ends: list[np.ndarray]) -> np.ndarray:
    """A difference's bounds from those of its groups (Zou and Donner 2008)."""
    if len(ends) == 1:
        return ends[0]
    reference, other = (own - at for own, at in zip(ends, drawn.by_group, strict=True))
    return drawn.estimate + np.hypot(other, reference[::-1]) * _SIDES
