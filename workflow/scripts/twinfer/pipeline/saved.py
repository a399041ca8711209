"""Handing data and results from one step to the next."""

import itertools
import json
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from twinfer.config.analysis import AnalysisSettings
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
    censor = censor_of(table, settings)
    reasons = {column: censor(reason) for column, reason in data.set_aside.items()}
    return replace(data, source=public_path(data.source), set_aside=reasons)


def censor_of(table: TypedTable, settings: AnalysisSettings) -> Censor:
    return Censor(
        [table.names, settings.model_dump(mode="json")],
        [table.source.path, *(path for path, _ in table.source.parts)],
    )


def save_results(task: Task, results: Results) -> None:
    """CSV files for users, and for later steps an archive that keeps every type as it is."""
    for name, table in write_archive(replace(results, draws={}), task.private(_ARCHIVE)).items():
        write_csv(table, task.public(f"{name}.csv"))


def write_archive(results: Results, path: Path) -> dict[str, pa.Table]:
    """Returns the tables as it converted them."""
    draws = {(prior, t): own for prior, terms in results.draws.items() for t, own in terms.items()}
    contents = {
        "tables": list(results.tables),
        "arrays": list(results.arrays),
        "draws": list(draws),
        "facts": results.facts,
        "excluded": results.excluded,
    }
    tables = {
        name: pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
        for name, frame in results.tables.items()
    }
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("contents.json", "w") as file:
            file.write(to_json(contents))
        for index, table in enumerate(tables.values()):
            with (
                archive.open(f"{index}.arrow", "w", force_zip64=True) as file,
                pa.ipc.new_stream(file, table.schema) as writer,
            ):
                writer.write_table(table.combine_chunks())
        for index, array in enumerate([*results.arrays.values(), *draws.values()]):
            with archive.open(f"{index}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    return tables


def read_archive(path: Path) -> Results:
    with zipfile.ZipFile(path) as archive:
        contents = json.loads(archive.read("contents.json"))
        tables = {
            name: pa.ipc.open_stream(archive.read(f"{index}.arrow")).read_pandas(use_threads=False)
            for index, name in enumerate(contents["tables"])
        }
        saved = (np.load(archive.open(f"{index}.npy")) for index in itertools.count())
        arrays = {name: next(saved) for name in contents["arrays"]}
        results = Results(tables, contents["facts"], arrays, excluded=contents["excluded"])
        for prior, term in contents["draws"]:
            results.draws.setdefault(prior, {})[term] = next(saved)
    return results


def load_arrow_tables(store: Store, slot: Slot) -> dict[str, pa.Table]:
    with zipfile.ZipFile(store.private(slot, _ARCHIVE)) as archive:
        names = enumerate(json.loads(archive.read("contents.json"))["tables"])
        return {
            name: pa.ipc.open_stream(archive.read(f"{at}.arrow")).read_all() for at, name in names
        }


def load_results(store: Store, slot: Slot) -> Results:
    return read_archive(store.private(slot, _ARCHIVE))


def load_analysis(store: Store, name: str, sampled: bool) -> Results:
    """The classical results and, where there are any, the posterior's, without the draws."""
    results = load_results(store, Slot("classical", name))
    return results | load_results(store, Slot("posterior", name)) if sampled else results
