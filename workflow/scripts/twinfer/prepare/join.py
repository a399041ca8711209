"""Another dataset's columns beside each row."""

from dataclasses import replace

import numpy as np

from twinfer.config.preparation import Join
from twinfer.errors import UserError, quoted
from twinfer.formatting import count, listing
from twinfer.prepare.keys import combined, refuse_unsound, shared_codes
from twinfer.tables.match import find_column
from twinfer.tables.moves import column_at
from twinfer.tables.operands import column_named
from twinfer.tables.table import Column, Source, TypedTable


def joined(table: TypedTable, other: TypedTable, join: Join) -> TypedTable:
    by = join.by if isinstance(join.by, dict) else dict(zip(join.by, join.by, strict=True))
    here = [column_named(table, name, "join.by") for name in by]
    there = [column_named(other, name, "join.by") for name in by.values()]
    rows = _partners(table, other, here, there, join.with_)
    keys, origin = [column.name for column in there], other.source.take(np.maximum(rows, 0))
    columns, elsewhere, renamed = dict(table.columns), dict(table.source.elsewhere), {}
    for name in (name for name in other.names if name not in keys):
        column = column_at(other.source, other.columns[name], rows)
        if same := find_column(name, table.names):
            if _agree(table.columns[same], column):
                continue
            column = replace(column, name=f"{name}.{join.with_}")
            if find_column(column.name, [*table.names, *other.names]):
                raise UserError(f'Both datasets have a column "{name}". Rename one.', "join")
        columns[column.name], renamed[name] = column, column.name
        elsewhere[column.name] = (
            origin.of(name) if column.name == name else origin.of(name).headed(name)
        )
    partner_id = find_column(other.id or "", keys)
    return replace(
        table,
        source=replace(table.source, elsewhere=elsewhere),
        names=list(columns),
        columns=columns,
        labels=table.labels
        | {renamed[x]: text for x, text in other.labels.items() if x in renamed},
        units=table.units | {renamed[x]: text for x, text in other.units.items() if x in renamed},
        id=table.id or (here[keys.index(partner_id)].name if partner_id else None),
        made=[*table.made, *_sentences(table.source, other.source, rows, join, renamed)],
    )


def _partners(
    table: TypedTable, other: TypedTable, here: list[Column], there: list[Column], name: str
) -> np.ndarray:
    """For each row, the other dataset's row with its key, or -1."""
    if other.count is not None:
        raise UserError(f'Dataset "{name}" has a `count`, so its rows cannot be joined.', "join")
    for column in here + there:
        refuse_unsound(column, "join.by")
    keys = combined([shared_codes(pair) for pair in zip(here, there, strict=True)])
    own, theirs = np.split(keys, [len(table.source.lines)])
    times = np.bincount(theirs[theirs >= 0], minlength=keys.max() + 2)
    by = quoted(column.name for column in there)
    if times.max() > 1:
        first, second = np.flatnonzero(theirs == theirs[(times[theirs] > 1).argmax()])[:2]
        raise UserError(
            f"{other.source.place(second)} has the same {by} as {other.source.place(first)}, so "
            "the join would multiply rows. Add the columns that tell such rows apart to `by`, or "
            f'give dataset "{name}" one row for each with `where` or `average`, or put the join '
            "in that dataset.",
            "join.by",
        )
    partners = np.full(len(times), -1)
    partners[theirs[theirs >= 0]] = np.flatnonzero(theirs >= 0)
    if (partners[own] < 0).all():
        examples = [x for each in (here, there) for x in each[0].cells.drop_null()[:1].to_pylist()]
        raise UserError(
            f'No row has a partner in dataset "{name}". Check that {by} is written alike in both, '
            f"and has the same `levels`. Their first values are {quoted(examples) or 'missing'}.",
            "join.by",
        )
    return partners[own]


def _agree(own: Column, theirs: Column) -> bool:
    ours, others = np.split(shared_codes([own, theirs]), 2)
    return not theirs.problem and bool(((ours == others) | (others < 0)).all())


def _sentences(
    source: Source, other: Source, rows: np.ndarray, join: Join, renamed: dict[str, str]
) -> list[str]:
    alone = np.flatnonzero(rows < 0)
    unused = np.flatnonzero(np.bincount(rows + 1, minlength=len(other.lines) + 1)[1:] == 0)
    sentences = [
        f'Dataset "{join.with_}" was joined to it by {listing([quoted([x]) for x in join.by])}: '
        f"{count(len(rows) - len(alone))} of {count(len(rows), 'row')} found a partner."
    ]
    if len(alone):
        sentences.append(f"The rest lack its values (first in {source.place(alone[0])}).")
    if len(unused):
        sentences.append(
            f"{count(len(unused))} of its {count(len(other.lines), 'row')} matched none here "
            f"(first in {other.place(unused[0])})."
        )
    return sentences + [
        f'Its column "{old}" differs from the one here, and is called "{new}".'
        for old, new in renamed.items()
        if old != new
    ]
