"""The example's analyses that the R script repeats, from nothing, in wall time on all cores.

The peer's plots are simpler than twinfer's, its report is bare tables and figures, and it samples
only the mixture that BIC chooses. It draws a tenth of stability's resamples, and stops its chains
at a fixed length. Its time for restyling is that of drawing alone, with R started and plots made.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import stan
from harness import (
    CORES,
    SNAKEMAKE,
    Comparison,
    edited_config,
    example_study,
    from_nothing,
    median_run,
    run,
    run_r,
)

FEWER_RESAMPLES = 1000
CLASSICAL = {
    "pr_change": ("tests", "test in ['welch', 'student']", "p_value"),
    "penguin_mass": ("tests", "test in ['welch', 'student']", "p_value"),
    "exam_scores": ("coefficients", "estimate.notna()", "estimate"),
    "penguin_model": ("coefficients", "estimate.notna()", "estimate"),
    "survival_odds": ("coefficients", "estimate.notna()", "estimate"),
    "passengers": ("summary", "sd.notna()", "sd"),
    "survival_screen": ("tests", "statistic.notna()", "statistic"),
    "port_adjusted": ("tests", "statistic.notna()", "statistic"),
    "ferritin_limits": ("limits", "interval == 'rank'", "estimate"),
    "mass_variability": ("intervals", "interval == 'bca'", "estimate"),
}
SLOPES = "term not in ['Intercept', 'sigma']"
POSTERIOR = {
    "pr_change": "term == 'difference'",
    "exam_scores": SLOPES,
    "penguin_model": SLOPES,
    "survival_odds": SLOPES,
    "metabolisers": "term.str.startswith('mean')",
}


def compare() -> Iterator[Comparison]:
    # CmdStan builds its own libraries with its first model, which is a cost of installing it.
    stan.compiled("two_groups.stan")
    with example_study() as folder:
        _keep_what_the_peer_does(folder)
        commands = {"twinfer run": ["twinfer", "run"], "snakemake": SNAKEMAKE}
        ours = {
            label: median_run(partial(from_nothing, command, folder), 3)
            for label, command in commands.items()
        }
        theirs = run_r("example/study.R", folder, CORES, FEWER_RESAMPLES)
        _require_agreement(folder / "results", theirs["answers"])
        figures = len(list(folder.glob("results/*/figures/*.png")))
        plots = len(list(folder.glob("peer/*.png")))
        with edited_config(folder) as config:
            config["figures"] = {"font_size": 8}
        restyled = run(["twinfer", "run"], folder)
    work = f"The example: {len(theirs['answers'])} analyses, {figures} figures and the report"
    peer = f"R, CmdStan and JAGS ({theirs['compiling']:.0f} s is compilation)"
    seconds = theirs["process_seconds"]
    for label, done in ours.items():
        yield Comparison(f"{work}: `{label}`", peer, done.seconds, seconds, 5, 10, done.peak_mb)
    work, peer = f"Restyling its {figures} figures, to the report", f"ggplot2, {plots} figures"
    yield Comparison(work, peer, restyled.seconds, theirs["drawing"], 2, 4, restyled.peak_mb)


def _keep_what_the_peer_does(folder: Path) -> None:
    shared = {*CLASSICAL, *POSTERIOR, "testosterone_predictors"}
    with edited_config(folder) as config:
        config["analyses"] = {
            name: own for name, own in config["analyses"].items() if name in shared
        }
        config["order"] = [name for name in config["order"] if name in shared]


def _require_agreement(results: Path, answers: dict[str, dict[str, Any]]) -> None:
    if differing := {path.parent.name for path in results.glob("*/rows.csv")} ^ set(answers):
        raise AssertionError(f"Only one of the example and its R script has {sorted(differing)}")
    for name, (table, rows, column) in CLASSICAL.items():
        found = pd.read_csv(results / name / f"{table}.csv").query(rows)[column]
        expected = np.sort(answers[name]["classical"], axis=None)
        np.testing.assert_allclose(np.sort(found), expected, rtol=1e-5, atol=1e-9, err_msg=name)
    for name, rows in POSTERIOR.items():
        found = pd.read_csv(results / name / "posterior.csv").query(rows)
        # The default priors are weak on both sides, but not the same.
        gaps = abs(found["estimate"] - answers[name]["posterior"]) / found["sd"]
        np.testing.assert_array_less(gaps, 0.3, err_msg=name)
    frequencies = pd.read_csv(results / "testosterone_predictors/terms.csv")["frequency"]
    expected = answers["testosterone_predictors"]["frequency"]
    np.testing.assert_allclose(frequencies, expected, atol=2.5 / FEWER_RESAMPLES**0.5)
