"""A typed table on disk, from which each analysis loads only its own columns."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.tables.cells import is_text, narrowed, present, text_bytes, values_of
from twinfer.tables.table import Column, Problem, Source, TypedTable

# The file's first two fields. The table's columns follow in order.
_LINES, _COUNTS = 0, 1


def save(table: TypedTable, path: Path) -> dict[str, Any]:
    """Write an Arrow file, and describe the table in plain JSON.

    A column's digest covers all that selecting from it depends on, and nothing of other columns.
    """
    source = table.source
    columns = [replace(column, cells=narrowed(column.cells)) for column in table.columns.values()]
    counts = pa.nulls(len(source.lines)) if table.counts is None else pa.array(table.counts)
    arrays = [pa.array(source.lines), counts, *(column.cells for column in columns)]
    about = {
        "path": source.path,
        "row_word": source.row_word,
        "count": table.count,
        "id": table.id,
        "columns": [_about(column) for column in columns],
    }
    batch = pa.record_batch(
        arrays, list(map(str, range(len(arrays)))), metadata={"about": json.dumps(about)}
    )
    shared = hashlib.sha256(json.dumps([source.path, source.row_word]).encode())
    for numbers in (source.lines, table.counts):
        shared.update(b"" if numbers is None else np.ascontiguousarray(numbers, np.int64).data)
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        digests = threads.map(lambda column: _digest(column, shared.digest()), columns)
        with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
            writer.write_batch(batch)
    return {
        "rows": len(source.lines),
        "reading": table.reading,
        "count": table.count,
        "id": table.id,
        "columns": [
            {
                "name": column.name,
                "digest": digest,
                "type": column.type,
                "missing": column.cells.null_count,
                "label": table.labels.get(column.name),
                "unit": table.units.get(column.name),
                "problem": column.problem and column.problem.message,
            }
            for column, digest in zip(columns, digests, strict=True)
        ],
    }


def load(path: Path, columns: Sequence[str]) -> TypedTable:
    """Read the columns with these exact names. The table's `names` still lists all."""
    with pa.OSFile(str(path)) as file:
        about = json.loads(pa.ipc.open_file(file).schema.metadata[b"about"])
        fields = {
            at: each for at, each in enumerate(about["columns"], 2) if each["name"] in columns
        }
        options = pa.ipc.IpcReadOptions(included_fields=[_LINES, _COUNTS, *fields])
        batch = pa.ipc.open_file(file, options=options).get_batch(0)
    loaded = {}
    for at, each in fields.items():
        problem = each["problem"] and Problem(**each["problem"])
        loaded[each["name"]] = Column(**each | {"cells": batch[str(at)], "problem": problem})
    return TypedTable(
        Source(about["path"], batch[_LINES].to_numpy(), about["row_word"]),
        [each["name"] for each in about["columns"]],
        loaded,
        about["count"],
        batch[_COUNTS].to_numpy() if about["count"] else None,
        id=about["id"],
    )


def _about(column: Column) -> dict[str, Any]:
    return {
        "name": column.name,
        "type": column.type,
        "declared": column.declared,
        "levels": column.levels,
        "identifier": column.identifier,
        "limits": column.limits,
        "problem": column.problem and asdict(column.problem),
    }


def _digest(column: Column, shared: bytes) -> str:
    """Hash the values themselves, since Arrow's buffers may hold anything under a null."""
    cells, values = column.cells, values_of(column.cells).drop_null()
    parts = [np.packbits(present(cells))]
    if pa.types.is_dictionary(cells.type):
        parts.append(cells.indices.drop_null().to_numpy())
    if is_text(values):
        parts += [pc.binary_length(values).to_numpy(), text_bytes(values)]
    else:
        parts.append(values.to_numpy())
    digest = hashlib.sha256(shared + json.dumps(_about(column)).encode())
    for part in parts:
        digest.update(part.data)
    return digest.hexdigest()
