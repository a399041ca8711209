"""Medians and other quantiles (R's type 7)."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from twinfer.kinds.bootstrap.sample import APPROXIMATED_ABOVE, Replicates, Sample, joined
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.kinds.bootstrap.smoothing import Model
from twinfer.resampling.engine import Units, count_batches, generator
from twinfer.resampling.intervals import acceleration
from twinfer.stats.order_statistics import Ranked, at_position, resampled_at
from twinfer.stats.student import critical_value

_Z = critical_value(0.95)
# Lyapunov's ratio, below which a sum is as good as normal. For a median it is 1 / √n.
_NEARLY_NORMAL = 0.05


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
    model = Model(sample, settings.scheme) if settings.draws_new_values else None
    plain = settings.scheme == "ordinary" and not (settings.strata or settings.cluster)
    moves = None if plain else _moves_of_rank(sample, settings, p, seed, model)
    batches: Iterable[list[np.ndarray]]
    if plain:
        rng, resamples = generator(seed, "ranks"), settings.resamples
        groups = [outcome[order] for order in orders]
        batches = [[resampled_at(own, _positions(p, len(own)), resamples, rng) for own in groups]]
    elif moves is not None:
        batches = [[*map(partial(_moved, model or outcome, p), orders, moves)]]
    elif model:
        batches = (
            [at_position(np.sort(new.take(o, axis=1)), _positions(p, len(o))).T for o in orders]
            for [new] in model.batches(settings.resamples, seed)
        )
    else:
        batches = _of_counts(sample, settings, p, seed, orders)
    estimates, errors = joined((_combine(own, sample.signs) for own in batches), settings.resamples)
    if model:
        # A model's quantile is not the sample's, so carry resamples' errors over to the sample's.
        estimates += estimate - np.dot(sample.signs, [model.quantile(o, p) for o in orders])
    influence, by_group = _influence(sample, p, orders, own), [float(group[1]) for group in own]
    speed = acceleration(influence)
    return Replicates(
        estimate, error, estimates, errors, influence, speed, by_group, moves is not None
    )


def _moves_of_rank(
    sample: Sample, settings: Settings, p: float, seed: np.random.SeedSequence, model: Model | None
) -> np.ndarray | None:
    """How far each group's quantile moves in each resample, if that is as good as normal.

    It moves by as many ranks as the count below it changes (Bahadur 1966), and that count is a
    sum over the units drawn.
    """
    if len(sample.units) <= APPROXIMATED_ABOVE:
        return None
    outcome, parts = (model.population(seed) if model else sample.values)[0], []
    for rows in sample.groups:
        values = outcome[rows]
        at = np.quantile(values, p)
        # Among ties, the quantile moves only when the nearer end of their run crosses it.
        sides = [side for side in (values < at, values <= at) if 0 < side.mean() < 1]
        below = min(sides, key=lambda side: abs(side.mean() - p))
        parts.append(sample.centred(sample.by_unit(below - below.mean(), rows)))
    if not all(np.sum(abs(own) ** 3) < _NEARLY_NORMAL * (own @ own) ** 1.5 for own in parts):
        return None
    root = np.linalg.qr(np.transpose(parts), mode="r")
    moves = generator(seed, "ranks").standard_normal((settings.resamples, len(parts))) @ root
    return (moves - moves.mean(axis=0) * (settings.scheme == "balanced")).T


def _moved(
    source: Model | np.ndarray, p: float, order: np.ndarray, moves: np.ndarray
) -> np.ndarray:
    ranks = _positions(p, len(order))[:, None] + moves
    if isinstance(source, Model):
        return source.near_quantiles(order, ranks / (len(order) + 1))
    return at_position(source[order], ranks)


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
