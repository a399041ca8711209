"""Handing data and results from one step to the next."""

import json
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from twinfer.data import Data
from twinfer.pipeline.privacy import Censor, public_path
from twinfer.pipeline.step import Slot
from twinfer.pipeline.store import Store
from twinfer.pipeline.task import Task
from twinfer.results import Results
from twinfer.tables import store as table_store
from twinfer.tables.select import analysis_data
from twinfer.tables.table import TypedTable
from twinfer.tidy_csv import write_csv

_ARCHIVE = "results.zip"


def to_json(value: Any) -> bytes:
    """NumPy's numbers and arrays become plain ones."""
    return json.dumps(value, default=lambda array: array.tolist()).encode()


def load_table(task: Task, *further: str) -> TypedTable:
    """The columns that the analysis reads."""
    path = task.store.private(task.arguments["table"], "table.arrow")
    return table_store.load(path, [*task.arguments["columns"], *further])


def load_data(task: Task) -> Data:
    settings = task.arguments["settings"]
    table = load_table(task)
    data = analysis_data(table, settings)
    # Kinds put these two in their tables and sentences.
    censor = Censor(
        [table.names, settings.model_dump(mode="json")],
        [data.source, *(path for path, _ in table.source.parts)],
    )
    reasons = {column: censor(reason) for column, reason in data.set_aside.items()}
    return replace(data, source=public_path(data.source), set_aside=reasons)


def save_results(task: Task, results: Results) -> None:
    """CSV files for users, and for later steps an archive that keeps every type as it is."""
    contents = {
        "tables": list(results.tables),
        "arrays": list(results.arrays),
        "facts": results.facts,
        "excluded": results.excluded,
    }
    with zipfile.ZipFile(task.private(_ARCHIVE), "w") as archive:
        with archive.open("contents.json", "w") as file:
            file.write(to_json(contents))
        for index, (name, frame) in enumerate(results.tables.items()):
            table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
            write_csv(table, task.public(f"{name}.csv"))
            with (
                archive.open(f"{index}.arrow", "w", force_zip64=True) as file,
                pa.ipc.new_stream(file, table.schema) as writer,
            ):
                writer.write_table(table.combine_chunks())
        for index, array in enumerate(results.arrays.values()):
            with archive.open(f"{index}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)


def load_results(store: Store, slot: Slot) -> Results:
    with zipfile.ZipFile(store.private(slot, _ARCHIVE)) as archive:
        contents = json.loads(archive.read("contents.json"))
        tables = {
            name: pa.ipc.open_stream(archive.read(f"{index}.arrow")).read_pandas(use_threads=False)
            for index, name in enumerate(contents["tables"])
        }
        arrays = {
            name: np.load(archive.open(f"{index}.npy"))
            for index, name in enumerate(contents["arrays"])
        }
    return Results(tables, contents["facts"], arrays, excluded=contents["excluded"])


def load_analysis(store: Store, name: str, sampled: bool) -> Results:
    """The classical results and, where there are any, the posterior's, without the draws."""
    results = load_results(store, Slot("classical", name))
    return results | load_results(store, Slot("posterior", name)) if sampled else results
