"""Data to which a logistic model cannot be fitted."""

import numpy as np

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formula.binary_outcome import evident_event, named_event
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.regression.families.mixed.grouping import check_random
from twinfer.regression.refusals import checked_design, require_factor


def check(data: Data, settings: Settings) -> None:
    _, events = find_event(data, settings)
    design = checked_design(data, settings)
    check_random(data, design.formula, events)
    if settings.measure != "odds_ratio":
        require_factor(design, settings, "measure")
        settings.require_shares()


def find_event(data: Data, settings: Settings) -> tuple[str, np.ndarray]:
    """The level that is the event, and whether each row has it."""
    outcome = data.frame[settings.parsed.response.columns[0]]
    event = named_event(outcome, settings.event) if settings.event else evident_event(outcome)
    if event is None:
        first, second = outcome.cat.categories
        raise UserError(
            f'"{outcome.name}" has the values "{first}" and "{second}", and the config does not '
            f"say whose odds to model. Add `event: {first}` or `event: {second}`.",
            "event",
        )
    return event, outcome.array.codes == outcome.array.categories.get_loc(event)
