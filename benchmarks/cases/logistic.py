"""A logistic model: its posterior beside CmdStan, and its classical fit beside R."""

import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import stan
import twinfer
from harness import Comparison, cpu_seconds, fresh_rng, run_r
from twinfer import compute
from twinfer.data import Data
from twinfer.kinds.logistic_model.settings import Settings

SLOPES = np.array([0.8, -0.5, 0.3, 0.1, 0])
PREDICTORS = [f"x{index}" for index in range(1, len(SLOPES) + 1)]
FORMULA = f"y ~ {' + '.join(PREDICTORS)}"


def compare() -> Iterator[Comparison]:
    yield _posterior(_table(1000))
    for rows in (100, 10_000, 100_000):
        yield _classical(_table(rows))


def _table(rows: int) -> pd.DataFrame:
    rng = fresh_rng()
    x = rng.normal(size=(rows, len(SLOPES))) + 0.5 * rng.normal(size=(rows, 1))
    events = x @ SLOPES - 0.5 > rng.logistic(size=rows)
    return pd.DataFrame(x, columns=PREDICTORS).assign(y=events.astype(int))


def _posterior(table: pd.DataFrame) -> Comparison:
    priors = {"given": dict.fromkeys(["intercept", "coefficients"], "normal(0, 2.5)")}
    settings = Settings(kind="logistic_model", data="table", formula=FORMULA, priors=priors)
    data = Data(table.astype({"y": str}).astype({"y": "category"}), "table", len(table))
    fitted = compute.classical(data, settings, 1, "model")
    seconds, results = cpu_seconds(
        partial(compute.posterior, lambda: data, settings, 1, "model", fitted), 5
    )
    inputs = {"x": table[PREDICTORS].to_numpy(), "y": table["y"].to_numpy()}
    fit = stan.sample("logistic.stan", {"n": len(table), "k": len(SLOPES), **inputs})
    names = {"Intercept": "alpha"} | {name: f"beta.{name[1:]}" for name in PREDICTORS}
    stan.require_agreement(results["posterior"], fit, names)
    return Comparison(
        f"Effective draws: logistic model, {len(table):,} rows, {len(names)} coefficients",
        "CmdStan, compiled",
        seconds / results["posterior"]["ess_bulk"].min(),
        fit.seconds_per_draw,
        floor=5,
        goal=20,
    )


def _classical(table: pd.DataFrame) -> Comparison:
    analyse = partial(twinfer.analyse, table, "logistic_model", formula=FORMULA, bayes=False)
    seconds, results = cpu_seconds(analyse)
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.to_csv(file.name, index=False)
        peer = run_r("logistic.R", file.name)
    found = results["coefficients"]
    for column in ("estimate", "lower", "upper"):
        # R interpolates its limits.
        np.testing.assert_array_less(abs(found[column] - peer[column]), found["std_error"] / 100)
    np.testing.assert_allclose(results["anova"]["statistic"], peer["statistic"], atol=1e-3)
    work = f"Logistic model with profile limits and tests, {len(table):,} rows"
    return Comparison(work, "R: glm, confint, car::Anova", seconds, peer["seconds"])
