"""Data that would make a diagram unreadable."""

from twinfer.data import Data
from twinfer.kinds.flow.settings import Settings
from twinfer.refusals import refuse_many_levels

_MOST_GROUPS = 8
_MOST_REASONS = 20


def check(data: Data, settings: Settings) -> None:
    advice = "Give several codes one name under its `levels`, or `derive` a column with fewer."
    for use in settings.uses([]):
        most = _MOST_GROUPS if use.key == "group" else _MOST_REASONS
        refuse_many_levels(data.frame[use.column], most, use.key, advice)
