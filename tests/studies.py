"""Studies on disk, run through the real command."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parents[1]
TOOLS = Path(sys.executable).parent


@dataclass
class Outcome:
    status: int
    output: str
    ran: set[str]
    """The steps that ran, as `stage:name`."""


class Study:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.results = self.folder / "results"
        self.cache = self.folder / ".twinfer"
        self.config_path = self.folder / "config/config.yaml"

    @classmethod
    def create(cls, folder, config, tables):
        study = cls(folder)
        (study.folder / "data/raw").mkdir(parents=True)
        study.config_path.parent.mkdir()
        study.write_config(config)
        for name, table in tables.items():
            table.to_csv(study.folder / "data/raw" / name, index=False)
        return study

    @classmethod
    def small(cls, folder):
        rng = np.random.default_rng(1)
        table = pd.DataFrame(rng.integers(10, 99, (24, 3)), columns=["y", "z", "spare"])
        table["arm"] = ["old", "new"] * 12
        compare = {"kind": "two_groups", "data": "d", "group": "arm"}
        config = {
            "figures": {"formats": ["svg", "png"], "dpi": 50},
            "datasets": {"d": {"path": "data/raw/d.csv"}},
            "analyses": {
                "a": compare | {"outcome": "y"},
                "b": compare | {"outcome": "z", "bayes": False},
            },
        }
        return cls.create(folder, config, {"d.csv": table})

    def copy(self, folder, *, results=True):
        """With fresh timestamps, as `cp -r` gives."""
        for part in ["config", "data", *(["results", ".twinfer"] if results else [])]:
            shutil.copytree(self.folder / part, folder / part, copy_function=shutil.copyfile)
        return Study(folder)

    def config(self):
        return yaml.load(self.config_path.read_bytes(), yaml.BaseLoader)

    def write_config(self, config):
        text = yaml.safe_dump(config, allow_unicode=True, sort_keys=False)
        self.config_path.write_text(text, encoding="utf-8")

    def set(self, key, value):
        """Set a dotted key of the config, or with None remove it."""
        config = block = self.config()
        *parents, last = key.split(".")
        for parent in parents:
            block = block.setdefault(parent, {})
        if value is None:
            block.pop(last, None)
        else:
            block[last] = value
        self.write_config(config)

    def edit_cell(self, column, row, value, file="d.csv"):
        """Change a raw value, and leave the file looking older than it was."""
        path = self.folder / "data/raw" / file
        before = path.stat()
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        table.loc[row, column] = str(value)
        table.to_csv(path, index=False)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns - 10**12))

    def command(self, *words):
        return [TOOLS / "twinfer", "run", self.folder, *words]

    def run(self, *words, status=0, **options):
        return self.call(self.command(*words), status, **options)

    def snakemake(self, *words, status=0, workflow=ROOT, **options):
        command = [TOOLS / "snakemake", *words, "-s", workflow / "Snakefile"]
        return self.call(command, status, cwd=self.folder, **options)

    def call(self, command, status=0, **options):
        before = self._stamps()
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        assert status is None or done.returncode == status, done.stdout
        assert "Traceback (most recent" not in done.stdout, done.stdout
        ran = {f"{path.parts[-3]}:{path.parts[-2]}" for path, _ in self._stamps() - before}
        # On a busy machine, any step may be slow.
        return Outcome(done.returncode, re.sub(r"  still at work.*\n", "", done.stdout), ran)

    def _stamps(self):
        return {(path, path.stat().st_mtime_ns) for path in self.cache.rglob("*.done")}

    def files(self):
        paths = (path for path in self.results.rglob("*") if path.is_file())
        return {path.relative_to(self.results).as_posix(): path.read_bytes() for path in paths}

    def differences(self, other):
        ours, theirs = self.files(), other.files()
        return sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))

    def differences_from_scratch(self, folder):
        fresh = self.copy(folder, results=False)
        fresh.run(status=None)
        return self.differences(fresh)

    def kept(self):
        """The user's files that runs have moved out of the way."""
        paths = (self.folder / "results-edited").rglob("*")
        return {path.name: path.read_bytes() for path in paths if path.is_file()}

    def report(self):
        return (self.results / "report.html").read_text(encoding="utf-8")


def built_once(tmp_path_factory, name, create, *targets):
    """A finished study that all of pytest's workers share, and must not change."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with (base / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (base / name).exists():
            create(base / name).run(*targets)
    return Study(base / name)
