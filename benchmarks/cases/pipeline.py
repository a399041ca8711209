"""What the workflow itself costs, in wall time. Short runs are medians of five."""

import pickle
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from harness import (
    CORES,
    PEER_SCRIPTS,
    SNAKEMAKE,
    Comparison,
    example_study,
    fresh_rng,
    median_run,
    run,
    study,
)
from twinfer.config.problems import CONFIG_PATH
from twinfer.pipeline.session import Session
from twinfer.pipeline.step import Step

ANALYSES, SAMPLED_ANALYSES, ROWS = 200, 10, 50
ONE_JOB = """
import pickle, sys
from twinfer.pipeline.execute import execute
execute(*pickle.load(open(sys.argv[1], "rb")))
"""


def compare() -> Iterator[Comparison]:
    yield from _example()
    yield from _many_analyses()


def _example() -> Iterator[Comparison]:
    with example_study() as folder:
        check = median_run(partial(run, ["twinfer", "check", folder]))
        yield Comparison("Checking the example", "", check.seconds, None, peak_mb=check.peak_mb)
        run(["twinfer", "run", folder])
        yield from _idle("the example", folder, "all", most=1.5)


def _idle(name: str, folder: Path, target: str, most: float) -> Iterator[Comparison]:
    steps = _session(folder).request([target])
    in_targets = _idle_targets(steps)
    version = median_run(partial(run, ["snakemake", "--version"])).seconds
    commands = {
        "twinfer run": ["twinfer", "run", folder, target],
        "snakemake": [*SNAKEMAKE, target],
    }
    written = _write_times(folder)
    for label, command in commands.items():
        idle = median_run(partial(run, command, folder))
        if _write_times(folder) != written:
            raise AssertionError(f"`{label}` rewrote results that were current")
        row = partial(Comparison, f"Nothing to do, {name}: `{label}`", ours=idle.seconds)
        yield row(
            f"`snakemake --version` (at most {most}× it)",
            theirs=version,
            peak_mb=idle.peak_mb,
            floor=1 / most,
        )
        peer = f"R: `tar_make()` on {len(steps)} steps"
        yield row(peer, theirs=in_targets, floor=1.2, goal=2, peak_mb=idle.peak_mb)


def _write_times(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.glob("results/**/*.*")}


def _session(folder: Path) -> Session:
    return Session(folder, folder / CONFIG_PATH, leading=False)


def _idle_targets(steps: list[Step]) -> float:
    names = {step.slot: f"step_{index}" for index, step in enumerate(steps)}
    needs = [", ".join(names[earlier.slot] for earlier in step.needs) for step in steps]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(PEER_SCRIPTS / "targets.R", folder / "_targets.R")
        graph = pd.DataFrame({"name": names.values(), "needs": needs})
        graph.to_csv(folder / "steps.tsv", sep="\t", index=False)
        make = partial(run, ["Rscript", "-e", "targets::tar_make()"], folder, peer=True)
        make()
        return median_run(make).seconds


def _many_analyses() -> Iterator[Comparison]:
    table = pd.DataFrame(fresh_rng().normal(size=(ROWS, ANALYSES))).add_prefix("y")
    analyses = {name: {"kind": "two_groups", "outcome": name, "group": "arm"} for name in table}
    sample = dict(list(analyses.items())[:SAMPLED_ANALYSES])
    table["arm"] = np.resize(["a", "b"], ROWS)
    with study(table, analyses) as folder, study(table, sample) as other:
        ours = run(["twinfer", "run", folder, "tables"])
        theirs = _process_per_job(other)
        for name in sample:
            path = f"results/{name}/posterior.csv"
            if (folder / path).read_bytes() != (other / path).read_bytes():
                raise AssertionError(f"{path} differs when each job has its own process")
        work = f"{ANALYSES} small analyses with posteriors, tables only"
        peer = f"a process per job (scaled from {SAMPLED_ANALYSES} analyses)"
        yield Comparison(work, peer, ours.seconds, theirs, 5, 10, ours.peak_mb)
        yield from _idle(f"tables of {ANALYSES} analyses", folder, "tables", most=4)


def _process_per_job(folder: Path) -> float:
    """The same steps on the same cores. Nothing is charged for ingestion or for scheduling."""
    plan = _session(folder).plan
    _run_jobs(folder, list(plan.data_steps.values()))
    plan.refresh()
    chains = [plan.chain(name)[:-1] for name in plan.study.analyses]
    with ThreadPoolExecutor(CORES) as pool:
        seconds = sum(pool.map(partial(_run_jobs, folder), chains))
    return seconds / len(chains) * ANALYSES / CORES


def _run_jobs(folder: Path, steps: list[Step]) -> float:
    seconds = 0.0
    for step in steps:
        needs = [earlier.slot for earlier in step.needs]
        job = folder / f"{step.key}.pickle"
        log = job.with_suffix(".log")
        job.write_bytes(pickle.dumps((folder, replace(step, needs=()), needs, log)))
        seconds += run(["python", "-c", ONE_JOB, job]).seconds
    return seconds
