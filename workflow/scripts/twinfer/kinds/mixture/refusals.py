"""Data to which a mixture cannot be fitted."""

import numpy as np

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.kinds.mixture.settings import Settings
from twinfer.kinds.mixture.ties import Distinct, distinct_values
from twinfer.refusals import require_positive

ROWS_PER_COMPONENT = 5
# In typical distances from the median. Further out, the other values' squares lose their digits.
_FURTHEST = 1e7


def check(data: Data, settings: Settings) -> None:
    if settings.log:
        require_positive(data, settings.outcome)
    else:
        _require_one_scale(data, settings.outcome)
    # No two neighbours are both piles, so enough different values in the first rows settle it.
    first = distinct_values(data.frame[settings.outcome].to_numpy()[:1000])
    if len(first.values) > 2 * ROWS_PER_COMPONENT * settings.components[0]:
        return
    distinct = distinct_outcome(data, settings)
    if not candidates(distinct, settings):
        size, counts = settings.components[0], distinct.counts[~distinct.piled]
        raise UserError(
            f"{count(size, 'component')} need{'s' * (size == 1)} at least "
            f"{ROWS_PER_COMPONENT * size} rows and {2 * size + 1} different values, but column "
            f'"{settings.outcome}" has {count(counts.sum(), "usable row")} and '
            f"{count(len(counts), 'different value')}. "
            + ("Ask for fewer." if size > 1 else "Check that this is the column you meant."),
            "components" if size > 1 else "outcome",
        )


def _require_one_scale(data: Data, column: str) -> None:
    values = data.frame[column].to_numpy()
    some = slice(None, None, 1 + len(values) // 10_000)
    distances = np.abs(values - np.median(values[some]))
    if distances.max() / _FURTHEST > np.median(distances[some]) > 0:
        raise UserError(
            f'"{column}" in {data.place(int(distances.argmax()))} is over {_FURTHEST:,.0f} times '
            "as far from the median as most values are, too far to fit them together. Correct it, "
            "leave it out with `where`, or try `scale: log`.",
            "outcome",
        )


def distinct_outcome(data: Data, settings: Settings) -> Distinct:
    """On the scale analysed."""
    distinct = distinct_values(data.frame[settings.outcome].to_numpy())
    return distinct.logarithms() if settings.log else distinct


def candidates(distinct: Distinct, settings: Settings) -> list[int]:
    """The numbers of components asked for that there are enough rows and values to fit."""
    counts = distinct.counts[~distinct.piled]
    most = min(counts.sum() // ROWS_PER_COMPONENT, (len(counts) - 1) // 2)
    return [size for size in settings.components if size <= most]
