"""Each outcome's own results: handed to later steps, and remembered for later runs."""

import contextlib
import hashlib
import json
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace

from twinfer.config.analysis import AnalysisSettings
from twinfer.outcomes.facts import Members
from twinfer.outcomes.fit import Family
from twinfer.pipeline.folders import remove
from twinfer.pipeline.saved import censor_of, load_results, load_table, read_archive, write_archive
from twinfer.pipeline.step import MEMO, Slot, Stage
from twinfer.pipeline.task import Task
from twinfer.results import Results


def family_of(task: Task) -> Family:
    given, table = task.arguments, load_table(task)
    public = censor_of(table, given["settings"])
    return Family(table, given["settings"], given["seed"], task.slot.name, public=public)


@contextlib.contextmanager
def remembering(task: Task) -> Iterator[Family]:
    """A family that refits only what changed. On leaving, its members are saved."""
    given, family = task.arguments, family_of(task)
    folder, used = task.store.root / MEMO / task.slot.name / task.slot.stage, set()
    folder.mkdir(parents=True, exist_ok=True)

    def recall(settings: AnalysisSettings, what: str, work: Callable[[], Results]) -> Results:
        columns = settings.columns_read(given["columns"], given["id"])
        basis = [settings.model_dump(mode="json"), [given["digests"][name] for name in columns]]
        basis += [given[key] for key in ("seed", "id", "code")]
        key = hashlib.sha256(json.dumps([what, *basis]).encode()).hexdigest()[:20]
        used.add(path := folder / f"{key}.zip")
        with contextlib.suppress(OSError, KeyError, ValueError, zipfile.BadZipFile):
            return read_archive(path)
        write_archive(work(), path)
        # Read back, so that a first run and a later one stack the very same types.
        return read_archive(path)

    family.recall = recall
    yield family
    for path in set(folder.iterdir()) - used:
        remove(path)
    for outcome, results in family.members.items():
        write_archive(replace(results, draws={}), task.private(_file(outcome)))


def load_members(task: Task, stage: Stage) -> dict[str, Results]:
    """Those of the outcomes in detail that have results of this stage."""
    detailed = load_results(task.store, Slot("classical", task.slot.name)).fact(Members).detailed
    slot = Slot(stage, task.slot.name)
    paths = {outcome: task.store.private(slot, _file(outcome)) for outcome in detailed}
    return {outcome: read_archive(path) for outcome, path in paths.items() if path.exists()}


def _file(outcome: str) -> str:
    return f"{hashlib.sha256(outcome.encode()).hexdigest()[:20]}.zip"
