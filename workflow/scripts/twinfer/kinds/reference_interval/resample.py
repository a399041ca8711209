"""The limits of every resample, by every method."""

from collections.abc import Callable

import numpy as np
from scipy import special

from twinfer.kinds.reference_interval import box_cox
from twinfer.kinds.reference_interval.methods import Limits
from twinfer.kinds.reference_interval.outliers import Screen
from twinfer.kinds.reference_interval.robust import Biweight
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.kinds.reference_interval.tally import Tally
from twinfer.resampling.engine import generator, pooled_batches
from twinfer.resampling.intervals import Bounds, Distribution, acceleration
from twinfer.resampling.totals import totals
from twinfer.stats.order_statistics import Ranked, recording_step, resampled_at

Estimator = Callable[[np.ndarray], np.ndarray]

# Enough resamples to share each call's overhead, and the tables behind median distances.
_BATCH = 2500
_MOST_FAILED = 0.1
_FAILED = "Too many resamples have too few different values."


def add_bootstrap_bounds(
    limits: dict[str, Limits],
    ordered: np.ndarray,
    screen: Screen | None,
    settings: Settings,
    seed: np.random.SeedSequence,
) -> None:
    """Resample all the values. Given a screen, remove each resample's own outliers."""
    n, shares = len(ordered), np.array(list(settings.shares.values()))
    by_rank = "nonparametric" in limits and not screen
    counted = {name: own for name, own in limits.items() if name != "nonparametric" or screen}
    drawn = _from_counts(ordered, counted, screen, settings, seed) if counted else {}
    if by_rank:
        rng = generator(seed, "ranks")
        # A quantile's influence takes just two values.
        speeds = [acceleration(np.array([p - 1, p]), n * np.array([p, 1 - p])) for p in shares]
        values = resampled_at(ordered, shares * (n + 1), settings.resamples, rng)
        drawn["nonparametric"] = values, np.array(speeds)
    step, failed = recording_step(ordered), Bounds(note=_FAILED)
    for name, own in limits.items():
        own.bounds |= {"percentile": [], "bca": []}
        for estimate, replicates, speed in zip(own.estimates, *drawn[name], strict=True):
            spread = Distribution(estimate, replicates, settings.confidence)
            enough = len(spread.ordered) >= (1 - _MOST_FAILED) * settings.resamples
            own.bounds["percentile"].append(spread.percentile() if enough else failed)
            own.bounds["bca"].append(spread.bca(speed, step) if enough else failed)


def _from_counts(
    ordered: np.ndarray,
    limits: dict[str, Limits],
    screen: Screen | None,
    settings: Settings,
    seed: np.random.SeedSequence,
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By method, a row of resampled values and an acceleration for each limit."""
    shares = np.array(list(settings.shares.values()))
    tally = Tally.to_resample(ordered, _quantiles_used(ordered, screen, shares))
    estimators = [estimator(name, tally, shares, own.fit) for name, own in limits.items()]
    remove = screen.remover(tally.values) if screen else np.asarray

    def all_limits(counts: np.ndarray) -> np.ndarray:
        kept = remove(counts)
        return np.vstack([limits_of(kept) for limits_of in estimators])

    own = np.concatenate([own.estimates for own in limits.values()])[:, None]
    batches, moves = [], np.zeros((len(own), len(tally.values)))
    for counts in pooled_batches([tally.sizes], settings.resamples, seed, batch=_BATCH):
        batches.append(all_limits(counts))
        shifts = np.nan_to_num(batches[-1] - own, posinf=0, neginf=0)
        moves += totals(shifts, counts.T) - shifts.sum(axis=1, keepdims=True) * tally.sizes
    values = np.hstack(batches)
    if len(tally.values) < len(Tally.of(ordered).values):
        # Pooling moves a limit a little, and by as much in each resample.
        values += np.nan_to_num(own - all_limits(tally.counts), posinf=0, neginf=0)
    # As R's boot does, take a value's influence from how the limit moves with its count.
    speeds = np.array([acceleration(move / tally.sizes, tally.sizes) for move in moves])
    parts = zip(limits, np.split(values, len(limits)), np.split(speeds, len(limits)), strict=True)
    return {name: (part, speed) for name, part, speed in parts}


def _quantiles_used(ordered: np.ndarray, screen: Screen | None, shares: np.ndarray) -> list[float]:
    if not screen:
        return [0.5]
    low, high = np.searchsorted(ordered, screen.fences()) / len(ordered)
    return [0.25, 0.75, low, high, *(low + (high - low) * np.r_[0.5, shares])]


def estimator(method: str, tally: Tally, shares: np.ndarray, fit: box_cox.Fit | None) -> Estimator:
    """A function from a batch of counts to limits, of shape (shares, resamples)."""
    z = special.ndtri(shares)[:, None]
    if method == "nonparametric":

        def by_rank(counts: np.ndarray) -> np.ndarray:
            ranked = Ranked(tally.values, counts)
            return ranked.at(shares[:, None] * (ranked.n + 1))

        return by_rank
    if method == "robust":
        return Biweight(tally, shares, rough=True)
    if method == "box_cox" and fit:
        refit = box_cox.Refits(fit, tally.values)

        def after_transforming(counts: np.ndarray) -> np.ndarray:
            bend, mean, sd = refit(counts)
            return fit.scale.back(mean + z * sd, bend)

        return after_transforming
    median = tally.median
    powers = (tally.values - median) ** np.arange(3)[:, None]

    def by_moments(counts: np.ndarray) -> np.ndarray:
        n, total, squares = totals(powers, counts)
        return median + total / n + z * np.sqrt(np.maximum(squares - total**2 / n, 0) / (n - 1))

    return by_moments
