"""Analyses that a table's columns allow."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from twinfer.draft.declarations import control_level
from twinfer.draft.survey import Survey
from twinfer.formula.binary_outcome import evident_event
from twinfer.names import fold

Analysis = tuple[str, dict[str, Any]]
_LEAST_PER_LEVEL = 3
_FEW_LEVELS = 6
_EVENTS = ("dead", "died", "case", "positive", "ja", "oui")


def suggest(found: Survey) -> Iterator[Analysis]:
    """Each analysis's name and settings, the most familiar first."""
    columns = {name: values for name, values in found.columns.items() if "`" not in name}
    frame = pd.DataFrame(columns)
    fullest = frame.count().max() if columns else 0
    # Sparse columns would leave a model few rows.
    frame = frame.loc[:, frame.count() >= 0.7 * fullest]
    numbers = [name for name in frame if frame[name].dtype == float and frame[name].nunique() > 2]
    factors = _factors(frame)
    events = [name for name in factors if _event(frame[name])]
    if numbers:
        # Outcomes tend to come last.
        outcome = max(reversed(numbers), key=lambda name: min(frame[name].nunique(), 20))
        others = [name for name in numbers if name != outcome]
        yield from _of_measurement(frame[frame[outcome].notna()], outcome, factors, others)
    if len(factors) > 1:
        settings = {"outcome": factors[-1], "features": factors[:-1][:10]}
        yield "associations", {"kind": "independence", **settings}
    if events and (predictors := [name for name in numbers if _overlaps(frame, events[-1], name)]):
        formula, event = _formula(events[-1], predictors[:1]), _event(frame[events[-1]])
        yield "odds", {"kind": "logistic_model", "formula": formula, "event": event}


def main_group(found: Survey) -> str | None:
    """The factor by which a paper would most likely divide its first table."""
    return next(iter(_factors(pd.DataFrame(found.columns))), None)


def _factors(frame: pd.DataFrame) -> list[str]:
    """First a treatment, then what sets patients apart, and last what happened to them."""

    def place(name: str) -> tuple[bool, bool, bool]:
        levels = [*frame[name].cat.categories]
        return not control_level(levels), bool(_event(frame[name])), len(levels) > _FEW_LEVELS

    factors = (name for name in frame if frame[name].dtype != float and _has_groups(frame[name]))
    return sorted(factors, key=place)


def _of_measurement(
    frame: pd.DataFrame, outcome: str, factors: list[str], numbers: list[str]
) -> Iterator[Analysis]:
    varying = [name for name in factors if _varies_within(frame, outcome, name)]
    if group := next((name for name in varying if len(frame[name].cat.categories) == 2), None):
        yield "comparison", {"kind": "two_groups", "outcome": outcome, "group": group}
    with np.errstate(all="ignore"):
        numbers = [name for name in numbers if abs(frame[outcome].corr(frame[name])) < 0.999]
    numbers = [name for name in numbers if not varying or _varies_within(frame, name, varying[0])]
    predictors = [*varying[:1], *numbers[:1]]
    complete = frame[predictors].dropna()
    parameters = 2 + sum(complete[name].nunique() for name in varying[:1])
    if predictors and len(complete) >= 2 * parameters:
        formula = _formula(outcome, predictors)
        yield "regression", {"kind": "linear_model", "formula": formula}
        if len(predictors) > 1 and len(complete) >= 10 * parameters:
            yield "robustness", {"kind": "stability", "formula": formula}
    if frame[outcome].nunique() >= 10:
        yield "median", {"kind": "bootstrap", "outcome": outcome, "statistic": "median"}
    if len(frame) >= 120 and frame[outcome].nunique() >= 30:
        yield "reference_limits", {"kind": "reference_interval", "outcome": outcome}
        yield "subgroups", {"kind": "mixture", "outcome": outcome}


def _event(values: pd.Series) -> str | None:
    if len(levels := values.cat.categories) != 2:
        return None
    return evident_event(values) or next((each for each in levels if fold(each) in _EVENTS), None)


def _has_groups(values: pd.Series) -> bool:
    sizes = values.value_counts()
    return len(sizes) > 1 and sizes.min() >= _LEAST_PER_LEVEL


def _varies_within(frame: pd.DataFrame, outcome: str, factor: str) -> bool:
    return _has_groups(frame[factor]) and frame[outcome].groupby(frame[factor]).nunique().min() > 1


def _overlaps(frame: pd.DataFrame, binary: str, number: str) -> bool:
    """Without overlap the groups are separated, and no odds ratio exists."""
    groups = frame[number].groupby(frame[binary])
    return groups.count().min() >= 10 and groups.min().max() < groups.max().min()


def _formula(outcome: str, predictors: list[str]) -> str:
    first, *rest = (
        name if re.fullmatch(r"[^\W\d_][\w.]*", name) else f"`{name}`"
        for name in (outcome, *predictors)
    )
    return f"{first} ~ {' + '.join(rest)}"
