"""Graded results, as of a dipstick, in which a dash is a negative and not a gap."""

import pyarrow as pa

from twinfer.tables.cells import encoded, matching, per_row
from twinfer.tables.numbers import in_ascii
from twinfer.tables.table import Problem, Source

_DASH = "-|—"
_TRACE = r"±|\+/?-|(?i:tr|trace)"


def _texts(cells: pa.Array, missing: list[str]) -> tuple[pa.DictionaryArray, pa.Array] | None:
    """The column and its values in ASCII, if a dash would be taken as missing."""
    if not missing or not matching(in_ascii(pa.array(missing)), _DASH).any():
        return None
    return encoded(cells), in_ascii(encoded(cells).dictionary)


def signed_grades(cells: pa.Array, missing: list[str]) -> list[str] | None:
    """In rising order, if they are `-`, `+1`, `+2` and the like."""
    if not (found := _texts(cells, missing)):
        return None
    cells, texts = found
    ranks = [
        matching(texts, each) for each in (_DASH, _TRACE, r"\++", *map(r"\+{}".format, "12345"))
    ]
    grades = [text for rank in ranks for text in sorted(cells.dictionary.filter(rank).to_pylist())]
    return grades if len(grades) == len(texts) else None


def dash_problem(source: Source, name: str, cells: pa.Array, missing: list[str]) -> Problem | None:
    """A spreadsheet turns `+1` into 1, which leaves many dashes beside 1 to 4 and no 0."""
    if not (found := _texts(cells, missing)):
        return None
    cells, texts = found
    dashes = matching(texts, _DASH)
    if not (dashes | matching(texts, "[1-4]")).all() or per_row(cells, dashes, False).mean() < 0.2:
        return None
    place, text = source.first(name, cells, dashes)
    return Problem(
        f'{place}: "{text}" may be a negative result or a missing one. Under the dataset\'s '
        "`columns`, give the column its `levels` with the dash first, or list it as `missing`.",
        "levels",
    )
