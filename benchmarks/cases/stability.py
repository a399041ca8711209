"""Bagging beside R's boot. Both sides run both schemes, select terms and refit."""

import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import twinfer
from harness import Comparison, cpu_seconds, fresh_rng, run_r
from twinfer.results import Results

ROWS = 300
SLOPES = np.array([0.5, 0.25, 0.15, 0.1, 0.1, 0, 0])
PROCEDURES = {
    "outliers": ("outlier removal", "lm", 10_000, {"outliers": {"threshold": 3}}),
    "backward": ("backward selection", "step", 1000, {"selection": "backward_aic"}),
}


def compare() -> Iterator[Comparison]:
    rng = fresh_rng()
    x = rng.normal(size=(ROWS, len(SLOPES))) + 0.5 * rng.normal(size=(ROWS, 1))
    table = pd.DataFrame(x).add_prefix("x")
    formula = f"y ~ {' + '.join(table)}"
    table["y"] = x @ SLOPES + rng.standard_t(8, ROWS)
    for procedure, (work, function, resamples, settings) in PROCEDURES.items():
        analyse = partial(twinfer.analyse, table, "stability", formula=formula, **settings)
        seconds, results = cpu_seconds(partial(analyse, resamples=resamples), repeats=7)
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            table.to_csv(file.name, index=False)
            peer = run_r("stability.R", file.name, procedure, resamples)
        _require_agreement(results, peer, resamples)
        yield Comparison(
            f"Bagging with {work}: 2 × {resamples:,} resamples, {ROWS} rows, 7 predictors",
            f"R: boot with {function}",
            seconds,
            peer["seconds"],
            floor=200,
            goal=500,
        )


def _require_agreement(results: Results, peer: dict, resamples: int) -> None:
    frequency = results["terms"]["frequency"]
    error = np.sqrt(frequency * (1 - frequency) / resamples) + 1 / resamples
    bagged = results["coefficients"].query("term != 'Intercept'")
    bagged_error = bagged["std_error"] / np.sqrt(resamples) + bagged["full_std_error"] / 100
    if (abs(frequency - peer["frequency"]) > 5 * error).any():
        raise AssertionError(f"Frequencies: {frequency.tolist()}, but R gives {peer['frequency']}")
    if (abs(bagged["estimate"] - peer["estimate"]) > 5 * bagged_error).any():
        raise AssertionError(f"Means: {bagged['estimate'].tolist()}, but R has {peer['estimate']}")
