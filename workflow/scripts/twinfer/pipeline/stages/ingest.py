"""A user's file to a typed table on disk."""

import os
from typing import Any

import pyarrow as pa

from twinfer.errors import UserError
from twinfer.pipeline.digests import Digests
from twinfer.pipeline.task import Task
from twinfer.tables import store
from twinfer.tables.read import read_table

_MOST_THREADS = 4


def run(task: Task) -> dict[str, Any]:
    # Unlike a sum, a parsed file is the same on any number of threads.
    pa.set_cpu_count(min(os.cpu_count() or 1, _MOST_THREADS))
    table = read_table(task.store.root, task.arguments["dataset"])
    digests = Digests(task.store.root)
    for path, digest in task.arguments["files"].items():
        if digests.of(task.store.root / path) != digest:
            raise UserError(f"{path} changed while it was being read. Run again.", "path")
    summary = store.save(table, task.private("table.arrow"))
    del table
    pa.default_memory_pool().release_unused()
    return summary
