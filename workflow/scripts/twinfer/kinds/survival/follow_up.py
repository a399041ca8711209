"""Each row's time at risk, how it ended, and its group. Light enough for `twinfer check`."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError, quoted, suggestion
from twinfer.formula.binary_outcome import EVIDENT
from twinfer.formula.design import evaluate
from twinfer.kinds.survival.facts import Statuses
from twinfer.kinds.survival.settings import Settings
from twinfer.names import fold, level_named
from twinfer.stats.codes import as_factor, codes_of

MOST_CURVES = 12
# Under such a heading 1 may well mean censored, as it does in CDISC's CNSR.
_AMBIGUOUS = re.compile(r"cens|cnsr|alive|living|surviv(ed|or)|free|lost")


def times_of(frame: pd.DataFrame, settings: Settings) -> tuple[np.ndarray | None, np.ndarray]:
    """Of entry, if that is delayed, and of exit."""
    *start, stop = (evaluate(time, frame) for time in settings.parsed.times)
    return next(iter(start), None), stop


def up_to_first_event(frame: pd.DataFrame, settings: Settings, events: Sequence[str]) -> np.ndarray:
    """The rows of the curves. A cluster whose periods never overlap is someone's follow-up."""
    (start, stop), every = times_of(frame, settings), np.ones(len(frame), dtype=bool)
    if start is None or not settings.cluster:
        return every
    people = codes_of(frame, [settings.cluster_column])
    order = np.lexsort((stop, people))
    overlap = (np.diff(people[order]) == 0) & (start[order][1:] < stop[order][:-1])
    ends = pd.Series(np.where(frame[settings.parsed.status].isin(events), stop, np.inf))
    first = stop <= ends.groupby(people).transform("min").to_numpy()
    # A group that only begins after an event, such as "relapsed before", keeps its curve.
    lost = not np.bincount(groups_of(frame, settings)[1].codes, first).all()
    return every if lost or overlap.any() else first


def groups_of(frame: pd.DataFrame, settings: Settings) -> tuple[str | None, pd.Categorical]:
    """The focus, if it is a small factor or a number with two values, and each row's level."""
    for column in settings.focus_first(settings.parsed.predictors)[:1]:
        values = frame[column]
        if values.dtype == float and values.isin([values.min(), values.max()]).all():
            return column, as_factor(values)
        if values.dtype != float and len(values.cat.categories) <= MOST_CURVES:
            return column, values.array
    return None, pd.Categorical.from_codes(np.zeros(len(frame), dtype=int), ["all"])


def status_of(data: Data, settings: Settings) -> tuple[pd.Series, Statuses]:
    status = data.frame[settings.parsed.status]
    levels, name = list(status.cat.categories), str(status.name)
    found = f'Among the rows analysed, "{name}" has {quoted(levels, most=8)}'
    nobody = [*map(fold, settings.censored or ())] == ["none"] and "none" not in map(fold, levels)
    event = _spelt(settings.event or [], levels, found, "event")
    censored = [] if nobody else _spelt(settings.censored or [], levels, found, "censored")
    rest = [level for level in levels if level not in (*event, *censored)]
    if not settings.event:
        if settings.censored and len(rest) <= 1:
            event, rest = rest, []
        else:
            event = _evident(levels, name, found)
            rest = [level for level in rest if level not in event]
    if not event:
        advice = "Without any event there is nothing to estimate. Check `where`."
        raise UserError(f"{found}, so every time is censored. {advice}", "formula")
    if settings.censored:
        return status, Statuses(event, censored, rest)
    if len(rest) > 1:
        raise UserError(
            f"{found}. Say which of {quoted(rest, most=8)} means that no event was seen, as in "
            f"`censored: {rest[0]}`. Any others are then competing events.",
            "censored",
        )
    return status, Statuses(event, rest, [])


def _evident(levels: list[str], name: str, found: str) -> list[str]:
    if not _AMBIGUOUS.search(fold(name)):
        for no, yes in EVIDENT:
            if set(map(fold, levels)) <= {no, yes}:
                return [level for level in levels if fold(level) == yes]
    each = " or ".join(f"`event: {level}`" for level in levels[:3])
    third = " Name in `censored` the status that means none." * (len(levels) > 2)
    raise UserError(
        f"{found}, and the config does not say which is the event. Add {each}.{third}", "event"
    )


def _spelt(typed: list[str], levels: list[str], found: str, key: str) -> list[str]:
    spelt = []
    for value in typed:
        if (level := level_named(value, levels)) is None:
            none = "With no event there is nothing to estimate."
            advice = none if key == "event" else "If no time is censored, write `censored: none`."
            raise UserError(f'{found}, but no "{value}". {suggestion(value, levels)} {advice}', key)
        spelt.append(level)
    return spelt
