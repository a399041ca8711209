"""What the refusals of several kinds share."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.formatting import count, exact, listing

_MEND = "Correct it, or leave such rows out with `where`."


def refuse_values(
    data: Data, name: str, values: np.ndarray, bad: np.ndarray, rule: str, key: str, mend: str = ""
) -> None:
    """Name the first value that breaks a rule, such as `a time cannot be negative`."""
    if bad.any():
        first, rows = int(bad.argmax()), np.count_nonzero(bad)
        place = data.place(first) + f" (the first of {rows:,} rows)" * bool(rows > 1)
        found = f'{place}: {name} is "{exact(values[first])}"'
        raise UserError(f"{found}, and {rule}. {mend or _MEND}", key)


def require_positive(data: Data, column: str) -> None:
    """What `scale: log` asks of a column."""
    values, rule = data.frame[column].to_numpy(), "only values above 0 have a logarithm"
    mend = "Correct it, or remove `scale: log`."
    refuse_values(data, f'"{column}"', values, values <= 0, rule, "scale", mend)


def require_variation(column: pd.Series, key: str, rows: str = "every row") -> None:
    """Refuse numbers that are all the same, but for rounding error."""
    values = column.to_numpy()
    if np.ptp(values) <= 1e-15 * abs(values[0]):
        raise UserError(
            f'"{column.name}" is "{exact(values[0])}" in {rows}, so there is no variation to '
            "analyse. Check that this is the column you meant.",
            key,
        )


def refuse_many_levels(column: pd.Series, most: int, key: str, advice: str) -> None:
    levels = column.cat.categories
    if len(levels) > most:
        raise UserError(
            f'"{column.name}" has {len(levels):,} different values ({quoted(levels, most=3)}), '
            f"and the limit is {most}. {advice}",
            key,
        )


def require_two_groups(data: Data, group: str) -> None:
    column = data.frame[group]
    if len(column.cat.categories) == 2:
        return
    sizes = column.value_counts(sort=False)
    found = listing([f'"{level}" ({count(n, "row")})' for level, n in sizes.head(50).items()])
    message = (
        f'A difference needs two groups, but among the usable rows column "{group}" has '
        f"{len(sizes):,}: {found}.\n"
    )
    if len(sizes) < 2:
        raise UserError(message + "Check `where`, and the outcome's missing values.", "group")
    if sizes.min() <= 2:
        place = data.place(int((column == sizes.idxmin()).argmax()))
        message += f'If "{sizes.idxmin()}" is a typo, correct {place}.\n'
    first, second = sizes.nlargest(2).index
    raise UserError(
        f"{message}Choose two, for example `levels: [{first}, {second}]`, or compare them all "
        "with a linear_model.",
        "group",
    )
