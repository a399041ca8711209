"""The files of a pattern as one table."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pyarrow as pa

from twinfer.config.dataset import DatasetSettings
from twinfer.formatting import count, listing
from twinfer.tables.cells import coded
from twinfer.tables.match import find_column
from twinfer.tables.moves import pooled
from twinfer.tables.table import Column, Problem, Source, TypedTable
from twinfer.tables.typed import declarations, retyped

# What a dataset says of its cells does not hold for its files' names.
_UNREAD = dict.fromkeys(["missing", "below_limit", "above_limit"])


def appended(paths: list[str], tables: list[TypedTable], settings: DatasetSettings) -> TypedTable:
    names: dict[str, str] = {}
    for table in tables:
        spelt = dict(names)
        names |= {x: table.source.path for x in table.names if not find_column(x, spelt)}
    source = replace(Source.appended([table.source for table in tables]), path=settings.path)
    columns = {
        name: pooled(name, [(each.source, _part(each, name, first)) for each in tables])[1]
        for name, first in names.items()
    }
    name = "file_name" if find_column("file", names) else "file"
    own = declarations([name], settings)[name]
    sizes = [len(table.source.lines) for table in tables]
    cells = coded(np.repeat(np.arange(len(tables), dtype=np.int32), sizes), pa.array(_stems(paths)))
    columns[name] = retyped(source, Column(name, cells, "factor"), own.model_copy(update=_UNREAD))
    rows = (
        f"{count(len(tables), 'file')} gave {count(sum(sizes), 'row')}, "
        f"{listing([count(n) for n in dict.fromkeys([min(sizes), max(sizes)])], 'to')} each. "
        f'Column "{name}" says from which file a row came.'
    )
    return replace(
        tables[0],
        source=source,
        names=list(columns),
        columns=columns,
        counts=np.concatenate([table.counts for table in tables]) if tables[0].count else None,
        reading=[rows, *_reading(tables)],
        public=[text for table in tables for text in table.public],
        labels={name: text for table in tables[::-1] for name, text in table.labels.items()},
        units={name: text for table in tables for name, text in table.units.items()},
    )


def _part(table: TypedTable, name: str, first: str) -> Column:
    if found := find_column(name, table.names):
        return table.columns[found]
    size = len(table.source.lines)
    message = (
        f'{table.source.path} has no column "{name}", as {first} has. Give every file the same '
        "headings, or leave this file's rows out with `where`."
    )
    problem = Problem(message, rows=list(range(size)))
    return Column(name, pa.nulls(size, pa.float64()), "number", problem=problem)


def _stems(paths: list[str]) -> list[str]:
    """Where stems repeat, as in `*/results.csv`, the folders or endings tell the files apart."""
    shared = os.path.commonpath([PurePath(path).parent for path in paths])
    whole = [PurePath(path).relative_to(shared) for path in paths]
    choices = [[x.stem for x in whole], [x.parent.name for x in whole], list(map(str, whole))]
    return next(choice for choice in choices if len(set(choice)) == len(paths))


def _reading(tables: list[TypedTable]) -> list[str]:
    files = defaultdict(list)
    for table in tables:
        for sentence in table.reading:
            files[sentence].append(table.source.path)
    return [
        sentence if len(paths) == len(tables) else f"{listing(paths, most=3)}: {sentence}"
        for sentence, paths in files.items()
    ]
