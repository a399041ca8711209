"""A table that is already in memory, or in a format that stores types."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError, quoted
from twinfer.tables.cells import coded, trimmed
from twinfer.tables.dates import moment_text
from twinfer.tables.durations import clock_text
from twinfer.tables.numbers import as_text
from twinfer.tables.table import RawTable, Source, TypedTable
from twinfer.tables.typed import refuse_strays, typed


def from_frame(frame: pd.DataFrame, settings: DatasetSettings) -> TypedTable:
    """Type a DataFrame's columns. A categorical's order counts as declared levels."""
    raw = frame_cells(frame, settings.path)
    table = typed(raw, settings)
    if not settings.join:
        refuse_strays(table, settings)
    ordered = {
        name: replace(column, declared=True)
        for name, column in table.columns.items()
        if name in raw.orders and column.levels
    }
    return replace(table, columns=table.columns | ordered)


def frame_cells(frame: pd.DataFrame, path: str) -> RawTable:
    names = pd.Index([str(name).strip() for name in frame.columns], dtype="str")
    if names.has_duplicates:
        repeated = quoted(names[names.duplicated()].unique())
        raise UserError(f"{path} has more than one column named {repeated}. Rename one.")
    columns, orders = {}, {}
    for name, (_, series) in zip(names, frame.items(), strict=True):
        if isinstance(series.dtype, pd.CategoricalDtype):
            levels, codes = _text(series.dtype.categories).cast(pa.string()), series.array.codes
            orders[name] = list(dict.fromkeys(trimmed(levels).to_pylist()))
            cells = coded(codes, levels)
            columns[name] = cells if len(orders[name]) == len(levels) else cells.dictionary_decode()
        elif series.dtype.kind in "iuf":
            columns[name] = _numbers(series)
        else:
            columns[name] = _text(series)
    return RawTable(Source(path, np.arange(1, len(frame) + 1)), columns, orders=orders)


def _whole(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _numbers(series: pd.Series | pd.Index) -> pa.Array:
    numbers = _whole(pa.array(series, from_pandas=True))
    if numbers.type in (pa.float16(), pa.float32()):
        # A single-precision 1.1 was typed as 1.1, not as 1.10000002.
        return numbers.cast(pa.string()).cast(pa.float64())
    return numbers


def _text(series: pd.Series | pd.Index) -> pa.Array:
    if isinstance(series.dtype, pd.StringDtype):
        return _whole(pa.array(series.array))
    if series.dtype.kind in "iuf":
        return as_text(_numbers(series))
    spans = series.dtype.kind == "m" or pd.api.types.infer_dtype(series) == "timedelta"
    if spans or isinstance(series.dtype, np.dtypes.DateTime64DType):
        codes, times = pd.factorize(pd.TimedeltaIndex(series) if spans else series)
        texts = (
            [*map(clock_text, times.to_pytimedelta())] if spans else moment_text(times.to_numpy())
        )
        return pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0))
    return _whole(pa.array(series.astype("str"), from_pandas=True))
