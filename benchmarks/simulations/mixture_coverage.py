"""How often a mixture's default analysis chooses rightly, and how often its intervals cover."""

from collections import Counter

import numpy as np
import pandas as pd

import twinfer
from twinfer.errors import UserError

ROWS = 300
# Weights, means and SDs.
POPULATIONS = {
    "one normal": ([1], [0], [1]),
    "two close components": ([0.5, 0.5], [0, 3], [1, 1]),
    "two components": ([0.4, 0.6], [0, 4], [1, 1.3]),
    "three components": ([0.3, 0.45, 0.25], [0, 4.5, 9], [1, 1, 1.2]),
}
# These are only counted, as the report gives a median for them and not the components' terms.
SHAPES = {
    "one lognormal": lambda rng: rng.lognormal(0, 0.5, ROWS),
    "one uniform": lambda rng: rng.integers(18, 81, ROWS),
    "one t on 3 degrees of freedom": lambda rng: rng.standard_t(3, ROWS),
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
    for name in POPULATIONS:
        print(name, dict(choices(name, 30)), coverage(name, 100), flush=True)
    for name in SHAPES:
        print(name, dict(choices(name, 30)), flush=True)
