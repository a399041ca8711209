"""How often a mixture's default analysis chooses rightly, and how often its intervals cover.

Usage: python benchmarks/simulations/mixture_coverage.py choices|coverage
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

import twinfer
from twinfer.errors import UserError

ROWS = 300
# Weights, means and SDs.
POPULATIONS = {
    "one normal": ([1], [0], [1]),
    "two components": ([0.4, 0.6], [0, 4], [1, 1.3]),
    "three components": ([0.3, 0.45, 0.25], [0, 4.5, 9], [1, 1, 1.2]),
}
# For these, only the choice is counted.
SHAPES = {
    "one lognormal": lambda rng: rng.lognormal(0, 0.5, ROWS),
    "one uniform": lambda rng: rng.integers(18, 81, ROWS),
    "one t on 3 degrees of freedom": lambda rng: rng.standard_t(3, ROWS),
    "two close components": lambda rng: rng.normal(3 * rng.integers(2, size=ROWS)),
}


def simulate(name: str, seed: int) -> pd.DataFrame:
    if name in SHAPES:
        return pd.DataFrame({"y": SHAPES[name](np.random.default_rng(seed))})
    rng = np.random.default_rng([seed, list(POPULATIONS).index(name)])
    weights, means, sds = map(np.array, POPULATIONS[name])
    members = rng.choice(len(weights), ROWS, p=weights)
    return pd.DataFrame({"y": rng.normal(means[members], sds[members])})


def choices(name: str, samples: int) -> Counter:
    """The number of components chosen from the default 1 to 4."""
    found: Counter = Counter()
    for seed in range(samples):
        try:
            results = twinfer.analyse(simulate(name, seed), "mixture", outcome="y", seed=seed)
            found[int(results["fit"]["components"].iloc[0])] += 1
        except UserError:
            found["unresolved"] += 1
    return found


def coverage(name: str, samples: int) -> dict[str, str]:
    """Given the true number of components."""
    weights, means, sds = POPULATIONS[name]
    truth = {"mean": means, "sd": sds} | ({"weight": weights} if len(weights) > 1 else {})
    covered: dict[str, list[bool]] = {term: [] for term in truth}
    for seed in range(samples):
        frame = simulate(name, seed)
        results = twinfer.analyse(frame, "mixture", outcome="y", components=len(weights), seed=seed)
        for term, values in truth.items():
            for index, value in enumerate(values, 1):
                row = results.row("posterior", term=f"{term}[{index}]")
                covered[term].append(row["lower"] <= value <= row["upper"])
    return {term: f"{np.mean(hits):.1%}" for term, hits in covered.items()}


if __name__ == "__main__":
    if sys.argv[1] == "choices":
        for name in POPULATIONS | SHAPES:
            print(name, dict(choices(name, 20)), flush=True)
    else:
        for name in POPULATIONS:
            print(name, coverage(name, 200), flush=True)
