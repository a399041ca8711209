"""Noticing rows that were pasted twice, or exported into two files, and would count twice."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError
from twinfer.tables.cells import decoded, stretches, to_codes
from twinfer.tables.quantities import MANY_VALUES
from twinfer.tables.table import Doubt, TypedTable

_FEWEST_ROWS, _SURE_ROWS = 3, 20
_MOST_ROWS = 20_000
_FIRST_COLUMNS = 8
# A group and one number say too little to tell a copy from a series that comes round again.
_FEWEST_COLUMNS = 3


def refuse_copies(table: TypedTable, settings: DatasetSettings) -> None:
    source, kept = table.source, settings.keep or []
    # The last column of appended files names the file.
    columns = [column.cells for column in table.columns.values()][: -1 if source.parts else None]
    columns += [] if table.counts is None else [pa.array(table.counts)]
    if len(source.lines) > _MOST_ROWS or len(columns) < _FEWEST_COLUMNS:
        return
    twins, runs = _copies(columns)
    # A design may go through its rows many times, but so may exports that each start afresh.
    if not source.parts and 2 * sum(map(len, runs)) > len(twins):
        return
    if not (runs := [run for run in runs if source.lines[run.start] not in kept]):
        return
    starts = [run.start for run in runs]
    found = f"{source.place(starts[0])} and the next {len(runs[0]) - 1:,} equal those from"
    keep = f"add `keep: {sorted({*kept, *source.lines[starts].tolist()})}` if they are data."
    if source.parts:
        raise UserError(
            f"{found} {source.place(twins[starts[0]])} on in every column, as if the files "
            f"overlap. Delete them or narrow the pattern, or {keep}",
            "path",
        )
    raise Doubt(
        f"{found} {source.line(twins[starts[0]])} on in every column, as if pasted twice"
        f"{source.also(starts)}. Delete them or list them under `skip`, or {keep}",
        "skip",
        source.lines[np.concatenate(runs)].tolist(),
    )


def _copies(columns: list[pa.Array]) -> tuple[np.ndarray, list[range]]:
    """The first row like each, and the runs that equal an earlier run by more than chance."""
    # Joining every column of a wide table is slow, and the first few usually tell its rows apart.
    for part in (columns[:_FIRST_COLUMNS], columns):
        texts = [decoded(cells).cast(pa.string()) for cells in part]
        rows = pc.binary_join_element_wise(*texts, "\x1f", null_handling="replace")
        codes = to_codes(rows.dictionary_encode())
        twins = np.unique(codes, return_index=True)[1][codes]
        repeated = twins != np.arange(len(twins))
        follows = repeated[:-1] & repeated[1:] & (np.diff(twins) == 1)
        runs = [range(each.start, each.stop + 1) for each in stretches(follows)]
        if not (runs := [run for run in runs if len(run) >= _FEWEST_ROWS]):
            return twins, []
    copied, values = sum(map(len, runs)), max(len(cells.unique()) for cells in columns)
    if values <= MANY_VALUES or repeated.sum() - copied >= min(copied, len(twins) / 20):
        return twins, []
    # Without a column of mostly different values, replicates may agree for a few rows.
    telling = 4 * values > len(twins) - repeated.sum()
    return twins, [run for run in runs if telling or len(run) >= _SURE_ROWS]
