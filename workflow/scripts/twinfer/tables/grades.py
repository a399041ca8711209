"""Graded results, as of a dipstick, in which a dash is a negative and not a gap."""

from dataclasses import replace

import pyarrow as pa

from twinfer.tables.cells import encoded, matching, per_row
from twinfer.tables.numbers import in_ascii
from twinfer.tables.quantities import Draft
from twinfer.tables.table import Column, Source

_DASH = "-|—"
_RANKS = [_DASH, r"±|\+/?-|(?i:tr|trace)", r"\++", *map(r"\+{}".format, "12345")]


def graded(source: Source, typed: Column, read: Draft) -> Column:
    """A factor if the `typed` cells are `-`, `+1`, `+2` and the like, else the one `read`."""
    if not read.missing or not matching(in_ascii(pa.array(read.missing)), _DASH).any():
        return read.column
    cells = encoded(typed.cells)
    factor, texts = Column(typed.name, cells, "factor"), in_ascii(cells.dictionary)
    ranks = (cells.dictionary.filter(matching(texts, rank)).to_pylist() for rank in _RANKS)
    if len(grades := [text for rank in ranks for text in sorted(rank)]) == len(texts):
        return replace(factor, levels=grades)
    # A spreadsheet turns `+1` into 1, which leaves many dashes beside 1 to 4 and no 0.
    dashes = matching(texts, _DASH)
    if not (dashes | matching(texts, "[1-4]")).all() or per_row(cells, dashes, False).mean() < 0.2:
        return read.column
    fault = (
        "may be a negative result or a missing one. Under the dataset's `columns`, give the "
        "column its `levels` with the dash first, or list it as `missing`."
    )
    return replace(read.column, problem=source.bad_cell(factor, dashes, fault, "levels"))
