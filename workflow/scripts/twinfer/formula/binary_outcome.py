"""Which of an outcome's two values is the event. Settings import this, so it stays light."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from twinfer.errors import UserError, quoted, suggestion
from twinfer.formula.suited_kind import suited_kind
from twinfer.formula.terms import Formula
from twinfer.names import fold, level_named

if TYPE_CHECKING:
    import pandas as pd

EVIDENT = (("0", "1"), ("no", "yes"), ("n", "y"), ("false", "true"))
_POSITIVE = re.compile(
    r"1|y(es)?|true|\+(ve)?|pos(itive)?|present|reactive|detected|abnormal|cases?|diseased?|ill|"
    r"malignant"
)


def outcome_column(formula: Formula) -> str:
    if formula.response.column is None:
        raise UserError(
            f"The outcome must be a column of categories, and {formula.response.name} is a "
            "computed number. Put the bare column before ~.",
            "formula",
        )
    return formula.response.column


def evident_event(outcome: pd.Series) -> str | None:
    """The event, if the values themselves say which it is."""
    levels = {fold(level): level for level in _two_levels(outcome)}
    return next((levels[yes] for no, yes in EVIDENT if levels.keys() == {no, yes}), None)


def positive_level(levels: Sequence[str]) -> str | None:
    """Which of two results of a test or a diagnosis is the positive one, if their names say."""
    found = [level for level in levels if _POSITIVE.fullmatch(fold(level))]
    # Which of 1 and 2 means yes differs from one table to the next.
    return found[0] if len(levels) == 2 and len(found) == 1 and "2" not in levels else None


def named_event(outcome: pd.Series, event: str) -> str:
    """The level that `event` names, as the data spell it."""
    levels = _two_levels(outcome)
    if (level := level_named(event, levels)) is None:
        raise UserError(
            f'"{event}" is not a value of "{outcome.name}", which has {quoted(levels)}. '
            f"{suggestion(event, levels)}",
            "event",
        )
    return level


def _two_levels(outcome: pd.Series) -> list[str]:
    levels = list(outcome.cat.categories)
    if len(levels) != 2:
        advice = (
            "Check `where` and the predictors' missing values."
            if len(levels) < 2
            else f"Correct any typo, or keep two of them with `where`. {suited_kind(outcome)}"
        )
        raise UserError(
            f'A binary outcome has two values, but among the usable rows "{outcome.name}" has '
            f"{len(levels):,}: {quoted(levels, most=6)}. {advice}",
            "formula",
        )
    return levels
