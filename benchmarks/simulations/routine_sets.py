"""Simulated routine results, in which disease moves each person by a skewed, random amount."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import boxcox, inv_boxcox

# Each has a mean near 1, and all but the last two begin at 0.
SHIFTS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "exponential": lambda rng, n: rng.exponential(1, n),
    "gamma": lambda rng, n: rng.gamma(2, 0.5, n),
    "lognormal": lambda rng, n: rng.lognormal(-0.2, 0.6, n),
    "half_t": lambda rng, n: np.abs(rng.standard_t(4, n)),
    "two_diseases": lambda rng, n: rng.gamma(4, np.where(rng.random(n) < 0.7, 0.16, 0.45)),
    "threshold": lambda rng, n: 0.35 + rng.exponential(0.65, n),
    "pareto": lambda rng, n: 0.25 + 2.25 * rng.pareto(4, n),
}


@dataclass(frozen=True)
class Simulated:
    name: str
    values: np.ndarray
    limits: dict[str, float]
    z_score: Callable[[float], float]


def simulate(shape: str, rng: np.random.Generator) -> Simulated:
    """5% to 40% are ill, moved by 2 to 5 SDs on average: upwards, downwards or both ways."""
    n, power = (
        rng.choice([1_000, 5_000, 20_000, 100_000]),
        rng.choice([0, rng.random(), 1], p=[0.3, 0.5, 0.2]),
    )
    median, spread = rng.uniform(10, 100), rng.uniform(0.04, 0.55 - 0.37 * power)
    ill = rng.random(n) < rng.uniform(0.05, 0.4)
    upwards = rng.random(n) < rng.choice([1, 1, 0.8, 0.5, 0.1])
    shift = ill * np.where(upwards, 1, -1) * rng.uniform(2, 5) * SHIFTS[shape](rng, n)
    scores = rng.normal(size=n)
    values = np.nan_to_num(inv_boxcox(spread * np.minimum(scores + shift, 50), power))
    if rng.random() < 0.3:
        # A rise is added to the result itself, not to its transform.
        added = inv_boxcox(spread * scores, power) + shift * (inv_boxcox(2 * spread, power) - 1) / 2
        values = np.where(upwards, np.nan_to_num(added), values)
    lower, upper = median * inv_boxcox(spread * np.array([-1.96, 1.96]), power)
    return Simulated(
        shape,
        (median * values).round(0 if median * spread > 6 else 1),
        {"lower": lower, "upper": upper},
        lambda value: boxcox(max(value, 1e-20) / median, power) / spread,
    )


def sets(count: int, rng: np.random.Generator) -> Iterator[Simulated]:
    return (simulate(list(SHIFTS)[index % len(SHIFTS)], rng) for index in range(count))
