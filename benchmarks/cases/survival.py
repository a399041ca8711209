"""A Cox model of a million rows and ten predictors, beside `coxph` with `cox.zph`.

twinfer also gives the curves, each crude ratio and each likelihood-ratio test, which R is spared.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import twinfer
from harness import Comparison, cpu_seconds, fresh_rng, from_nothing, run_r, study

ROWS = 1_000_000
SLOPES = np.array([0.5, -0.4, 0.3, 0.2, 0.1, 0, 0, 0, -0.1, 0.2])
PREDICTORS = [f"x{index}" for index in range(1, len(SLOPES) + 1)]
FORMULA = f"Surv(time, status) ~ {' + '.join(PREDICTORS)}"


def compare() -> Iterator[Comparison]:
    table = _table()
    analyse = partial(twinfer.analyse, table, "survival", formula=FORMULA, bayes=False)
    seconds, results = cpu_seconds(analyse)
    with study(table, {"model": {"kind": "survival", "formula": FORMULA}}) as folder:
        peer = run_r("survival.R", folder / "data/raw/table.csv")
        whole = from_nothing(["twinfer", "run"], folder)
    for column in ("estimate", "std_error"):
        np.testing.assert_allclose(results["coefficients"][column], peer[column], atol=1e-6)
    found = results["proportionality"]["statistic"]
    np.testing.assert_allclose(found, peer["statistic"], atol=1e-3)
    work = f"Cox model with its test of proportionality, {ROWS:,} rows by {len(SLOPES)}"
    yield Comparison(work, "R: coxph, cox.zph", seconds, peer["seconds"], floor=2, goal=5)
    work = "The same from a CSV file, with the posterior, figures and report"
    yield Comparison(work, "", whole.seconds, None, peak_mb=whole.peak_mb)


def _table() -> pd.DataFrame:
    rng = fresh_rng()
    x = rng.normal(size=(ROWS, len(SLOPES))) + 0.5 * rng.normal(size=(ROWS, 1))
    x[:, 0] = x[:, 0] > 0
    time, limit = rng.exponential(1000 * np.exp(-x @ SLOPES)), rng.uniform(0, 3000, ROWS)
    table = pd.DataFrame(x, columns=PREDICTORS)
    return table.assign(time=np.minimum(time, limit), status=1 * (time < limit)).round(6)
