"""Multiple imputation and pooling, beside R's mice."""

import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import twinfer
from harness import Comparison, cpu_seconds, fresh_rng, run_r

ROWS, SETS = 2000, 50
PREDICTORS = [f"x{index}" for index in range(1, 10)]


def compare() -> Iterator[Comparison]:
    """A tenth of every column is missing."""
    rng = fresh_rng()
    x = rng.normal(size=(ROWS, len(PREDICTORS))) + 0.7 * rng.normal(size=(ROWS, 1))
    y = x @ np.linspace(-0.4, 0.4, len(PREDICTORS)) + rng.normal(size=ROWS)
    table = pd.DataFrame(x, columns=PREDICTORS).assign(y=y)
    table = table.mask(rng.random(table.shape) < 0.1)
    settings = {"formula": f"y ~ {' + '.join(PREDICTORS)}", "impute": SETS, "bayes": False}
    seconds, results = cpu_seconds(partial(twinfer.analyse, table, "linear_model", **settings))
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.to_csv(file.name, index=False)
        peer = run_r("imputation.R", file.name, SETS)
    found = results["coefficients"]
    np.testing.assert_array_less(abs(found["estimate"] - peer["estimate"]), found["std_error"] / 2)
    np.testing.assert_allclose(found["std_error"], peer["std_error"], rtol=0.2)
    work = f"{SETS} imputations of {ROWS:,} rows by {table.shape[1]}, fitted and pooled"
    yield Comparison(work, "R: mice", seconds, peer["seconds"], floor=5, goal=20)
