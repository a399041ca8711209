"""What the refusals of several kinds share."""

import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import count, exact, listing


def require_positive(data: Data, column: str) -> None:
    """What `scale: log` asks of a column."""
    values = data.frame[column]
    if len(bad := values[values <= 0]):
        raise UserError(
            f'Only values above 0 have a logarithm, but column "{column}" has '
            f"{count(len(bad), 'value')} at or below 0, the first being {exact(bad.iloc[0])} "
            f"({data.place(int((values <= 0).argmax()))}). Correct them, or remove `scale: log`.",
            "scale",
        )


def groups_found(column: pd.Series) -> str:
    """`among the usable rows column "arm" has 1: "T" (27 rows)`, where two were needed."""
    sizes = column.value_counts(sort=False)
    found = listing([f'"{level}" ({count(n, "row")})' for level, n in sizes.head(50).items()])
    return f'among the usable rows column "{column.name}" has {len(sizes):,}: {found}'
