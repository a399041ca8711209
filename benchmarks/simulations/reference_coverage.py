"""How often the reported 90% interval holds the true limit, and how often sound values cause alarm.

Prints the table in the docs. Usage: python benchmarks/simulations/reference_coverage.py [SAMPLES]
"""

import sys

import numpy as np
from scipy import special

from twinfer.kinds.reference_interval.group import Group
from twinfer.kinds.reference_interval.outliers import Screen
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.kinds.reference_interval.tally import Tally

# Each population is a function of a standard normal.
POPULATIONS = {
    "Normal": lambda z: 100 + 10 * z,
    "Skewed": lambda z: 20 * np.exp(z / 2),
    "Shifted, very skewed": lambda z: 10 + np.exp(z),
    "Heavy tails": lambda z: 100 + special.stdtrit(5, special.ndtr(z)),
    "Very heavy tails": lambda z: 500 + special.stdtrit(3, special.ndtr(z)),
    "Rounded": lambda z: np.round(50.3 + 2 * z),
}
ROWS = [("flag", n) for n in (20, 40, 80, 120, 1000)] + [("remove", n) for n in (40, 80, 120, 400)]


def true_limits(population: str, outliers: str) -> np.ndarray:
    """With removal, those of the population inside its own fences."""
    values = POPULATIONS[population](special.ndtri(np.linspace(0, 1, 20_001)[1:-1]))
    if outliers == "remove":
        screen = Screen(Tally.of(values))
        values = values[~screen.outside(values, screen.fences())]
    return np.quantile(values, [0.025, 0.975])


def measure(population: str, outliers: str, n: int, samples: int) -> str:
    """The coverage of the worse limit and, in brackets, the share of samples with an alarm."""
    # Where ranks lead, the other methods only cost time.
    options = {"methods": ["nonparametric"]} if n >= 119 else {}
    resamples = 1000 if outliers == "remove" and n >= 119 else 100
    settings = Settings(
        kind="-", data="-", outcome="-", outliers=outliers, resamples=resamples, **options
    )
    truth, rng, hits, alarms = true_limits(population, outliers), np.random.default_rng(n), [], []
    for index in range(samples):
        values = np.sort(POPULATIONS[population](rng.standard_normal(n)))
        group = Group(values, settings, np.random.SeedSequence(index))
        alarms.append(group.marks["suspect"].any())
        if ends := [(row["lower"], row["upper"]) for row in group.limits if row["leads"]]:
            lower, upper = np.transpose(ends)
            hits.append((lower <= truth) & (truth <= upper))
    alarm = f" ({100 * np.mean(alarms):.0f})" if outliers == "flag" else ""
    return f"{100 * np.mean(hits, axis=0).min():.0f}{alarm}" if hits else "–"


def main(samples: int) -> None:
    print(f"| `outliers` | n | {' | '.join(POPULATIONS)} |\n|---|{'--:|' * (1 + len(POPULATIONS))}")
    for outliers, n in ROWS:
        cells = [measure(population, outliers, n, samples) for population in POPULATIONS]
        print(f"| `{outliers}` | {n:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
