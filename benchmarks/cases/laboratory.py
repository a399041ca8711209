"""Method comparison: its bootstrap beside mcr's, and its memory at 100,000 pairs."""

import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import twinfer
from harness import Comparison, cpu_seconds, fresh_rng, run, run_r, study

RESAMPLES = 1000
SETTINGS = {"reference": "x", "candidate": "y", "decision_levels": [2], "bayes": False}


def compare() -> Iterator[Comparison]:
    yield _bootstrap(_table(1000))
    yield _large(_table(100_000))


def _table(rows: int) -> pd.DataFrame:
    rng = fresh_rng()
    x, y = rng.lognormal(0.5, 0.6, rows) * rng.normal([[1], [1.05]], 0.04, (2, rows))
    return pd.DataFrame({"x": x, "y": y})


def _bootstrap(table: pd.DataFrame) -> Comparison:
    """Our time includes both Deming regressions, with their jackknives and bootstraps."""
    analyse = partial(twinfer.analyse, table, "method_comparison", resamples=RESAMPLES, **SETTINGS)
    seconds, results = cpu_seconds(analyse)
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.to_csv(file.name, index=False)
        peer = run_r("passing_bablok.R", file.name, RESAMPLES)
    found = results.row("bias", method="passing_bablok")
    np.testing.assert_allclose(found["estimate"], peer["estimate"], rtol=1e-4)
    for end in ("lower", "upper"):
        assert abs(found[end] - peer[end]) < 0.15 * (peer["upper"] - peer["lower"])
    work = f"Passing–Bablok with {RESAMPLES:,} resamples, {len(table):,} pairs"
    return Comparison(work, "R: mcr", seconds, peer["seconds"], floor=10, goal=50)


def _large(table: pd.DataFrame) -> Comparison:
    with study(table, {"methods": {"kind": "method_comparison", **SETTINGS}}) as folder:
        done = run(["twinfer", "run", folder, "tables"])
    work = f"Method comparison through the command, {len(table):,} pairs"
    return Comparison(work, "", done.cpu_seconds, None, peak_mb=done.peak_mb)
