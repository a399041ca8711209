"""A panel of 2,000 markers in two groups, from the file to the report, beside a loop in R."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from harness import Comparison, fresh_rng, from_nothing, run_r, study

_MARKERS = 2000
_PANEL = {"kind": "two_groups", "outcomes": "m*", "group": "arm", "multiplicity": "fdr"}


def _table(rows: int) -> pd.DataFrame:
    rng, treated = fresh_rng(), np.arange(rows) % 2
    effects = rng.normal(0, 0.6, _MARKERS) * (rng.random(_MARKERS) < 0.05)
    values = (rng.normal(8, 1, (rows, _MARKERS)) + np.outer(treated, effects)).round(4)
    table = pd.DataFrame(values, columns=[f"m{index}" for index in range(_MARKERS)])
    return pd.concat(
        [pd.DataFrame({"arm": np.where(treated, "treated", "control")}), table], axis=1
    )


def compare() -> Iterator[Comparison]:
    for rows in (200, 2000):
        with study(_table(rows), {"panel": _PANEL | {"bayes": False}}) as folder:
            peer = run_r("outcomes.R", folder)
            ours = from_nothing(["twinfer", "run"], folder)
            found = pd.read_csv(folder / "results/panel/outcomes.csv")
        np.testing.assert_allclose(found["p_adjusted"], peer["answer"], rtol=1e-8)
        work = f"{_MARKERS:,} outcomes in two groups over {rows:,} rows, classical, to the report"
        theirs = peer["process_seconds"]
        yield Comparison(work, "R: t.test and ggplot2", ours.seconds, theirs, 1, 3, ours.peak_mb)
