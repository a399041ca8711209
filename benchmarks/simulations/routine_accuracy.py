"""Indirect limits where disease moves each person by a skewed, random amount, and how often a
`healthy` analysis warns of a mixture.

Prints figures in the docs. Usage: python benchmarks/simulations/routine_accuracy.py [SETS] [SEED]
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import boxcox, inv_boxcox

import twinfer
from twinfer.kinds.reference_interval.facts import Mixing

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
CLEAN: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal": lambda rng, n: rng.normal(100, 10, n),
    "lognormal": lambda rng, n: rng.lognormal(3, 0.6, n),
    "shifted lognormal": lambda rng, n: 10 + rng.lognormal(0, 1, n),
    "gamma": lambda rng, n: rng.gamma(2, 10, n),
    "Weibull": lambda rng, n: 10 * rng.weibull(1.5, n),
    "t on 5 degrees of freedom": lambda rng, n: 100 + 5 * rng.standard_t(5, n),
}


@dataclass(frozen=True)
class Simulated:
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
        (median * values).round(0 if median * spread > 6 else 1),
        {"lower": lower, "upper": upper},
        lambda value: boxcox(max(value, 1e-20) / median, power) / spread,
    )


def score(given: Simulated) -> dict[str, float]:
    start = time.process_time()
    frame = pd.DataFrame({"y": given.values})
    found = twinfer.analyse(frame, "reference_interval", outcome="y", population="routine")[
        "limits"
    ]
    seconds, truth = time.process_time() - start, list(given.limits.values())
    if found["estimate"].isna().any():
        return {"refused": 1, "seconds": seconds}
    errors = found["estimate"].map(given.z_score) - [*map(given.z_score, truth)]
    covered = (found["lower"] <= truth) & (found["upper"] >= truth)
    return {
        "error": errors.abs().mean(),
        "covered": covered.mean(),
        "refused": 0,
        "seconds": seconds,
    }


def warns(values: np.ndarray) -> bool:
    frame = pd.DataFrame({"y": values})
    results = twinfer.analyse(frame, "reference_interval", outcome="y", resamples=100)
    return bool(results.fact(Mixing).by_group["all"])


def main(count: int = 350, seed: int = 1) -> None:
    rng, rows = np.random.default_rng(seed), []
    for shape in np.resize(list(SHIFTS), count):
        given = simulate(shape, rng)
        rows.append({"shape": shape, "n": len(given.values)} | score(given))
    scores = pd.DataFrame(rows).set_index(["shape", "n"])
    for means in (scores.groupby("shape").mean(), scores.groupby("n").mean(), scores.mean()):
        print(means.round(3).to_string())
    for n in (120, 500, 1000):
        mixed = [warns(simulate(shape, rng).values[:n]) for shape in np.resize(list(SHIFTS), 42)]
        print(f"{n} values, mixed: {sum(mixed)} of {len(mixed)} warned")
    for name, draw in CLEAN.items():
        clean = [warns(draw(rng, n).round(2)) for n in (120, 500, 5000) * 15]
        print(f"{name}: {sum(clean)} of {len(clean)} warned")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
