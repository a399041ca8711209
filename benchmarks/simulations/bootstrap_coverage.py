"""How often the reported 95% interval holds the true value. Prints the table in the docs.

Usage: python benchmarks/simulations/bootstrap_coverage.py [SAMPLES [STATISTIC ...]]
"""

import sys
from functools import cache
from typing import Any

import numpy as np
from scipy import special

from twinfer.kinds.bootstrap.classical import resample
from twinfer.kinds.bootstrap.leading import leading
from twinfer.kinds.bootstrap.sample import Sample
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.resampling.engine import Units

RESAMPLES = 400
# Each population is a function of a standard normal.
POPULATIONS = {
    "Normal": lambda z: 100 + 10 * z,
    "Skewed": lambda z: np.exp(z / 2),
    "Very skewed": np.exp,
    "Heavy tails": lambda z: 100 + special.stdtrit(5, special.ndtr(z)),
    "Rounded": lambda z: np.round(50.3 + 2 * z),
}
# Settings, and the numbers of rows in each group or of clusters.
CASES: dict[str, tuple[dict[str, Any], tuple[int, ...]]] = {
    "Mean": ({}, (10, 30, 200)),
    "SD": ({"statistic": "sd"}, (10, 30, 200)),
    "CV": ({"statistic": "cv"}, (10, 30, 200)),
    "Median": ({"statistic": "median"}, (6, 13, 21, 200)),
    "90th percentile": ({"statistic": "quantile", "p": 0.9}, (36, 200)),
    "Correlation": ({"statistic": "correlation", "second": "x"}, (10, 30, 200)),
    "Difference of means": ({"group": "g"}, (10, 30)),
    "Difference of SDs": ({"statistic": "sd", "group": "g"}, (10, 30)),
    "Difference of medians": ({"statistic": "median", "group": "g"}, (6, 30)),
    "Difference of 90th percentiles": ({"statistic": "quantile", "p": 0.9, "group": "g"}, (36,)),
    "Difference of correlations": (
        {"statistic": "correlation", "second": "x", "group": "g"},
        (30,),
    ),
    "Mean of clusters": ({"cluster": "c"}, (10, 30)),
    "SD of clusters": ({"statistic": "sd", "cluster": "c"}, (10, 30)),
    "Median of clusters": ({"statistic": "median", "cluster": "c"}, (10, 30)),
}


def simulate(population: str, settings: Settings, n: int, rng: np.random.Generator) -> Sample:
    """The second group's values are doubled. Half of the variance lies between clusters."""
    stratum = np.arange(2 if settings.group else 1).repeat(n)
    unit = np.arange(len(stratum)).repeat(rng.integers(1, 6, n) if settings.cluster else 1)
    z, noise = rng.standard_normal((2, len(unit)))
    z = (z + rng.standard_normal(len(stratum))[unit]) / np.sqrt(2)
    shape, group = POPULATIONS[population], stratum[unit]
    columns = [shape(z) * (1 + group), *([shape(0.6 * z + 0.8 * noise)] if settings.second else [])]
    groups = [np.flatnonzero(group == code) for code in np.unique(group)]
    units = Units(stratum, unit if settings.cluster else None)
    return Sample(np.array(columns), groups, units, lines=unit, scale=1)


@cache
def truth(population: str, statistic: str, p: float | None) -> float:
    """By quadrature. A doubled group differs by as much again, if the statistic has a unit."""
    shape, z = POPULATIONS[population], np.linspace(-7, 7, 701)
    weights = special.softmax(-z * z / 2)
    mean = shape(z) @ weights
    sd = np.sqrt((shape(z) - mean) ** 2 @ weights)
    if statistic == "correlation":
        x = shape(np.clip(0.6 * z[:, None] + 0.8 * z, -7, 7)) @ weights
        return ((shape(z) - mean) * (x - mean)) @ weights / sd**2
    return shape(special.ndtri(p)) if p else {"mean": mean, "sd": sd, "cv": sd / mean}[statistic]


def coverage(population: str, options: dict[str, Any], n: int, samples: int) -> str:
    """Among the samples that are given an interval."""
    settings = Settings(kind="bootstrap", data="-", outcome="y", resamples=RESAMPLES, **options)
    true = truth(population, settings.statistic, settings.quantile)
    true = 0 if settings.group and settings.unitless else true
    rng, hits = np.random.default_rng(n), []
    for index in range(samples):
        sample = simulate(population, settings, n, rng)
        if all(np.ptp(sample.values[0, rows]) for rows in sample.groups):
            drawn, _, bounds = resample(sample, settings, np.random.SeedSequence(index))
            name, lead = leading(sample, drawn, bounds, settings)
            hits += [lead.lower <= true <= lead.upper] if name != "none" else []
    return f"{100 * np.mean(hits):.0f}" if hits else "–"


def main(samples: int, cases: list[str]) -> None:
    print(f"| Statistic | n | {' | '.join(POPULATIONS)} |\n|---|{'--:|' * (1 + len(POPULATIONS))}")
    for case in cases:
        options, sizes = CASES[case]
        for n in sizes:
            cells = [coverage(population, options, n, samples) for population in POPULATIONS]
            print(f"| {case} | {n} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, sys.argv[2:] or list(CASES))
