"""The user's rule for values beyond a detection limit."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.config.dataset import ColumnSettings
from twinfer.tables.cells import blanked, is_text, matching, per_row, values_of, with_values
from twinfer.tables.numbers import BELOW_LIMIT, LIMIT, PLAIN, UNDETECTED, as_text, to_floats
from twinfer.tables.table import Column

# Each rule's multiple of the limit, and its name in the methods.
_RULES = {
    "zero": (0.0, "zero"),
    "half": (0.5, "half that limit"),
    "sqrt2": (1 / math.sqrt(2), "that limit divided by √2"),
    "limit": (1.0, "that limit"),
    "double": (2.0, "twice that limit"),
}
_NO_NUMBER = rf"(?:{BELOW_LIMIT})?{UNDETECTED}|(?i:n\.?d\.?|<\s*(?:m?dl|rl|limit))"


def with_rule(column: Column, own: ColumnSettings) -> Column | None:
    """The column after its rule, still to be judged again, or None if no cell changes."""
    values = values_of(column.cells)
    if column.type != "number" or not column.problem or not is_text(values):
        return None
    if own.detection_limit:
        values = pc.if_else(matching(values, _NO_NUMBER), f"<{own.detection_limit:.15g}", values)
    below = matching(values, BELOW_LIMIT + PLAIN)
    above = matching(values, LIMIT + PLAIN) & ~below
    multiples, notes = np.full(len(values), np.nan), []
    for side, cells, rule in [("below", below, own.below_limit), ("above", above, own.above_limit)]:
        if rule and cells.any():
            multiples[cells], name = _RULES[rule]
            limit = "detection limit" if side == "below" else "upper limit of measurement"
            notes.append((column.name, f"Values of {{}} {side} the {limit} were set to {name}"))
    ruled = ~np.isnan(multiples)
    limits = to_floats(pc.replace_substring_regex(blanked(values, ~ruled), f"^{LIMIT}", ""))
    values = pc.coalesce(as_text(pa.array(limits * multiples, mask=~ruled)), values)
    if values.equals(values_of(column.cells)):
        return None
    rows = np.flatnonzero(per_row(column.cells, ruled, False)).tolist()
    return replace(
        column,
        cells=with_values(column.cells, values),
        notes=[*column.notes, *notes],
        substituted=sorted({*column.substituted, *rows}),
    )
