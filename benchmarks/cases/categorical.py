"""A screen of 500 features, and a first table, beside plain R."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import twinfer
from harness import Comparison, cpu_seconds, fresh_rng, run_r


def _table(rows: int, factors: int, numbers: int = 0) -> pd.DataFrame:
    rng = fresh_rng()
    outcome = rng.random(rows) < 0.3
    columns = {"outcome": pd.Categorical.from_codes(outcome.astype(int), ["no", "yes"])}
    for index in range(factors):
        codes = rng.integers(2 + index % 4, size=rows)
        codes[outcome & (rng.random(rows) < 0.02 * (index % 10 == 0))] = 0
        codes[rng.random(rows) < 0.02 * (index % 3 == 0)] = -1
        columns[f"f{index}"] = pd.Categorical.from_codes(codes, list("abcde")[: 2 + index % 4])
    for index in range(numbers):
        values = rng.normal(50 + outcome, 10).round(3)
        columns[f"x{index}"] = np.where(rng.random(rows) < 0.02, np.nan, values)
    return pd.DataFrame(columns)


def _in_r(task: str, table: pd.DataFrame) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        table.to_csv(path, index=False)
        return run_r("categorical.R", task, path)


def _screen() -> Iterator[Comparison]:
    table = _table(100_000, factors=500)
    peer = _in_r("screen", table)
    for columns, frame, bayes, theirs, floor in [
        ("factors", table, False, peer["seconds"], 3),
        ("factors, with a posterior that R's loop lacks", table, True, peer["seconds"], None),
        ("text", table.astype("str"), False, peer["text_seconds"], None),
    ]:
        work = partial(twinfer.analyse, frame, "independence", outcome="outcome", bayes=bayes)
        seconds, results = cpu_seconds(work, 5)
        adjusted = results["tests"].set_index("feature")["p_adjusted"][table.columns[1:]]
        np.testing.assert_allclose(adjusted, peer["answer"], rtol=1e-8)
        title = f"Screening 500 features over 100,000 rows, held as {columns}"
        yield Comparison(title, "R: table and chisq.test", seconds, theirs, floor)


def _describe() -> Comparison:
    table = _table(1_000_000, factors=10, numbers=10)
    peer = _in_r("describe", table)
    seconds, results = cpu_seconds(lambda: twinfer.analyse(table, "describe", group="outcome"))
    ours = results.rows("summary", group="yes")[["share", "sd", "q1"]].to_numpy().ravel()
    np.testing.assert_allclose(ours[~np.isnan(ours)], peer["answer"], rtol=1e-9)
    work = "Describing a million rows by 20 columns, by group"
    return Comparison(work, "R: table, sd and quantile", seconds, peer["seconds"])


def compare() -> Iterator[Comparison]:
    yield from _screen()
    yield _describe()
