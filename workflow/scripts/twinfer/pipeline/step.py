"""One unit of work, named by everything that its result depends on."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

Stage = Literal["ingest", "prepare", "classical", "posterior", "figures", "report"]

ANALYSIS_STAGES: tuple[Stage, ...] = ("classical", "posterior", "figures")
DATASET_STAGES: tuple[Stage, ...] = ("ingest", "prepare")
RESULTS = Path("results")
CACHE = Path(".twinfer")
"""What steps hand to each other. It holds whole rows, so it is no part of `results/`."""
MEMO = CACHE / "outcomes"
"""By analysis and stage, each outcome's last results. They outlive a change to the others."""
SCRATCH = Path(".snakemake/twinfer")
_WORK = {
    "ingest": "read the file",
    "prepare": "prepare the table",
    "classical": "classical results",
    "posterior": "posterior",
    "figures": "figures and wording",
}


class Slot(NamedTuple):
    """A stage of one dataset or analysis. It holds the result of one step at a time."""

    stage: Stage
    name: str

    @property
    def folder(self) -> str:
        """Where its private files are, relative to the study."""
        return f"{CACHE}/{self.stage}/{self.name}"

    @property
    def work(self) -> str:
        """As the terminal names it."""
        if self.stage == "report":
            return "the report"
        return f"{'dataset ' * (self.stage in DATASET_STAGES)}{self.name}: {_WORK[self.stage]}"


def log_file(stage: Stage, name: str = "{name}", key: str = "{key}") -> str:
    return f"{SCRATCH.as_posix()}/logs/{name}/{stage}.{key}.log"


REPORT = Slot("report", "study")


@dataclass(frozen=True)
class Step:
    slot: Slot
    basis: dict[str, Any]
    """As plain JSON: settings, digests of data and code, versions, and earlier steps' keys."""
    modules: tuple[str, ...]
    arguments: dict[str, Any]
    """For the stage's `run`. Nothing here may affect the result unless it is in the basis."""
    needs: tuple["Step", ...] = field(default=(), repr=False)

    @cached_property
    def key(self) -> str:
        canonical = json.dumps([self.slot, self.basis])
        return hashlib.sha256(canonical.encode()).hexdigest()[:20]

    @cached_property
    def stamp(self) -> str:
        """The file that Snakemake asks for. It exists only while the result is this step's."""
        return f"{self.slot.folder}/{self.key}.done"
