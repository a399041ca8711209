"""Data that `independence` cannot use."""

import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.formula.binary_outcome import named_event
from twinfer.kinds.independence.settings import Settings
from twinfer.refusals import refuse_many_levels

MAX_OUTCOMES = 50


def check(data: Data, settings: Settings) -> None:
    levels = data.frame[settings.outcome].cat.categories
    column = f'Column "{settings.outcome}" in {data.source}'
    if len(levels) < 2:
        raise UserError(
            f"{column} is {quoted(levels)} in every row analysed, so nothing can be associated "
            "with it. Choose another outcome, or keep more rows.",
            "outcome",
        )
    advice = "For a quantity, use a `linear_model`."
    refuse_many_levels(data.frame[settings.outcome], MAX_OUTCOMES, "outcome", advice)
    event_of(data.frame[settings.outcome], settings)


def event_of(outcome: pd.Series, settings: Settings) -> int | None:
    """Which of two levels the rates count. An outcome with more has no one event."""
    levels = outcome.cat.categories.tolist()
    if settings.event is None:
        return 1 if len(levels) == 2 else None
    if len(levels) > 2:
        raise UserError(
            f'`event` picks one of two levels, but "{settings.outcome}" has {len(levels)}: '
            f"{quoted(levels)}. Remove `event`, or keep two of them with `where`.",
            "event",
        )
    return levels.index(named_event(outcome, settings.event))
