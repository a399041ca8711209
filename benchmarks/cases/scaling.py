"""Every kind at 100, 10,000 and a million rows, beside the same classical work in R.

Python's is the median CPU time of three calls, once libraries and data are loaded. A command's is
wall time, from a CSV file. R has no part in the rows that add the posterior, figures and report,
nor at sizes that would take it minutes.
"""

import json
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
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
    peer_rows: int = SIZES[-1]
    """The most rows at which R is run."""
    dataset: dict[str, Any] = field(default_factory=dict)


def _estimates(table: pd.DataFrame) -> pd.Series:
    return table["estimate"]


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
        peer_rows=SIZES[1],
    ),
    "reference_interval": Kind(
        "level",
        {"outcome": "level", "resamples": RESAMPLES},
        "boot, percentile only",
        "limits",
        lambda limits: limits.query("interval == 'percentile'")["estimate"][:4],
        peer_rows=SIZES[1],
    ),
    "bootstrap": Kind(
        "level",
        {"outcome": "level", "resamples": RESAMPLES},
        "boot, boot.ci",
        "intervals",
        lambda intervals: intervals["estimate"][:1],
        peer_rows=SIZES[1],
    ),
    "describe": Kind(
        "y level site arm",
        {"group": "arm"},
        "table, sd, quantile",
        "summary",
        lambda summary: summary["sd"].dropna(),
    ),
    "two_risks": Kind(
        "event arm",
        {"kind": "two_groups", "outcome": "event", "event": 1, "group": "arm"},
        "prop.test, fisher.test",
        "risks",
        lambda risks: risks["lower"],
    ),
    "outcomes": Kind(
        "y x level mixed arm",
        {"kind": "two_groups", "outcomes": ["y", "x", "level", "mixed"], "group": "arm"},
        "t.test, p.adjust",
        "outcomes",
        lambda outcomes: outcomes["p_adjusted"],
    ),
    "count_model": Kind(
        "count arm x",
        {"formula": "count ~ arm + x"},
        "glm.nb, confint, drop1",
        "coefficients",
        _estimates,
        tolerance=1e-4,
        peer_omits="profile limits",
    ),
    "ordinal_model": Kind(
        "grade arm x",
        {"formula": "grade ~ arm + x"},
        "polr, confint, drop1",
        "anova",
        lambda anova: anova["statistic"],
        tolerance=1e-3,
        peer_rows=SIZES[1],
    ),
    "survival": Kind(
        "days event arm x",
        {"formula": "Surv(days, event) ~ arm + x"},
        "coxph, cox.zph, survfit, survdiff",
        "coefficients",
        _estimates,
        tolerance=1e-4,
    ),
    "random_intercept": Kind(
        "score arm x person",
        {"kind": "linear_model", "formula": "score ~ arm + x + (1 | person)"},
        "lmerTest",
        "coefficients",
        _estimates,
        tolerance=1e-3,
    ),
    "repeated": Kind(
        "score arm site person",
        {
            "kind": "linear_model",
            "formula": "score ~ arm * site",
            "repeated": {"visit": "site", "subject": "person"},
        },
        "mmrm, emmeans",
        "coefficients",
        lambda coefficients: coefficients["estimate"][:2],
        tolerance=1e-3,
        peer_rows=SIZES[1],
    ),
    "cluster": Kind(
        "score arm x person",
        {"kind": "linear_model", "formula": "score ~ arm + x", "cluster": "person"},
        "lm, sandwich",
        "coefficients",
        _estimates,
        peer_rows=SIZES[0],
    ),
    "impute": Kind(
        "y arm x gappy",
        {"kind": "linear_model", "formula": "y ~ arm + x + gappy", "impute": 5},
        "mice, 5 sets",
        "coefficients",
        lambda coefficients: coefficients["estimate"][:1],
        tolerance=0.2,
        peer_rows=SIZES[1],
    ),
    "flow": Kind(
        "event arm x",
        {
            "group": "arm",
            "steps": [{"label": "seen"}, {"label": "eligible", "where": "x > -1 & event == 0"}],
        },
        "table",
        "flow",
        lambda flow: flow.query("group == 'all'")["n"],
    ),
    "routine": Kind(
        "level",
        {"kind": "reference_interval", "outcome": "level", "population": "routine"},
        "",
        "limits",
        _estimates,
        peer_rows=0,
    ),
    "method_comparison": Kind(
        "level again",
        {"reference": "level", "candidate": "again", "resamples": RESAMPLES},
        "mcr",
        "regression",
        lambda lines: lines.query("method == 'deming'")["estimate"],
        tolerance=1e-4,
        peer_rows=SIZES[0],
    ),
    "precision": Kind(
        "score person",
        {"outcome": "score", "nested": ["person"]},
        "mean squares by ave",
        "components",
        lambda components: components.query("source == 'repeatability'")["estimate"],
    ),
    "diagnostic_accuracy": Kind(
        "event x y",
        {"truth": "event", "tests": ["x", "y"]},
        "pROC",
        "auc",
        _estimates,
    ),
    "dose_response": Kind(
        "dose response",
        {"dose": "dose", "outcome": "response"},
        "nls",
        "parameters",
        lambda parameters: parameters.query("term == 'ec50'")["estimate"],
        tolerance=1e-3,
    ),
}
PREPARATION = Kind(
    "y x level person",
    {"kind": "describe", "columns": ["scaled"]},
    "data.table",
    "summary",
    lambda summary: summary["sd"].dropna(),
    dataset={
        "join": {"with": "people", "by": "person"},
        "stack": {"columns": ["y", "level"], "as": "assay", "value": "value"},
        "derive": {"scaled": "value / weight"},
        "where": "x > -1",
        "id": "none",
        "average": {"by": ["person", "assay"]},
    },
)
ALL = KINDS | {"preparation": PREPARATION}


def compare(kinds: tuple[str, ...] = tuple(ALL)) -> Iterator[Comparison]:
    for name in kinds:
        # The indirect method refuses a hundred results.
        sizes = SIZES[name == "routine" :]
        for route in zip(*(_measure(name, rows) for rows in sizes), strict=True):
            yield route[0]
            for small, large in pairwise(route):
                # Each size is two tenfolds above the last.
                memory = math.sqrt(large.peak_mb / small.peak_mb) if large.peak_mb else None
                yield replace(
                    large, growth=math.sqrt(large.ours / small.ours), memory_growth=memory
                )


def simulated(name: str, rows: int) -> pd.DataFrame:
    rng = fresh_rng()
    person, site = np.divmod(rng.permutation(rows), 5)
    arm, dose = person % 2, 10 ** (rng.permutation(rows) % 10 / 3)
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
    table = table.assign(
        person=person,
        score=table["y"] + rng.normal(0, 8, rows // 5)[person],
        count=rng.poisson(np.exp(1 + 0.3 * arm + 0.3 * x) * rng.gamma(2, 0.5, rows)),
        grade=np.digitize(0.5 * arm + x + rng.logistic(size=rows), [-1, 0.3, 1.5]),
        days=rng.exponential(300 * np.exp(-0.3 * arm)).round() + 1,
        gappy=np.where(rng.random(rows) < 0.1, np.nan, rng.normal(0.5 * x)),
        again=table["level"] * rng.normal(1.05, 0.04, rows),
        dose=dose,
        response=rng.normal(100 / (1 + dose / 30), 5),
    )
    return table[ALL[name].columns.split()].round(5)


def _people(table: pd.DataFrame) -> pd.DataFrame:
    """The table that `preparation` joins."""
    person = np.arange(len(table) // 5)
    return pd.DataFrame({"person": person, "weight": 50 + person % 41})


def _classical_settings(name: str) -> dict[str, Any]:
    return {"kind": name, "bayes": False, **ALL[name].settings}


def _measure(name: str, rows: int) -> list[Comparison]:
    kind, table = ALL[name], simulated(name, rows)
    resampled = f", {RESAMPLES:,} resamples" if "resamples" in kind.settings else ""
    work = f"`{name}`, {rows:,} rows{resampled}"
    datasets = {"table": kind.dataset, "people": {}} if kind.dataset else {}
    with study(table, {}) as folder:
        write_config(folder, {"timed": _classical_settings(name)}, **datasets)
        _people(table).to_csv(folder / "data/raw/people.csv", index=False)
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
        write_config(folder, {"timed": {"kind": name, **kind.settings}}, **datasets)
        whole, _ = _cell(f"{work}: everything, command", ["twinfer", "run", folder])
    if not found:
        return [python, tables, whole]
    for answer in answers:
        np.testing.assert_allclose(answer, found["answer"], kind.tolerance, 1e-6, err_msg=work)
    return [
        replace(python, peer=peer, theirs=found["seconds"]),
        replace(tables, peer=peer, theirs=found["process_seconds"]),
        whole,
    ]


def _cell(work: str, command: list[str | Path]) -> tuple[Comparison, str]:
    try:
        done = run(command, ROOT / "benchmarks", timeout=TIMEOUT)
    except TimeoutError:
        return Comparison(work, "", TIMEOUT, None, stopped=True), ""
    return Comparison(work, "", done.seconds, None, peak_mb=done.peak_mb), done.output


def _in_r(name: str, rows: int, path: Path) -> tuple[str, dict[str, Any]]:
    kind = ALL[name]
    if rows > kind.peer_rows:
        return "", {}
    resamples = PERMUTATIONS if name == "two_groups" else RESAMPLES
    peer = f"R: {kind.peer}"
    if kind.peer_omits and rows == SIZES[-1]:
        peer += f" (here without {kind.peer_omits})"
    return peer, run_r("scaling.R", name, path, resamples)


def _time_in_python(name: str, path: str) -> None:
    table, kind = pd.read_parquet(path), ALL[name]
    analyse = partial(twinfer.analyse, **_classical_settings(name))
    if kind.dataset:
        join = kind.dataset["join"] | {"with": _people(table)}
        analyse = partial(analyse, dataset=kind.dataset | {"join": join})
    analyse(simulated(name, SIZES[name == "routine"]))
    seconds, results = cpu_seconds(partial(analyse, table))
    print(json.dumps({"seconds": seconds, "answer": list(kind.answer(results[kind.table]))}))


if __name__ == "__main__":
    _time_in_python(*sys.argv[1:])
