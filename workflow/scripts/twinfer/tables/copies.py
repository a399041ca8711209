"""Noticing rows that were pasted twice, which would count twice."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import DatasetSettings
from twinfer.tables.cells import stretches, to_codes
from twinfer.tables.quantities import MANY_VALUES
from twinfer.tables.table import Doubt, RawTable

_FEWEST_ROWS, _SURE_ROWS = 3, 20
_MOST_ROWS = 20_000
_FIRST_COLUMNS = 8


def refuse_copies(raw: RawTable, settings: DatasetSettings) -> None:
    """A run of rows that equals an earlier run, in a table whose rows otherwise differ."""
    source, columns = raw.source, list(raw.columns.values())
    if len(source.lines) > _MOST_ROWS or len(columns) < 2:
        return
    # Joining every column of a wide table is slow, and the first few usually tell its rows apart.
    for part in (columns[:_FIRST_COLUMNS], columns):
        twins = _first_like_each(part)
        if not (runs := _copied_runs(twins)):
            return
    size, kept = len(twins), settings.keep or []
    repeats, copied = np.count_nonzero(twins != np.arange(size)), sum(map(len, runs))
    values = max(len(column.unique()) for column in columns)
    # Rows of few values agree by chance, and a design may go through its rows many times.
    if values <= MANY_VALUES or repeats - copied >= min(copied, size / 20) or 2 * copied > size:
        return
    fewest = _FEWEST_ROWS if 4 * values > size - repeats else _SURE_ROWS
    if runs := [x for x in runs if len(x) >= fewest and source.lines[x.start] not in kept]:
        starts = [run.start for run in runs]
        raise Doubt(
            f"{source.place(starts[0])} and the next {len(runs[0]) - 1:,} equal those from "
            f"{source.line(twins[starts[0]])} on in every column, as if pasted twice"
            f"{source.also(starts)}. Delete them or list them under `skip`, or add "
            f"`keep: {sorted([*kept, *source.lines[starts].tolist()])}` if they are data.",
            "skip",
            source.lines[np.concatenate(runs)].tolist(),
        )


def _first_like_each(columns: list[pa.ChunkedArray]) -> np.ndarray:
    rows = pc.binary_join_element_wise(*columns, "\x1f", null_handling="replace")
    codes = to_codes(rows.combine_chunks().dictionary_encode())
    return np.unique(codes, return_index=True)[1][codes]


def _copied_runs(twins: np.ndarray) -> list[range]:
    repeated = twins != np.arange(len(twins))
    follows = repeated[:-1] & repeated[1:] & (np.diff(twins) == 1)
    runs = [range(each.start, each.stop + 1) for each in stretches(follows)]
    return [run for run in runs if len(run) >= _FEWEST_ROWS]
