"""The events in each group, and the settings that they rule out."""

import difflib

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.formula.binary_outcome import evident_event, named_event
from twinfer.formula.suited_kind import suited_kind
from twinfer.kinds.two_groups.samples import group_rows
from twinfer.kinds.two_groups.settings import Settings
from twinfer.names import fold

_EVENT_OF = {"0": "1", "1": "1", "no": "yes", "yes": "yes", "false": "true", "true": "true"}


def cross(data: Data, settings: Settings) -> tuple[str, np.ndarray]:
    """The event, and a 2 × 2 table in which the reference and the lack of an event come first.

    It counts groups by outcomes or, for pairs, the reference's outcomes by the other's.
    """
    outcome = data.frame[settings.outcome]
    event = _event(outcome, settings.event, settings.outcome in data.declared)
    occurred = (outcome == event).to_numpy(np.intp)
    reference, other = (occurred[rows] for rows in group_rows(data, settings))
    if settings.pair_by:
        return event, np.bincount(2 * reference + other, minlength=4).reshape(2, 2)
    return event, np.array([np.bincount(each, minlength=2) for each in (reference, other)])


def totals(cells: np.ndarray, paired: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each group's events and size, or from chances along the first two axes its risk and 1."""
    if paired:
        return np.array([cells[1].sum(0), cells[:, 1].sum(0)]), np.array([cells.sum((0, 1))] * 2)
    return cells[:, 1], cells.sum(axis=1)


def _event(outcome: pd.Series, named: str | None, declared: bool) -> str:
    levels = list(outcome.cat.categories)
    if len(levels) > 2:
        raise UserError(
            f'The outcome must be a number or have two levels, but "{outcome.name}" has '
            f"{len(levels):,}: {quoted(levels, most=6)}. Correct any typo, or `derive` a column "
            f"of two. {suited_kind(outcome)}",
            "outcome",
        )
    if len(levels) == 2:
        event = named_event(outcome, named) if named else evident_event(outcome)
    else:
        # Nobody had the event, or everybody. A near miss of the one level is a slip of the pen.
        only, evident = fold(levels[0]), _EVENT_OF.get(fold(levels[0]))
        event = named or evident
        if event and fold(event) == only:
            return levels[0]
        slip = named and difflib.get_close_matches(fold(named), [only])
        if named and fold(named) != evident and (slip or not declared):
            raise UserError(
                f'"{outcome.name}" is "{levels[0]}" in every row, and never "{named}". If that is '
                "so, list both under its `levels` in the dataset's `columns`.",
                "event",
            )
    if event is None:
        raise UserError(
            f'"{outcome.name}" has {quoted(levels)}, and the config does not say which level to '
            f"count. Name it, as in `event: {levels[-1]}`.",
            "event",
        )
    return event


def check(data: Data, settings: Settings) -> None:
    if not cross(data, settings)[1].any():
        raise UserError(
            f'Column "{settings.pair_by}" gives no complete pair. Check that it has the same '
            "value in both rows of a pair.",
            "pair_by",
        )
    if settings.scale == "log":
        message = f'"{settings.outcome}" has two levels, so it has no logarithm.'
        raise UserError(f"{message} For a ratio, set `measure: risk_ratio`.", "scale")
    settings.require_shares()
    for name, priors in settings.priors.items():
        if priors.mean or priors.sd:
            message = f'"{settings.outcome}" has two levels, so it has no mean or SD to model.'
            raise UserError(f'{message} Give `rate: "dirichlet(1)"`.', f"priors.{name}")
