"""From a CSV file to typed columns, and on to a prepared table."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from harness import Comparison, cpu_seconds, fresh_rng, run_r
from twinfer.config.analysis import Use
from twinfer.config.dataset import DatasetSettings
from twinfer.prepare.steps import prepared
from twinfer.tables.read import read_table
from twinfer.tables.select import select


def _table(rows: int, columns: int) -> pa.Table:
    random = fresh_rng()
    makers = [
        lambda: pa.array(random.normal(50, 10, rows).round(5), mask=random.random(rows) < 0.01),
        lambda: random.normal(50, 10, rows).round(1),
        lambda: random.integers(0, 90, rows),
        lambda: pa.array(["control", "low", "high"]).take(random.integers(0, 3, rows)),
    ]
    return pa.table({f"x{position}": makers[position % 4]() for position in range(columns)})


def _written(table: pa.Table, path: Path) -> Path:
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path


def _read(path: Path) -> pd.DataFrame:
    table = read_table(path.parent, DatasetSettings(path=path.name))
    return select(table, [Use("", name, keep_missing=True) for name in table.names], {}).frame


def _against_r(rows: int, columns: int) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        path = _written(_table(rows, columns), Path(folder) / "table.csv")
        ours, frame = cpu_seconds(lambda: _read(path))
        theirs = run_r("reading.R", path)
    np.testing.assert_allclose(frame.select_dtypes(float).sum(), theirs["sums"], rtol=1e-10)
    return Comparison(
        f"Read {rows:,} rows by {columns} columns", "R read.csv", ours, theirs["seconds"]
    )


def _preparing(rows: int, columns: int) -> Iterator[Comparison]:
    random, keys = fresh_rng(), rows // 10
    cells = _table(rows, columns).append_column("key", pa.array(random.integers(keys, size=rows)))
    lookup = pa.table({"key": random.permutation(keys), "w": random.normal(size=keys).round(2)})
    derive = {"d": "x1 / (x0 / 100)^2", "band": "cut(x2, 40, 60)", "up": "x4 <= 0.5 * x0"}
    steps = {
        "three derived columns and a condition": {
            "derive": derive,
            "where": "x2 < 65 & x3 != 'low'",
        },
        "a join": {"join": {"with": "lookup", "by": "key"}},
        "four columns stacked": {
            "stack": {"columns": ["x0", "x4", "x8", "x12"], "as": "at", "value": "y"}
        },
        "every column averaged": {"average": {"by": "key"}},
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plain = DatasetSettings(path=_written(cells, folder / "table.csv").name)
        reading, table = cpu_seconds(lambda: read_table(folder, plain))
        other = read_table(folder, DatasetSettings(path=_written(lookup, folder / "o.csv").name))
    for work, step in steps.items():
        settings = DatasetSettings.model_validate({"path": plain.path} | step)
        ours, _ = cpu_seconds(partial(prepared, table, settings, other))
        yield Comparison(f"Prepare {rows:,} rows: {work}", "reading them", ours, reading, floor=1)


def compare() -> Iterator[Comparison]:
    yield _against_r(1_000_000, 20)
    yield _against_r(20_000, 500)
    yield from _preparing(1_000_000, 20)
