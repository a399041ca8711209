"""What a stage is given to work with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twinfer.pipeline.step import RESULTS, Slot
from twinfer.pipeline.store import Store


@dataclass(frozen=True)
class Task:
    store: Store
    slot: Slot
    staged: Path
    """Stands for the study's folder. What is written here is moved there once all is written."""
    arguments: dict[str, Any]

    def output(self, name: str) -> Path:
        """A file in `results/`."""
        return self._file(f"{RESULTS}/{name}")

    def public(self, name: str) -> Path:
        """A file in the analysis's folder."""
        return self.output(f"{self.slot.name}/{name}")

    def private(self, name: str) -> Path:
        """A file for later steps alone."""
        return self._file(f"{self.slot.folder}/{name}")

    def _file(self, name: str) -> Path:
        path = self.staged / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
