"""Which kind of model suits an outcome, for the messages of those that do not."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

MOST_ORDERED_LEVELS = 30


def numbers_of(outcome: pd.Series) -> list[float] | None:
    """Its distinct values, or None if they are not all numbers."""
    try:
        return [float(value) for value in outcome.unique()]
    except ValueError:
        return None


def suited_kind(outcome: pd.Series) -> str:
    size, numbers = outcome.nunique(), numbers_of(outcome)
    if size == 2:
        return "For an outcome with two values, use `kind: logistic_model`."
    if numbers is None and size <= MOST_ORDERED_LEVELS:
        return (
            "For levels that have an order, use `kind: ordinal_model`, and for those that have "
            "none, `kind: independence`."
        )
    if numbers is None:
        return (
            "If its cells hold numbers with a unit, give it `type: number` under the dataset's "
            "`columns`, and use `kind: linear_model`."
        )
    choices = ["For a measured quantity, use `kind: linear_model`"]
    if all(value >= 0 and value % 1 == 0 for value in numbers):
        choices.append("for counts of events, `kind: count_model`")
    if size <= MOST_ORDERED_LEVELS:
        choices.append("for grades or scores, `kind: ordinal_model`")
    return "; ".join(choices) + "."
