"""Data that would make a diagram unreadable."""

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.kinds.flow.settings import Settings

_MOST_GROUPS = 8
_MOST_REASONS = 20


def check(data: Data, settings: Settings) -> None:
    for use in settings.uses([]):
        most = _MOST_GROUPS if use.key == "group" else _MOST_REASONS
        if (size := len(data.frame[use.column].cat.categories)) > most:
            raise UserError(
                f'"{use.column}" has {size:,} levels, and a diagram has room for {most}. Give '
                "several codes one name under its `levels`, or `derive` a column with fewer.",
                use.key,
            )
