"""Mixed models beside lmerTest, mmrm and rstanarm, and the time and memory of the largest."""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import twinfer
from harness import Comparison, cpu_seconds, fresh_rng, from_nothing, run_r, study

SLOPES = "y ~ arm * time + (1 + time | id)"
VISITS = {"formula": "y ~ arm * visit + base", "repeated": {"visit": "visit", "subject": "id"}}
NUMBERS = ["estimate", "std_error", "df"]


def compare() -> Iterator[Comparison]:
    yield _random_slopes()
    yield _repeated()
    yield _draws("linear_model", SLOPES, _table(40, 6), "random slopes")
    events = _table(100, 5).assign(y=lambda table: (table["y"] > table["y"].median()).astype(int))
    yield _draws("logistic_model", "y ~ arm + time + (1 | id)", events, "logistic random intercept")
    yield from _memory()


def _table(subjects: int, visits: int, missing: float = 0) -> pd.DataFrame:
    """Every subject has times of their own, which is the dearest case."""
    rng = fresh_rng()
    who, visit = np.divmod(np.arange(subjects * visits), visits)
    time = (visit + rng.uniform(-0.3, 0.3, len(who))).round(3)
    base, level, slope = rng.normal(size=(3, subjects))[:, who]
    y = 0.5 * base + level + (0.3 * slope + 0.2 * (who % 2)) * time + rng.normal(size=len(who))
    labels = {"id": "P" + pd.Series(who).astype(str), "visit": "v" + pd.Series(visit).astype(str)}
    numbers = {"time": time, "base": base.round(3), "y": y.round(3)}
    table = pd.DataFrame({**labels, "arm": np.where(who % 2, "b", "a"), **numbers})
    return table[rng.random(len(table)) >= missing]


def _peer(name: str, table: pd.DataFrame, formula: str) -> dict[str, Any]:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.to_csv(file.name, index=False)
        return run_r("mixed.R", name, file.name, formula)


def _random_slopes() -> Comparison:
    table = _table(2000, 10)
    seconds, found = cpu_seconds(
        partial(twinfer.analyse, table, "linear_model", formula=SLOPES, bayes=False)
    )
    peer = _peer("lmerTest", table, SLOPES)
    np.testing.assert_allclose(found["coefficients"][NUMBERS], peer["numbers"], 0.01, 1e-4)
    work = "Random slopes with Satterthwaite's tests, 20,000 rows"
    return Comparison(work, "R: lmerTest", seconds, peer["seconds"], floor=2, goal=5)


def _repeated() -> Comparison:
    table = _table(1000, 6, missing=0.15)
    seconds, found = cpu_seconds(
        partial(twinfer.analyse, table, "linear_model", bayes=False, **VISITS)
    )
    peer = _peer("mmrm", table, f"{VISITS['formula']} + us(visit | id)")
    differences = found.rows("contrasts_within", factor="arm")[NUMBERS]
    np.testing.assert_allclose(differences, peer["numbers"], 0.01, 1e-4)
    work = "MMRM with the difference at each visit, 1,000 subjects by 6 visits"
    return Comparison(work, "R: mmrm, emmeans", seconds, peer["seconds"], floor=2, goal=5)


def _draws(kind: str, formula: str, table: pd.DataFrame, name: str) -> Comparison:
    """Each has its own default priors. Our time includes finding the mode and every summary."""
    classical = partial(twinfer.analyse, table, kind, formula=formula, bayes=False)
    seconds, found = cpu_seconds(partial(twinfer.analyse, table, kind, formula=formula))
    seconds -= cpu_seconds(classical)[0]
    peer, ours = _peer("rstanarm", table, formula), found["posterior"]
    means, sds, ess = np.transpose(peer["numbers"])
    np.testing.assert_array_less(abs(ours["estimate"][: len(means)] - means), 0.3 * sds)
    work = f"Effective draws: {name}, {table['id'].nunique()} subjects, {len(table)} rows"
    return Comparison(
        work,
        "R: rstanarm",
        seconds / ours["ess_bulk"].min(),
        peer["seconds"] / ess[0],
        floor=100,
        goal=1000,
    )


def _memory() -> Iterator[Comparison]:
    table = _table(100_000, 5)
    for name, own, given in (
        ("MMRM", table, VISITS),
        ("MMRM", _table(300, 15, missing=0.03), VISITS),
        ("random slopes at each subject's own times", table, {"formula": SLOPES}),
    ):
        with study(own, {"model": {"kind": "linear_model", **given}}) as folder:
            done = from_nothing(["twinfer", "run", folder, "tables"], folder)
        size = f"{own['id'].nunique():,} subjects by {own['visit'].nunique()} visits"
        work = f"From CSV to the posterior: {name}, {size}"
        yield Comparison(work, "", done.seconds, None, peak_mb=done.peak_mb)
