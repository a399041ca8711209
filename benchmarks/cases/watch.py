"""From a save under `--watch` to its results, beside `Rscript` doing that analysis.

Both are in CPU time, of the whole command with its workers. Ours is the median of three edits.
"""

import itertools
import statistics
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from cases.scaling import KINDS, PERMUTATIONS, RESAMPLES, simulated
from harness import PEER_SCRIPTS, TOOLS, Comparison, example_study, family_peak_mb, run, study

ROWS, EDITS = 100, 3


def compare() -> Iterator[Comparison]:
    yield from (_tables(name, kind.peer) for name, kind in KINDS.items() if kind.peer)
    with example_study() as folder:
        config = folder / "config/config.yaml"
        text = config.read_text("utf-8")
        for what, old, new in (
            ("margin", "margin: 2\n", "margin: 2.{}\n"),
            ("title", "\ntitle: ", "\ntitle: {} "),
        ):
            assert old in text
            versions = [text.replace(old, new.format(at + 1), 1) for at in range(EDITS)]
            cost, peak_mb = _cost(folder, "all", lambda at, v=versions: _save(config, v[at]))
            text = versions[-1]
            yield Comparison(
                f"`--watch`: the example's {what} to its report", "", cost, None, peak_mb=peak_mb
            )


def _tables(name: str, peer: str) -> Comparison:
    tables = [simulated(name, ROWS) for _ in range(EDITS + 1)]
    with study(
        tables.pop(), {"a": {"kind": name, "bayes": False, **KINDS[name].settings}}
    ) as folder:
        path = folder / "data/raw/table.csv"
        texts = [table.to_csv(index=False) for table in tables]
        ours, peak_mb = _cost(folder, "tables", lambda at: _save(path, texts[at]))
        draws = str(PERMUTATIONS if name == "two_groups" else RESAMPLES)
        theirs = run(["Rscript", PEER_SCRIPTS / "scaling.R", name, path, draws], peer=True)
    work = f"`--watch`: new data to the tables of `{name}`, {ROWS} rows"
    return Comparison(work, f"Rscript: {peer}", ours, theirs.cpu_seconds, 1, 3, peak_mb)


def _save(path: Path, text: str) -> None:
    (draft := path.with_suffix(".new")).write_text(text, "utf-8")
    draft.replace(path)


def _cost(folder: Path, target: str, edit: Callable[[int], object]) -> tuple[float, float]:
    command = [TOOLS / "twinfer", "run", folder, target, "--watch"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as watching:
        try:
            totals = [_cpu_after_round(watching)]
            for at in range(EDITS):
                edit(at)
                totals.append(_cpu_after_round(watching))
            peak_mb = family_peak_mb(psutil.Process(watching.pid))
        finally:
            watching.terminate()
    return statistics.median(
        after - before for before, after in itertools.pairwise(totals)
    ), peak_mb


def _cpu_after_round(watching: subprocess.Popen[str]) -> float:
    said = ""
    while "Watching" not in said:
        said += (line := watching.stderr.readline())
        if not line or "failed" in line or "config.yaml" in line:
            raise AssertionError(said)
    leader = psutil.Process(watching.pid)
    return sum(sum(each.cpu_times()[:2]) for each in [leader, *leader.children()])
