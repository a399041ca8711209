"""Every kind at 100, 10,000 and a million rows, beside the same classical work in R.

Rows in Python give CPU time once libraries and data are loaded; commands give wall time from a CSV
file. R has no part in the rows that add the posterior, figures and report.
"""

import json
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import twinfer
from harness import (
    ROOT,
    Comparison,
    cpu_seconds,
    forget_runs,
    fresh_rng,
    run,
    run_r,
    study,
    write_config,
)

SIZES = (100, 10_000, 1_000_000)
TIMEOUT = 60
RESAMPLES = 1000
PERMUTATIONS = 9999
PEER_ROWS_DRAWN = 3_000_000


@dataclass(frozen=True)
class Kind:
    columns: str
    settings: dict[str, Any]
    peer: str
    table: str
    answer: Callable[[pd.DataFrame], Any]
    tolerance: float = 1e-6
    peer_omits: str = ""
    """What R leaves out at a million rows, where it would take minutes."""


KINDS = {
    "two_groups": Kind(
        "y arm",
        {"outcome": "y", "group": "arm"},
        "t.test, wilcox.test; at 100 rows, permutations",
        "tests",
        lambda tests: tests["statistic"][:2],
        peer_omits="the rank interval",
    ),
    "linear_model": Kind(
        "y site arm x",
        {"formula": "y ~ site * arm + x"},
        "lm, car, emmeans",
        "anova",
        lambda anova: anova.query("type == 2")["statistic"].dropna(),
    ),
    "logistic_model": Kind(
        "event arm x y",
        {"formula": "event ~ arm + x + y"},
        "glm, confint, drop1",
        "anova",
        lambda anova: anova["statistic"],
        tolerance=1e-4,
        peer_omits="profile limits",
    ),
    "independence": Kind(
        "event arm site",
        {"outcome": "event"},
        "chisq.test",
        "tests",
        lambda tests: tests.sort_values("feature")["statistic"],
    ),
    "mixture": Kind(
        "mixed",
        {"outcome": "mixed"},
        "mclust",
        "comparison",
        lambda models: models.set_index("model")["bic"][["1", "2"]],
        tolerance=1e-3,
    ),
    "stability": Kind(
        "y x level mixed",
        {"formula": "y ~ x + level + mixed", "resamples": RESAMPLES},
        "boot with lm",
        "full_model",
        lambda model: model["estimate"],
    ),
    "reference_interval": Kind(
        "level",
        {"outcome": "level", "resamples": RESAMPLES},
        "boot, percentile only",
        "limits",
        lambda limits: limits.query("interval == 'percentile'")["estimate"][:4],
    ),
    "bootstrap": Kind(
        "level",
        {"outcome": "level", "resamples": RESAMPLES},
        "boot, boot.ci",
        "intervals",
        lambda intervals: intervals["estimate"][:1],
    ),
    "describe": Kind(
        "y level site arm",
        {"group": "arm"},
        "table, sd, quantile",
        "summary",
        lambda summary: summary["sd"].dropna(),
    ),
}
SAMPLED = {"two_groups", "linear_model", "logistic_model", "independence", "mixture"}


def compare(kinds: tuple[str, ...] = tuple(KINDS)) -> Iterator[Comparison]:
    for name in kinds:
        by_size = [_measure(name, rows) for rows in SIZES]
        for route in zip(*by_size, strict=True):
            yield route[0]
            for step in range(1, len(SIZES)):
                tenfolds = math.log10(SIZES[step] / SIZES[step - 1])
                growth = (route[step].ours / route[step - 1].ours) ** (1 / tenfolds)
                yield replace(route[step], growth=growth)


def simulated(name: str, rows: int) -> pd.DataFrame:
    rng = fresh_rng()
    arm, site = np.divmod(rng.permutation(rows) % 10, 5)
    x = rng.normal(size=rows)
    table = pd.DataFrame(
        {
            "y": rng.normal(50 + arm + 0.5 * site + 3 * x, 10),
            "x": x,
            "level": rng.lognormal(3, 0.4, rows),
            "mixed": rng.normal(10 + 5 * (rng.random(rows) < 0.4)),
            "arm": pd.Categorical.from_codes(arm, [*"ab"]),
            "site": pd.Categorical.from_codes(site, [*"ABCDE"]),
            "event": (0.5 * arm + 0.8 * x - 0.5 > rng.logistic(size=rows)).astype(int),
        }
    )
    return table[KINDS[name].columns.split()].round(5)


def _classical_settings(name: str) -> dict[str, Any]:
    return {"kind": name, **KINDS[name].settings} | ({"bayes": False} if name in SAMPLED else {})


def _measure(name: str, rows: int) -> list[Comparison]:
    kind, table = KINDS[name], simulated(name, rows)
    resampled = f", {RESAMPLES:,} resamples" if "resamples" in kind.settings else ""
    work = f"`{name}`, {rows:,} rows{resampled}"
    with study(table, {"timed": _classical_settings(name)}) as folder:
        peer, found = _in_r(name, rows, folder / "data/raw/table.csv")
        table.to_parquet(folder / "table.parquet")
        script = ["python", "-m", "cases.scaling", name, folder / "table.parquet"]
        python, output = _cell(f"{work}: classical, in Python", script)
        tables, _ = _cell(f"{work}: classical, command", ["twinfer", "run", folder, "tables"])
        answers = []
        if not python.stopped:
            timed = json.loads(output)
            python = replace(python, ours=timed["seconds"])
            answers.append(timed["answer"])
        if not tables.stopped:
            answers.append(kind.answer(pd.read_csv(folder / f"results/timed/{kind.table}.csv")))
        forget_runs(folder)
        write_config(folder, {"timed": {"kind": name, **kind.settings}})
        whole, _ = _cell(f"{work}: everything, command", ["twinfer", "run", folder])
    if not found:
        return [replace(python, peer=peer), replace(tables, peer=peer), whole]
    for answer in answers:
        np.testing.assert_allclose(answer, found["answer"], kind.tolerance, 1e-6, err_msg=work)
    return [
        replace(python, peer=peer, theirs=found["seconds"] + found["unspent"]),
        replace(tables, peer=peer, theirs=found["process_seconds"] + found["unspent"]),
        whole,
    ]


def _cell(work: str, command: list[str | Path]) -> tuple[Comparison, str]:
    try:
        done = run(command, ROOT / "benchmarks", timeout=TIMEOUT)
    except TimeoutError:
        return Comparison(work, "", TIMEOUT, None, stopped=True), ""
    return Comparison(work, "", done.seconds, None, peak_mb=done.peak_mb), done.output


def _in_r(name: str, rows: int, path: Path) -> tuple[str, dict[str, Any]]:
    kind = KINDS[name]
    resamples = PERMUTATIONS if name == "two_groups" else RESAMPLES
    fewer = min(resamples, PEER_ROWS_DRAWN // rows)
    peer = f"R: {kind.peer}"
    if kind.peer_omits and rows == SIZES[-1]:
        peer += f" (here without {kind.peer_omits})"
    try:
        found = run_r("scaling.R", name, path, resamples, fewer, timeout=TIMEOUT)
    except TimeoutError:
        return f"{peer} (stopped after {TIMEOUT} s)", {}
    return peer + (f" (scaled from {fewer} resamples)" if found["unspent"] else ""), found


def _time_in_python(name: str, path: str) -> None:
    table, settings, kind = pd.read_parquet(path), _classical_settings(name), KINDS[name]
    twinfer.analyse(table.head(SIZES[0]), **settings)
    repeats = 1 if len(table) == SIZES[-1] else 3
    seconds, results = cpu_seconds(lambda: twinfer.analyse(table, **settings), repeats)
    print(json.dumps({"seconds": seconds, "answer": list(kind.answer(results[kind.table]))}))


if __name__ == "__main__":
    _time_in_python(*sys.argv[1:])
