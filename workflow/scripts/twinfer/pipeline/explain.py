"""What a run would do and why, in the user's terms."""

import importlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from twinfer.errors import UserError
from twinfer.formatting import listing
from twinfer.pipeline.session import Session
from twinfer.pipeline.step import DATASET_STAGES, Slot, Step
from twinfer.pipeline.store import Manifest
from twinfer.pipeline.task import Task

_CHANGED = {
    "seed": "the seed changed",
    "source": "the file's path changed",
    "refusal": "the dataset's `columns` changed",
    "id": "the dataset's `id` changed",
    "subjects": "`subjects` changed",
    "smallest_p": "`smallest_p` changed",
    "notes": "the way that a column is made changed",
    "population": "the dataset's `where` changed",
    "labels": "a label changed",
    "units": "a unit changed",
    "colour": "the column that colours it changed",
    "code": "twinfer's code for it changed",
    "datasets": "a dataset changed",
    "extras": "a figure or table of your own changed",
    "analyses": "an analysis was added, removed or changed",
}


def explain_run(session: Session, targets: list[str]) -> list[str]:
    _preview_tables(session)
    steps = session.outstanding(targets)
    lines = [f"  {step.slot.work}, because {_reason(session, step)}" for step in steps]
    gone = [slot for slot in session.plan.obsolete() if session.plan.step(slot) is None]
    removed = [f"  {slot.work}" for slot in gone if slot.stage not in DATASET_STAGES]
    blocks = {"Would run:": lines, "Would remove, as no longer in the config:": removed}
    told = [line for heading, block in blocks.items() if block for line in (heading, *block)]
    return told or ["Nothing would run: everything asked for is up to date."]


def _preview_tables(session: Session) -> None:
    """Make changed tables in a scratch folder, to learn which of their columns changed."""
    plan = session.plan
    with tempfile.TemporaryDirectory() as scratch:
        made: dict[Slot, Path] = {}
        for slot, step in plan.data_steps.items():
            inputs = [earlier.slot for earlier in step.needs]
            if slot in plan.summaries or not session.store.manifest(slot):
                continue
            if all(plan.summaries.get(each) for each in inputs):
                tables = [made.get(each, each.folder) for each in inputs]
                task = Task(session.store, slot, Path(scratch), step.arguments | {"tables": tables})
                try:
                    # Imported here, because it loads pyarrow.
                    plan.summaries[slot] = importlib.import_module(step.modules[0]).run(task)
                except UserError:
                    plan.summaries[slot] = {}
                made[slot] = Path(scratch, slot.folder)


def _reason(session: Session, step: Step) -> str:
    before = session.store.manifest(step.slot)
    if before is None:
        return "there is no saved result"
    if before.key != step.key:
        return listing(list(_changes(before, step))) or "results that it uses will change"
    if before.failure:
        return "it failed last time" if step.slot.stage != "report" else "an analysis had failed"
    if not (lost := session.store.damaged(before, session.digests)):
        return "the last run was interrupted"
    return f"{listing(lost, most=3)} went missing or was changed"


def _changes(before: Manifest, step: Step) -> Iterator[str]:
    for part, now in step.basis.items():
        then: Any = before.basis.get(part)
        if part in ("settings", "style") and (keys := _differing(then, now)):
            yield f"{listing([f'`{key}`' for key in keys])} changed"
        elif part == "files":
            if len(then or {}) != len(now):
                yield "a file was added or removed"
            elif list((then or {}).values()) != list(now.values()):
                yield "the file's content changed"
        elif part == "libraries":
            changed = [
                name for name in _differing(then, now) if name in (then or {}) and name in now
            ]
            yield from (f"{name} went from {then[name]} to {now[name]}" for name in changed)
        elif part == "columns" and now is not None and then != now:
            kept = dict(then or [])
            if edited := [f'"{name}"' for name, digest in now if kept.get(name, digest) != digest]:
                yield f"column {listing(edited, most=4)} changed"
            else:
                yield "its choice of columns changed"
        elif part in _CHANGED and then != now:
            yield _CHANGED[part]


def _differing(then: dict[str, Any] | None, now: dict[str, Any]) -> list[str]:
    return [key for key in (then or {}) | now if (then or {}).get(key) != now.get(key)]
