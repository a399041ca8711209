"""A typed table on disk, from which each analysis loads only its own columns."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.tables.cells import each_column, is_text, narrowed, present, text_bytes, values_of
from twinfer.tables.table import Column, Problem, Source, TypedTable

# The file's first field. Those of the sources follow, two each, and then the columns in order.
_COUNTS = 0


def save(table: TypedTable, path: Path) -> dict[str, Any]:
    """Write an Arrow file, and describe the table in plain JSON.

    A column's digest covers all that selecting from it depends on, and nothing of other columns.
    """
    size = len(table.source.lines)
    columns = [replace(column, cells=narrowed(column.cells)) for column in table.columns.values()]
    sources = {id(each): each for each in [table.source, *map(table.source.of, table.columns)]}
    places = {key: at for at, key in enumerate(sources)}
    origins = [places[id(table.source.of(name))] for name in table.columns]
    numbers = [table.counts, *(x for each in sources.values() for x in (each.lines, each.part))]
    arrays = [pa.nulls(size) if each is None else pa.array(each) for each in numbers]
    arrays += [column.cells for column in columns]
    about = {
        "sources": [[each.path, each.row_word, each.parts] for each in sources.values()],
        "origins": origins,
        "columns": [_about(column) | {"notes": column.notes} for column in columns],
        "table": {key: getattr(table, key) for key in ("count", "id", "labels", "units")},
    }
    batch = pa.record_batch(
        arrays, list(map(str, range(len(arrays)))), metadata={"about": json.dumps(about)}
    )
    shared = [_source_digest(each, table.counts) for each in sources.values()]
    digests = each_column(size, _digest, columns, [shared[0] + shared[at] for at in origins])
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write_batch(batch)
    return {
        "source": table.source.path,
        "reading": table.reading,
        "made": table.made,
        "public": table.public,
        "gone": [*table.gone, *filter(None, [table.count])],
        "id": table.id,
        "columns": [
            {
                "name": column.name,
                "digest": digest,
                "label": table.labels.get(column.name),
                "unit": table.units.get(column.name),
                "notes": column.notes,
            }
            for column, digest in zip(columns, digests, strict=True)
        ],
    }


def load(path: Path, columns: Sequence[str] | None = None) -> TypedTable:
    """Read all columns, or those with these exact names. The table's `names` still lists all."""
    wanted = None if columns is None else set(columns)
    with pa.OSFile(str(path)) as file:
        about = json.loads(pa.ipc.open_file(file).schema.metadata[b"about"])
        first = 1 + 2 * len(about["sources"])
        listed = enumerate(about["columns"], first)
        fields = {at: each for at, each in listed if wanted is None or each["name"] in wanted}
        origins = {each["name"]: about["origins"][at - first] for at, each in fields.items()}
        used = sorted({0, *origins.values()})
        included = [_COUNTS, *(1 + 2 * at + step for at in used for step in (0, 1)), *fields]
        options = pa.ipc.IpcReadOptions(included_fields=included)
        batch = pa.ipc.open_file(file, options=options).get_batch(0)

    def numbers(at: int) -> Any:
        return None if pa.types.is_null(batch[str(at)].type) else batch[str(at)].to_numpy()

    sources = {}
    for at in used:
        name, row_word, parts = about["sources"][at]
        lines, part = numbers(1 + 2 * at), numbers(2 + 2 * at)
        sources[at] = Source(name, lines, row_word, tuple(map(tuple, parts)), part)
    loaded = {}
    for at, each in fields.items():
        own = {"problem": each["problem"] and Problem(**each["problem"])}
        own |= {"cells": batch[str(at)], "notes": list(map(tuple, each["notes"]))}
        loaded[each["name"]] = Column(**each | own)
    return TypedTable(
        replace(sources[0], elsewhere={name: sources[at] for name, at in origins.items() if at}),
        [each["name"] for each in about["columns"]],
        loaded,
        counts=numbers(_COUNTS),
        **about["table"],
    )


def _source_digest(source: Source, counts: np.ndarray | None) -> bytes:
    digest = hashlib.sha256(json.dumps([source.path, source.row_word, source.parts]).encode())
    for numbers in (source.lines, source.part, counts):
        digest.update(b"" if numbers is None else np.ascontiguousarray(numbers, np.int64).data)
    return digest.digest()


def _about(column: Column) -> dict[str, Any]:
    """All but its cells, and the notes, which change no result."""
    about = vars(column) | {"problem": column.problem and vars(column.problem)}
    return {key: value for key, value in about.items() if key not in ("cells", "notes")}


def _digest(column: Column, shared: bytes) -> str:
    """Hash the values themselves, since Arrow's buffers may hold anything under a null."""
    cells, values = column.cells, values_of(column.cells).drop_null()
    parts = [np.packbits(present(cells))] if cells.null_count else []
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
