"""Result tables as CSV files, at full precision and safe to open in a spreadsheet."""

import math
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

# What a spreadsheet would evaluate. A signed number and a bare `+` or `--` are only values.
_FORMULA = r"^\s*(=|[-+@].*[\pL\pN(])|^[\t\r]"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def write_csv(table: pa.Table, path: Path) -> None:
    columns = [_defused(column) for column in with_tiny_p_values(table).columns]
    names = _defused(pa.chunked_array([table.column_names], pa.string())).to_pylist()
    with path.open("wb") as file:
        pyarrow.csv.write_csv(pa.table(columns, names), file)


def with_tiny_p_values(table: pa.Table) -> pa.Table:
    """Spell out a p too small for a float from the column `log10_NAME` beside it."""
    for index, name in enumerate(table.column_names):
        if f"log10_{name}" in table.column_names:
            pairs = list(
                zip(table[name].to_pylist(), table[f"log10_{name}"].to_pylist(), strict=True)
            )
            if any(p == 0 for p, _ in pairs):
                spelt = pa.array([_spelt(p, log10) for p, log10 in pairs], pa.string())
                table = table.set_column(index, name, spelt)
    return table


def _spelt(p: float | None, log10: float | None) -> str | None:
    if p == 0 and log10 is not None and math.isfinite(log10):
        return f"{10 ** (log10 % 1):.6f}e{math.floor(log10)}"
    return None if p is None else repr(p)


def _defused(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A leading apostrophe makes a spreadsheet take the cell as text."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.type not in (pa.string(), pa.large_string()):
        return column
    # Arrow compiles a pattern at each call, which is slow for one that names all letters.
    if not pc.any(pc.match_substring_regex(column, r"^\s*[-+@=\t\r]")).as_py():
        return column
    risky = pc.match_substring_regex(column, _FORMULA)
    risky = pc.and_not(risky, pc.match_substring_regex(column, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
