"""How often each 95% bootstrap interval holds the true value. Prints the table in the docs.

Usage: python benchmarks/simulations/bootstrap_coverage.py [SAMPLES]
"""

import math
import sys
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.kinds.bootstrap.classical import analyse
from twinfer.kinds.bootstrap.settings import Settings

RESAMPLES = 1000
SIZES = (20, 100)
LOG_SD = 0.5
MEAN, CV = math.exp(LOG_SD**2 / 2), math.sqrt(math.expm1(LOG_SD**2))
Draw = Callable[[np.random.Generator, int], dict[str, Any]]


def lognormal(rng: np.random.Generator, n: int) -> dict[str, Any]:
    return {"y": rng.lognormal(0, LOG_SD, n)}


def correlated(rng: np.random.Generator, n: int) -> dict[str, Any]:
    x, noise = rng.standard_normal((2, n))
    return {"x": x, "y": 0.6 * x + 0.8 * noise}


def two_groups(rng: np.random.Generator, n: int) -> dict[str, Any]:
    other = np.arange(n) % 2
    return {"y": lognormal(rng, n)["y"] * (1 + other), "g": pd.Categorical(other.astype(str))}


def clustered(rng: np.random.Generator, n: int) -> dict[str, Any]:
    cluster = np.repeat(np.arange(n), rng.integers(1, 6, n))
    y = rng.standard_normal(n)[cluster] + rng.standard_normal(len(cluster))
    return {"y": y, "c": pd.Categorical(cluster)}


CASES: dict[str, tuple[Draw, float, dict[str, Any]]] = {
    "Mean": (lognormal, MEAN, {}),
    "SD": (lognormal, MEAN * CV, {"statistic": "sd"}),
    "CV": (lognormal, CV, {"statistic": "cv"}),
    "Median": (lognormal, 1, {"statistic": "median"}),
    "90th percentile": (
        lognormal,
        math.exp(LOG_SD * NormalDist().inv_cdf(0.9)),
        {"statistic": "quantile", "p": 0.9},
    ),
    "Correlation": (correlated, 0.6, {"statistic": "correlation", "second": "x"}),
    "Difference of means": (two_groups, MEAN, {"group": "g"}),
    "Difference of medians": (two_groups, 1, {"statistic": "median", "group": "g"}),
    "Mean, n clusters": (clustered, 0, {"cluster": "c"}),
}


def coverage(case: str, n: int, samples: int) -> pd.Series:
    draw, truth, options = CASES[case]
    settings = Settings(kind="bootstrap", data="-", outcome="y", resamples=RESAMPLES, **options)
    rng, hits = np.random.default_rng(n), []
    for index in range(samples):
        data = Data(pd.DataFrame(draw(rng, n)), "-", n)
        intervals = analyse(data, settings, np.random.SeedSequence(index))["intervals"]
        lower, upper = intervals["lower"].to_numpy(), intervals["upper"].to_numpy()
        hits.append((lower <= truth) & (truth <= upper))
    return pd.Series(100 * np.mean(hits, axis=0), index=intervals["interval"])


def main(samples: int) -> None:
    print("| Statistic | n | `normal` | `basic` | `percentile` | `bca` | `studentized` |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for case in CASES:
        for n in SIZES:
            cells = " | ".join(f"{share:.0f}" for share in coverage(case, n, samples))
            print(f"| {case} | {n} | {cells} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
