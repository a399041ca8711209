"""Run a model in `peers/` with CmdStan, and compare its draws with twinfer's."""

import hashlib
import json
import math
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness import PEER_SCRIPTS, PEERS, run
from twinfer.bayes.convergence import diagnose

DRAWS = 2500


@dataclass(frozen=True)
class Fit:
    draws: dict[str, np.ndarray]
    """By the peer's name, such as `beta.1`, of shape (chains, draws)."""
    cpu_seconds: float
    """Warm-up and sampling over all chains, without compilation."""

    @property
    def ess(self) -> float:
        return min(diagnose(draws).ess_bulk for draws in self.draws.values())

    @property
    def seconds_per_draw(self) -> float:
        return self.cpu_seconds / self.ess


def compiled(script: str) -> tuple[Path, float]:
    """The model's executable, built once, and the CPU seconds that building it took."""
    source = (PEER_SCRIPTS / script).read_bytes()
    folder = PEERS.resolve() / "stan-models" / hashlib.sha256(source).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / "compile_seconds"
    if not record.exists():
        (folder / "model.stan").write_bytes(source)
        compiler = next((PEERS / "bin").glob("*-conda-*-c++")).name
        command = ["make", f"CXX={compiler}", folder / "model"]
        record.write_text(str(run(command, PEERS / "bin" / "cmdstan", peer=True).cpu_seconds))
    return folder / "model", float(record.read_text())


def sample(
    script: str, data: Mapping[str, Any], *, chains: int = 4, warmup: int = 1000, draws: int = DRAWS
) -> Fit:
    """Run NUTS with its default settings, one chain after another."""
    model, _ = compiled(script)
    tables, seconds = [], 0.0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data.json").write_text(json.dumps(data, default=lambda array: array.tolist()))
        for _ in range(chains):
            command = f"sample num_warmup={warmup} num_samples={draws} data file=data.json"
            finished = run([model, *command.split(), "output", "refresh=0"], folder, peer=True)
            output = folder / "output.csv"
            # Stan's clock leaves out reading the data, and CPU time leaves out other processes.
            clocked = float(re.findall(r"([\d.e+-]+) seconds \(Total\)", output.read_text())[0])
            seconds += min(clocked, finished.cpu_seconds)
            tables.append(pd.read_csv(output, comment="#"))
    names = [name for name in tables[0] if not name.endswith("__")]
    return Fit({name: np.array([table[name] for table in tables]) for name in names}, seconds)


def require_agreement(posterior: pd.DataFrame, fit: Fit, names: Mapping[str, str]) -> None:
    """Raise unless posterior means and SDs agree. `names` maps twinfer's terms to the peer's."""
    for term, name in names.items():
        ours, theirs = posterior.set_index("term").loc[term], fit.draws[name]
        error = math.hypot(ours["mcse"], diagnose(theirs).mcse)
        gaps = ours["estimate"] - theirs.mean(), (ours["sd"] - theirs.std()) / 2
        if max(map(abs, gaps)) > 5 * error:
            raise AssertionError(
                f"{term}: {ours['estimate']} (SD {ours['sd']}), but the peer gives "
                f"{theirs.mean()} (SD {theirs.std()})"
            )
