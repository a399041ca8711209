"""Running one step in a worker, and recording its result or its failure."""

import contextlib
import errno
import importlib
import tempfile
import traceback
from collections.abc import Sequence
from pathlib import Path

from twinfer.config.problems import Problem
from twinfer.errors import UserError
from twinfer.pipeline.step import ANALYSIS_STAGES, DATASET_STAGES, Slot, Step
from twinfer.pipeline.store import Manifest, Store
from twinfer.pipeline.system import InUse
from twinfer.pipeline.task import Task


def execute(root: Path, step: Step, needs: Sequence[Slot], log: Path) -> None:
    """A failure is a result too: later jobs pass it on, and the report shows it."""
    store = Store(root)
    inherited = store.failure(needs)
    if step.slot.stage != "report" and (failure := inherited or step.arguments.get("refusal")):
        fail(store, step, failure)
        return
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w", encoding="utf-8") as output, contextlib.redirect_stderr(output):
        try:
            store.staging.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=store.staging) as staged:
                task = Task(store, step.slot, Path(staged), step.arguments)
                summary = importlib.import_module(step.modules[0]).run(task) or {}
                manifest = Manifest(step.key, step.basis, failure=inherited, summary=summary)
                store.commit(step, manifest, task.staged)
        except InUse:
            raise
        except Exception as error:
            traceback.print_exc()
            fail(store, step, describe_failure(step.slot, error, log.relative_to(root)))


def fail(store: Store, step: Step, failure: str) -> None:
    """An analysis has all of its results or none."""
    stage, name = step.slot
    for other in ANALYSIS_STAGES if stage in ANALYSIS_STAGES else ():
        store.void(Slot(other, name), failure)
    store.commit(step, Manifest(step.key, step.basis, failure=failure))


def describe_failure(slot: Slot, error: Exception, log: Path | None = None) -> str:
    block = "datasets" if slot.stage in DATASET_STAGES else "analyses"
    owner = "" if slot.stage == "report" else f"{block}.{slot.name}"
    if isinstance(error, UserError):
        return Problem.within(owner, error).describe()
    if isinstance(error, MemoryError):
        message = "It was stopped, most likely for want of memory. Try again with `--cores 1`."
    elif isinstance(error, OSError) and error.errno in _DISK_TROUBLE:
        reason = errno.errorcode[error.errno]
        message = f"Its results could not be written: {_DISK_TROUBLE[error.errno]} ({reason})."
    else:
        message = (
            f"The {slot.stage} step met a fault in twinfer: {type(error).__name__}: {error}\n"
            f"Please report it, with the details in {log}."
        )
    return Problem(owner or "report", message).describe(source="")


_DISK_TROUBLE = {
    errno.ENOSPC: "the disk is full. Free some space and run again",
    errno.EDQUOT: "the disk quota is used up. Free some space and run again",
    errno.EFBIG: "a file is larger than the system allows",
    errno.EACCES: "permission was refused. Close any program that has them open",
    errno.EROFS: "the disk is read-only",
}
