"""Means, SDs, CVs and correlations: smooth functions of the totals of a few powers."""

from collections.abc import Iterator

import numpy as np

from twinfer.kinds.bootstrap.sample import APPROXIMATED_ABOVE, Replicates, Sample, joined
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.kinds.bootstrap.smoothing import Model
from twinfer.resampling.engine import Units, count_batches, pooled_batches
from twinfer.resampling.intervals import acceleration
from twinfer.resampling.pools import pool, pool_starts
from twinfer.stats.normality import skewness

# In fewer rows, one set of new values is too coarse to stand for a group's model.
_FEWEST_FOR_POPULATION = 1000
_OUTLYING = 300
_COMPLEX_STEP = 1e-20


class _Statistic:
    """Totals have a row for each power in each group, and a column for each resample."""

    def __init__(self, name: str, sample: Sample) -> None:
        self._name = name
        groups = [sample.values.take(rows, axis=1) for rows in sample.groups]
        # Standardised values keep sums of squares accurate in any unit.
        self._means = [values.mean(axis=1) for values in groups]
        self._spreads = [values.std(axis=1) for values in groups]
        self._members = np.zeros((len(groups), sample.values.shape[1]))
        for member, rows in zip(self._members, sample.groups, strict=True):
            member[rows] = 1

    def powers(self, values: np.ndarray) -> np.ndarray:
        """What is totalled, from values whose first axis is the columns and last the rows."""
        powers = []
        for member, means, spreads in zip(self._members, self._means, self._spreads, strict=True):
            z = [(v - m) * (member / s) for v, m, s in zip(values, means, spreads, strict=True)]
            powers += [np.broadcast_to(member, z[0].shape), *z]
            if self._name != "mean":
                powers += [first * second for i, first in enumerate(z) for second in z[i:]]
        return np.stack(powers)

    def by_group(self, totals: np.ndarray) -> list[np.ndarray]:
        parts = totals.reshape(len(self._members), -1, *totals.shape[1:])
        return [
            self._of_group(part, means[0], spreads[0])
            for part, means, spreads in zip(parts, self._means, self._spreads, strict=True)
        ]

    def _of_group(self, totals: np.ndarray, centre: float, spread: float) -> np.ndarray:
        if self._name == "correlation":
            n, x, y, xx, xy, yy = totals
            scale = np.sqrt(_about_mean(xx, x, n) * _about_mean(yy, y, n))
            return np.where(scale.real > 0, (xy - x * y / n) / scale, np.nan)
        n, x = totals[:2]
        mean = centre + spread * x / n
        if self._name == "mean":
            return mean
        sd = spread * np.sqrt(_about_mean(totals[2], x, n) / (n - 1))
        if self._name == "sd":
            return sd
        return np.where(np.abs(mean.real) > 1e-12 * centre, sd / mean, np.nan)

    def with_gradient(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The statistic and, by a complex step, its exact derivative in each total."""
        stepped = totals[:, None] + 1j * _COMPLEX_STEP * np.eye(len(totals))[..., None]
        return self._signed(totals), self._signed(stepped).imag / _COMPLEX_STEP

    def _signed(self, totals: np.ndarray) -> np.ndarray:
        *reference, value = self.by_group(totals)
        return value - reference[0] if reference else value


def _about_mean(squares: np.ndarray, total: np.ndarray, n: np.ndarray) -> np.ndarray:
    """A sum of squares, which is exactly 0 for a resample of equal values."""
    centred = squares - total * total / n
    return np.where(centred.real > 1e-12 * squares.real, centred, 0)


def _errors(
    influence: np.ndarray, counts: np.ndarray | float, widths: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Each resample's delta-method standard error, from the influence of its units or pools.

    Each stratum has `widths` of those, which stand for `sizes` units.
    """
    weighted = influence * counts
    squares = np.vecdot(weighted, influence)
    totals = np.add.reduceat(weighted, np.cumsum(widths) - widths, axis=-1)
    variance = squares - np.vecdot(totals, totals / sizes)
    return np.sqrt(np.where(variance > 1e-12 * squares, variance, 0))


# A resample that lacks a group, or has no spread, gives NaN and is counted.
@np.errstate(all="ignore")
def resample(sample: Sample, settings: Settings, seed: np.random.SeedSequence) -> Replicates:
    statistic = _Statistic(settings.statistic, sample)
    powers = statistic.powers(sample.values)
    if settings.cluster:
        powers = np.stack([sample.by_unit(row) for row in powers])
    totals = powers.sum(axis=1, keepdims=True)
    estimate, gradient = statistic.with_gradient(totals)
    influence = sample.centred(gradient[:, 0] @ powers)
    pooled, model = bool(sample.stratum_sizes.mean() > APPROXIMATED_ABOVE), None
    if settings.draws_new_values:
        pooled &= min(map(len, sample.groups)) >= _FEWEST_FOR_POPULATION
        model = Model(sample, settings.scheme)
    if model and not pooled:
        batches = _of_new_values(statistic, sample, model.batches(settings.resamples, seed))
        drawn = joined(batches, settings.resamples)
        # The third cumulant of the linear part is what the influence values' cubes estimate.
        speed = skewness(gradient[:, 0] @ drawn[2:]) / 6
    else:
        powers = statistic.powers(model.population(seed)) if model else powers
        pulls = sample.centred(gradient[:, 0] @ powers)
        batches = _of_counts(statistic, sample, settings, seed, powers, pulls if pooled else None)
        drawn, speed = joined(batches, settings.resamples), acceleration(pulls)
    by_group = [float(value[0]) for value in statistic.by_group(totals)]
    error = float(np.linalg.norm(influence))
    return Replicates(estimate[0], error, drawn[0], drawn[1], influence, speed, by_group, pooled)


def _of_counts(
    statistic: _Statistic,
    sample: Sample,
    settings: Settings,
    seed: np.random.SeedSequence,
    powers: np.ndarray,
    pool_by: np.ndarray | None,
) -> Iterator[np.ndarray]:
    """Each resample's statistic and its standard error."""
    widths = sizes = sample.stratum_sizes
    resamples, scheme = settings.resamples, settings.count_scheme
    if pool_by is None:
        draws = count_batches(Units(sample.units.stratum), resamples, seed, scheme)
    else:
        strata = map(_pooled_stratum, sample.by_stratum(powers), sample.by_stratum(pool_by))
        means, pools = zip(*strata, strict=True)
        powers, widths = np.hstack(means), np.array([*map(len, pools)])
        draws = pooled_batches(pools, resamples, seed, balanced=scheme == "balanced")
    for counts in (batch.astype(float) for batch in draws):
        estimates, gradient = statistic.with_gradient(powers @ counts.T)
        yield np.stack([estimates, _errors(gradient.T @ powers, counts, widths, sizes)])


def _of_new_values(
    statistic: _Statistic, sample: Sample, batches: Iterator[np.ndarray]
) -> Iterator[np.ndarray]:
    """The same, and then its totals."""
    sizes = sample.stratum_sizes
    for powers in map(statistic.powers, batches):
        totals = powers.sum(axis=-1)
        estimates, gradient = statistic.with_gradient(totals)
        errors = _errors(np.einsum("kb,kbn->bn", gradient, powers), 1.0, sizes, sizes)
        yield np.vstack([estimates, errors, totals])


def _pooled_stratum(powers: np.ndarray, influence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pool units of nearly equal influence: their mean powers, and the pools' sizes.

    Outlying units stay single, as a resample that lacks one gives the next more influence.
    """
    if len(influence) <= 2 * _OUTLYING:
        return pool(powers, np.arange(len(influence)))
    by_size = np.argsort(np.square(powers).sum(axis=0), kind="stable")
    rest, outlying = by_size[:-_OUTLYING], by_size[-_OUTLYING:]
    rest = rest[np.argsort(influence[rest], kind="stable")]
    starts = np.r_[pool_starts(influence[rest]), len(rest) : len(influence)]
    return pool(powers[:, np.r_[rest, outlying]], starts)
