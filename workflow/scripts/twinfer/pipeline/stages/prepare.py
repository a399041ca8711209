"""A dataset's steps, from the tables on disk to its own."""

from typing import Any

from twinfer.pipeline.task import Task
from twinfer.prepare.steps import prepared
from twinfer.tables import store


def run(task: Task) -> dict[str, Any]:
    paths = (task.store.root / folder / "table.arrow" for folder in task.arguments["tables"])
    table, *other = map(store.load, paths)
    table = prepared(table, task.arguments["dataset"], *other)
    return store.save(table, task.private("table.arrow"))
