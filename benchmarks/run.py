"""Time twinfer beside its peers, and print the tables as Markdown.

The exit status is not 0 if a floor or a limit is broken, or if any answers disagree.
"""

import argparse
import compileall
import importlib
import multiprocessing
import os
import platform
import re
import shutil
import subprocess
import sys
import time
import traceback
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import psutil

from harness import CORES, MOST_GROWTH, MOST_MB, PEERS, ROOT, SEED, Comparison, own_peak_mb

CASES = sorted(path.stem for path in (ROOT / "benchmarks/cases").glob("*.py"))
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"], "1")
LIBRARIES = ("twinfer", "snakemake", "numpy", "scipy", "pandas", "matplotlib")
PEER_NAMES = {"r-base": "R", "cmdstan": "CmdStan", "jags": "JAGS", "r-targets": "targets"}
LEGEND = f"""\
The ratio is the peer's cost over twinfer's, so the peer wins below 1×. Both use one BLAS thread.
Growth is the rise in time, then in memory, for ten times the rows (at most {MOST_GROWTH}×). Memory
(at most {MOST_MB:,} MB) is the resident peak. A command's adds up its processes, read ten times a
second; that of a call in Python includes the libraries and the input."""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--seed", type=int, default=SEED, help="repeat an earlier run's inputs")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.cases) - set(CASES)):
        parser.error(f"there is no case {unknown[0]}. Choose from {', '.join(CASES)}.")
    if not PEERS.exists():
        create_peers()
    # As installing does. A checkout has no bytecode where PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(ROOT / "workflow/scripts", quiet=1)
    os.environ.update(ONE_THREAD, TWINFER_BENCHMARK_SEED=str(arguments.seed))
    print(f"{describe_machine()} Seed {arguments.seed}.\n\n{LEGEND}", flush=True)
    failed = [name for name in arguments.cases or CASES if not passes(name)]
    print(f"\nFailed: {', '.join(failed)}." if failed else "\nEvery floor and limit holds.")
    return bool(failed)


def create_peers() -> None:
    if not shutil.which("micromamba"):
        sys.exit(
            "The benchmarks install R, JAGS and CmdStan with micromamba, which is not on the PATH. "
            "Install it, or set TWINFER_PEERS to an environment made from benchmarks/peers.yml."
        )
    command = ["micromamba", "create", "--yes", "--prefix", PEERS, "--file", "benchmarks/peers.yml"]
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(f"micromamba could not create {PEERS}. Remove what it left, and run again.")


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    installed = dict(path.stem.rsplit("-", 2)[:2] for path in PEERS.glob("conda-meta/*.json"))
    versions = [
        f"Python {platform.python_version()}",
        *(f"{name} {version(name)}" for name in LIBRARIES),
        *(f"{label} {installed[name]}" for name, label in PEER_NAMES.items() if name in installed),
    ]
    return (
        f"{model[1] if model else platform.machine()}, {CORES} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}.\n"
        f"{', '.join(versions)}."
    )


def passes(name: str) -> bool:
    start = time.perf_counter()
    process = multiprocessing.get_context("spawn").Process(target=run_case, args=(name,))
    process.start()
    process.join()
    print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return process.exitcode == 0


def run_case(name: str) -> None:
    """Print a case's table, with the rows that it reached even if it fails."""
    print(f"\n### {name.capitalize()}\n", flush=True)
    found, failure = [], ""
    try:
        case = importlib.import_module(f"cases.{name}")
        print(f"{case.__doc__.strip()}\n", flush=True)
        for comparison in case.compare():
            print(f"  {comparison.work}: {duration(comparison.ours)}", file=sys.stderr)
            own = own_peak_mb()
            found.append(replace(comparison, peak_mb=comparison.peak_mb or own))
    except Exception as error:
        traceback.print_exc()
        failure = (
            f"\n\n**Failed** with {type(error).__name__}: {' '.join(str(error).split())[:300]}"
        )
    print(markdown([cells(comparison) for comparison in found]) + failure)
    sys.exit(bool(failure) or any(comparison.faults for comparison in found))


def cells(row: Comparison) -> dict[str, str]:
    holds = "yes" if row.floor or row.growth else ""
    growths = filter(None, (row.growth, row.memory_growth))
    return {
        "Work": row.work,
        "Beside": row.peer,
        "twinfer": "over " * row.stopped + duration(row.ours),
        "Peer": "" if row.theirs is None else duration(row.theirs),
        "Ratio": "" if row.stopped else times(row.ratio),
        "Floor": times(row.floor),
        "Goal": times(row.goal),
        "Growth": "" if row.stopped else ", ".join(map(times, growths)),
        "Memory": f"{row.peak_mb:,.0f} MB" if row.peak_mb else "",
        "Holds": f"**no: {', '.join(row.faults)}**" if row.faults else holds,
    }


def markdown(rows: list[dict[str, str]]) -> str:
    """A table without its empty columns."""
    if not rows:
        return "Nothing was measured."
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    rule = ["---" if name in ("Work", "Beside", "Holds") else "--:" for name in names]
    lines = [names, rule, *([row[name] for name in names] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def duration(seconds: float) -> str:
    units = {"s": 1, "ms": 1e-3, "µs": 1e-6}
    unit = next((unit for unit, size in units.items() if seconds >= size), "µs")
    return f"{rounded(seconds / units[unit])} {unit}"


def times(factor: float | None) -> str:
    return "" if factor is None else f"{rounded(factor)}×"


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


if __name__ == "__main__":
    sys.exit(main())
