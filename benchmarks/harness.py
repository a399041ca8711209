"""Time twinfer and a peer on the same input, in the same run."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import psutil
import yaml

T = TypeVar("T")

ROOT = Path(__file__).resolve().parent.parent
PEER_SCRIPTS = ROOT / "benchmarks" / "peers"
PEERS = Path(os.environ.get("TWINFER_PEERS", ROOT / ".peers")).absolute()
TOOLS = Path(sys.executable).parent
SEED = int(os.environ.get("TWINFER_BENCHMARK_SEED", secrets.randbelow(10_000)))
CORES = len(os.sched_getaffinity(0))
SNAKEMAKE = ("snakemake", "--cores", "all", "--snakefile", ROOT / "Snakefile")
MOST_MB = 2048
MOST_GROWTH = 12

_SEEDS = np.random.SeedSequence(SEED)


@dataclass(frozen=True)
class Comparison:
    """One row of the table. Costs are in seconds, per run or per effective draw."""

    work: str
    peer: str
    ours: float
    theirs: float | None
    floor: float | None = None
    goal: float | None = None
    peak_mb: float | None = None
    growth: float | None = None
    """The factor by which our cost rose for each tenfold rise in rows."""
    memory_growth: float | None = None
    stopped: bool = False
    """Whether we ran out of time, so that our true cost is more than `ours`."""

    @property
    def ratio(self) -> float | None:
        return None if self.theirs is None else self.theirs / self.ours

    @property
    def faults(self) -> list[str]:
        broken = {
            "unfinished": self.stopped,
            "below the floor": self.floor and (self.ratio or 0) < self.floor,
            "too much memory": (self.peak_mb or 0) > MOST_MB,
            "grows too fast": max(self.growth or 0, self.memory_growth or 0) > MOST_GROWTH,
        }
        return [fault for fault, found in broken.items() if found]


@dataclass(frozen=True)
class Finished:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


def fresh_rng() -> np.random.Generator:
    """A new stream at each call. All follow from the seed that the run prints."""
    return np.random.default_rng(_SEEDS.spawn(1)[0])


def cpu_seconds(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The median CPU time of a call in this process, and its result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return sorted(times)[repeats // 2], result


def run(
    command: Sequence[str | Path],
    cwd: Path | None = None,
    *,
    peer: bool = False,
    timeout: float | None = None,
) -> Finished:
    """Run a command to its end, or stop it and raise `TimeoutError`."""
    folder = PEERS / "bin" if peer else TOOLS
    environment = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    if peer:
        environment |= {"CONDA_PREFIX": str(PEERS), "CMDSTAN": str(PEERS / "bin" / "cmdstan")}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, env=environment, stdout=output, stderr=errors)
        watcher = _Watcher(child.pid, timeout)
        watcher.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = status
        watcher.ended.set()
        watcher.join()
        if watcher.timed_out:
            raise TimeoutError(f"{command} was stopped after {timeout} s")
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{output.read()}{errors.read()}")
        cpu = usage.ru_utime + usage.ru_stime
        return Finished(seconds, cpu, watcher.peak_mb, output.read())


class _Watcher(threading.Thread):
    """Ten times a second, adds up the peak resident memory of a process and its descendants.

    `wait4` would give only the largest process, and never less than our own size at the fork.
    """

    def __init__(self, pid: int, timeout: float | None) -> None:
        super().__init__(daemon=True)
        self.process = psutil.Process(pid)
        self.deadline = time.monotonic() + (timeout or float("inf"))
        self.ended = threading.Event()
        self.peak_mb = 0.0
        self.timed_out = False

    def run(self) -> None:
        while not self.ended.wait(0.1):
            with suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
                self.peak_mb = max(self.peak_mb, family_peak_mb(self.process))
                if time.monotonic() > self.deadline:
                    self.timed_out = True
                    for process in [*self.process.children(recursive=True), self.process]:
                        process.kill()


def family_peak_mb(leader: psutil.Process) -> float:
    return sum(map(_peak_mb, [leader, *leader.children(recursive=True)]))


def _peak_mb(process: psutil.Process) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def own_peak_mb() -> float:
    """The peak resident memory of this process since the last call."""
    peak = _peak_mb(psutil.Process())
    Path("/proc/self/clear_refs").write_text("5")
    return peak


def forget_runs(folder: Path) -> None:
    for made in ("results", ".snakemake", ".twinfer"):
        shutil.rmtree(folder / made, ignore_errors=True)


@contextmanager
def edited_config(folder: Path) -> Iterator[dict[str, Any]]:
    """Every value is text, so that `no` stays a level's name."""
    path = folder / "config/config.yaml"
    yield (config := yaml.load(path.read_bytes(), yaml.BaseLoader))
    path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")


def from_nothing(command: Sequence[str | Path], folder: Path) -> Finished:
    """Run a command in a study, with nothing left of any earlier run."""
    forget_runs(folder)
    return run(command, folder)


def median_run(work: Callable[[], Finished], repeats: int = 5) -> Finished:
    """Of several runs, the one with the median wall time."""
    return sorted((work() for _ in range(repeats)), key=lambda done: done.seconds)[repeats // 2]


def run_r(script: str, *arguments: object, timeout: float | None = None) -> dict[str, Any]:
    """Run a script in `peers/`, whose last line of output is JSON: its timings and answers."""
    command = ["Rscript", PEER_SCRIPTS / script, *map(str, arguments)]
    finished = run(command, peer=True, timeout=timeout)
    whole = {"process_seconds": finished.seconds, "process_cpu_seconds": finished.cpu_seconds}
    return whole | json.loads(finished.output.strip().splitlines()[-1])


def write_config(
    folder: Path, analyses: dict[str, dict[str, Any]], **datasets: dict[str, Any]
) -> None:
    """Each dataset is read from the CSV file of its name. The analyses are of `table`."""
    config = {
        "datasets": {
            name: {"path": f"data/raw/{name}.csv", **settings}
            for name, settings in ({"table": {}} | datasets).items()
        },
        "analyses": {key: {"data": "table", **value} for key, value in analyses.items()},
    }
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")


@contextmanager
def study(table: pd.DataFrame, analyses: dict[str, dict[str, Any]]) -> Iterator[Path]:
    """A temporary study of one table, which is at `data/raw/table.csv`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data/raw").mkdir(parents=True)
        (folder / "config").mkdir()
        table.to_csv(folder / "data/raw/table.csv", index=False)
        write_config(folder, analyses)
        yield folder


@contextmanager
def example_study(source: Path = ROOT) -> Iterator[Path]:
    """A temporary copy of an example study, with no results."""
    with tempfile.TemporaryDirectory() as name:
        for part in ("config", "data"):
            shutil.copytree(source / part, Path(name) / part)
        yield Path(name)
