"""Outcomes that have no order, or that suit another kind."""

from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.formula.suited_kind import MOST_ORDERED_LEVELS, numbers_of, suited_kind
from twinfer.kinds.ordinal_model.settings import Settings
from twinfer.regression.refusals import checked_design


def check(data: Data, settings: Settings) -> None:
    outcome = data.frame[checked_design(data, settings).formula.response.columns[0]]
    levels = list(outcome.cat.categories)
    if not 2 < len(levels) <= MOST_ORDERED_LEVELS:
        advice = suited_kind(outcome) if levels[1:] else "Keep more rows."
        raise UserError(
            f"An ordered outcome has 3 to {MOST_ORDERED_LEVELS} levels, but among the usable rows "
            f'"{outcome.name}" has {len(levels):,}. {advice}',
            "formula",
        )
    if outcome.name not in data.declared and numbers_of(outcome) is None:
        raise UserError(
            f'"{outcome.name}" has the values {quoted(levels)}, and their order is not guessed. '
            "List them from lowest to highest as its `levels`, under the dataset's `columns`. If "
            "they have no order, use `kind: independence`.",
            "formula",
        )
