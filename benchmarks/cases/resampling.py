"""Reference limits and bootstrap intervals beside R's boot."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import twinfer
from harness import Comparison, cpu_seconds, fresh_rng, run_r

RESAMPLES = 10_000


def compare() -> Iterator[Comparison]:
    rng = fresh_rng()
    table = pd.DataFrame({"y": rng.lognormal(3, 0.4, 240)})
    yield _limits(table, "nonparametric", "nonparametric", methods="nonparametric")
    yield _limits(table, "robust", "robust", methods="robust")
    yield _limits(table, "all", "four methods'")
    table = pd.DataFrame({"y": rng.lognormal(3, 0.4, 1000)})
    yield from (_statistic(table, name) for name in ("mean", "median"))


def _boot(table: pd.DataFrame, task: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "table.csv", index=False)
        return run_r("bootstrap.R", path, task, RESAMPLES)


def _require_agreement(
    ours: pd.DataFrame, theirs: list[float], share: float, slack: np.ndarray | float = 0
) -> None:
    """Bounds may differ by a share of the interval's width, for Monte Carlo error."""
    expected = np.reshape(theirs, (-1, 2))
    found = ours[["lower", "upper"]].to_numpy()[: len(expected)]
    if not (np.abs(found - expected) <= share * np.diff(expected) + slack).all():
        raise AssertionError(f"twinfer gives {found}, and boot {expected}")


def _limits(table: pd.DataFrame, task: str, label: str, **settings: Any) -> Comparison:
    seconds, results = cpu_seconds(
        lambda: twinfer.analyse(table, "reference_interval", outcome="y", **settings)
    )
    peer = _boot(table, task)
    ours = results.rows("limits", interval="percentile")
    # A bound by rank can jump to a neighbouring value.
    values = np.sort(table["y"])
    place = np.searchsorted(values, ours[["lower", "upper"]])
    gaps = values.take(place + 1, mode="clip") - values.take(place - 2, mode="clip")
    slack = np.where(ours[["method"]] == "nonparametric", gaps, 0)
    _require_agreement(ours, peer["bounds"], 0.05, slack)
    work = f"Bootstrap of {label} reference limits, {len(table)} values"
    return Comparison(work, "`boot`, percentile only", seconds, peer["seconds"], floor=20, goal=100)


def _statistic(table: pd.DataFrame, name: str) -> Comparison:
    seconds, results = cpu_seconds(
        lambda: twinfer.analyse(table, "bootstrap", outcome="y", statistic=name)
    )
    peer = _boot(table, name)
    _require_agreement(results["intervals"], peer["bounds"], 0.05 if name == "mean" else 0.2)
    work = f"Bootstrap intervals of a {name}, BCa included, {len(table):,} rows"
    return Comparison(work, "`boot` and `boot.ci`", seconds, peer["seconds"])
