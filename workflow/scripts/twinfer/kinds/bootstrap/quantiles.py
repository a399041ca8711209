"""Medians and other quantiles (R's type 7)."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from twinfer.kinds.bootstrap.sample import Replicates, Sample
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.kinds.bootstrap.smoothing import Model
from twinfer.resampling.engine import Units, count_batches, generator
from twinfer.resampling.intervals import acceleration
from twinfer.stats.order_statistics import Ranked, at_position, resampled_at

_Z = NormalDist().inv_cdf(0.975)


def _positions(p: float, n: np.ndarray | int) -> np.ndarray:
    """The quantile's rank, between the ranks that bound its 95% interval."""
    centre, reach = 1 + (n - 1) * p, _Z * np.sqrt(n * p * (1 - p))
    return np.array([centre - reach, centre, centre + reach])


def _combine(groups: list[np.ndarray], signs: list[int]) -> np.ndarray:
    """The statistic, and its standard error from the bounding ranks (McKean and Schrader 1984)."""
    estimate = sum(sign * centre for sign, (_, centre, _) in zip(signs, groups, strict=True))
    error = np.sqrt(sum((high - low) ** 2 for low, _, high in groups)) / (2 * _Z)
    return np.array([estimate, error])


def resample(
    sample: Sample, settings: Settings, p: float, seed: np.random.SeedSequence
) -> Replicates:
    outcome = sample.values[0]
    orders = [rows[np.argsort(outcome[rows], kind="stable")] for rows in sample.groups]
    own = [at_position(outcome[order], _positions(p, len(order))) for order in orders]
    estimate, error = _combine(own, sample.signs)
    if settings.draws_new_values:
        batches = _of_new_values(sample, settings, p, seed, [group[1] for group in own])
    elif settings.scheme == "ordinary" and not (settings.strata or settings.cluster):
        batches = _of_ranks([outcome[order] for order in orders], settings.resamples, p, seed)
    else:
        batches = _of_counts(sample, settings, p, seed, orders)
    estimates, errors = np.hstack([_combine(groups, sample.signs) for groups in batches])
    influence, by_group = _influence(sample, p, orders, own), [float(group[1]) for group in own]
    return Replicates(
        estimate, error, estimates, errors, influence, acceleration(influence), by_group
    )


def _of_ranks(
    groups: list[np.ndarray], resamples: int, p: float, seed: np.random.SeedSequence
) -> Iterator[list[np.ndarray]]:
    rng = generator(seed, "ranks")
    yield [resampled_at(values, _positions(p, len(values)), resamples, rng) for values in groups]


def _of_counts(
    sample: Sample,
    settings: Settings,
    p: float,
    seed: np.random.SeedSequence,
    orders: list[np.ndarray],
) -> Iterator[list[np.ndarray]]:
    groups = [sample.values[0, order] for order in orders]
    # Listing the rows by rank has their counts come in that order.
    units = Units(sample.units.stratum, sample.unit_of_row[np.concatenate(orders)])
    for counts in count_batches(units, settings.resamples, seed, settings.count_scheme):
        parts = np.split(counts, [len(group) for group in groups[:-1]], axis=1)
        ranked = map(Ranked, groups, parts)
        yield [group.at(_positions(p, group.n)) for group in ranked]


def _of_new_values(
    sample: Sample, settings: Settings, p: float, seed: np.random.SeedSequence, own: list[float]
) -> Iterator[list[np.ndarray]]:
    """A model's quantile is not the sample's, so carry resamples' errors over to the sample's."""
    model = Model(sample, parametric=settings.scheme == "parametric")
    shifts = [
        value - model.quantile(rows, p) for value, rows in zip(own, sample.groups, strict=True)
    ]
    for values in model.batches(settings.resamples, seed):
        yield [
            at_position(np.sort(values[0].take(rows, axis=1)), _positions(p, len(rows))).T + shift
            for rows, shift in zip(sample.groups, shifts, strict=True)
        ]


def _influence(
    sample: Sample, p: float, orders: list[np.ndarray], own: list[np.ndarray]
) -> np.ndarray:
    """In closed form, because the jackknife of a tied quantile is 0 over 0."""
    influence = np.zeros(sample.values.shape[1])
    for sign, order, (low, _, high) in zip(sample.signs, orders, own, strict=True):
        values, n = sample.values[0, order], len(order)
        below = np.clip(n * p - np.arange(n), 0, 1)
        if sample.units.of_row is not None or len(sample.stratum_sizes) > len(orders):
            # Which of several tied rows falls below is arbitrary, and must not favour any unit.
            _, tie, ties = np.unique(values, return_inverse=True, return_counts=True)
            below = (np.bincount(tie, below) / ties)[tie]
        influence[order] = sign * (high - low) * (p - below) / np.sqrt(n)
    return sample.centred(sample.by_unit(influence))
