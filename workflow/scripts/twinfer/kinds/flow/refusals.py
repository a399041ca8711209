"""Data that would make a diagram unreadable or wrong."""

import numpy as np

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.kinds.flow.settings import Settings
from twinfer.refusals import refuse_many_levels

_MOST_GROUPS = 8
_MOST_REASONS = 20


def check(data: Data, settings: Settings) -> None:
    advice = "Give several codes one name under its `levels`, or `derive` a column with fewer."
    for use in settings.uses([]):
        most = _MOST_GROUPS if use.key == "group" else _MOST_REASONS
        refuse_many_levels(data.frame[use.column], most, use.key, advice)
    if data.person is not None:
        _refuse_steps_of_other_visits(data.person, data.meets, settings)


def _refuse_steps_of_other_visits(
    person: np.ndarray, meets: list[np.ndarray], settings: Settings
) -> None:
    rows = np.ones(len(person), bool)
    for step, own in zip(settings.steps, meets, strict=True):
        met = rows & (own == 1)
        if not met.any() and np.isin(person[own == 1], person[rows]).any():
            raise UserError(
                f'Nobody would reach "{step.label}", as only rows that earlier steps left out meet '
                "it, such as those of another visit. Give each visit's step but the last `aside: "
                "true`, or use a dataset with a column for each visit.",
                "steps",
            )
        rows = rows if step.aside else met
