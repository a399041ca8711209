"""What each column of a dataset is for, as far as its heading and values show."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import pandas as pd

from twinfer.draft import vocabulary as words
from twinfer.draft.survey import Survey
from twinfer.tables.censoring import FEWEST_TIMES, are_statuses, statuses_beside

_LEAST_PER_LEVEL = 3
_FEW = 8
_NARROW = 12


@dataclass(frozen=True)
class Roles:
    """A role that no column plainly has is empty, and then no analysis that needs it is offered."""

    frame: pd.DataFrame
    rows: dict[str, Any]
    """The settings that choose these rows: `data`, and perhaps `where`."""
    group: str | None = None
    """The factor whose levels a paper would compare."""
    assigned: bool = False
    """`group` is a treatment, so that other columns come before it or follow from it."""
    within: str | None = None
    """The column of subjects, if each has a row in every group."""
    measurement: str | None = None
    tally: str | None = None
    """An outcome that counts events."""
    exposure: str | None = None
    binary: str | None = None
    event: str | None = None
    """The level of `binary` that is counted."""
    grade: str | None = None
    """An outcome on an ordered scale."""
    category: str | None = None
    """Any factor that is an outcome."""
    survival: tuple[str, str] | None = None
    """A time, and the column that says whether it ended in the event."""
    covariates: list[str] = field(default_factory=list)
    """What a model should allow for."""
    designed: list[str] = field(default_factory=list)
    """Those of them that an experiment's design has set."""
    baseline: str | None = None
    """The covariate that is `measurement` before treatment."""
    subject: str | None = None
    """The dataset's `id`."""
    made: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The datasets that the draft makes from this one."""
    factors: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)
    experiment: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The one kind that the whole table was laid out for, with its settings."""

    def levels(self, factor: str | None) -> int:
        return self.frame[factor].nunique() if factor else 0

    def those(self, test: Callable[[str], bool], names: Iterable[str]) -> list[str]:
        return [name for name in names if test(self.headings[name])]


def assign(found: Survey, frame: pd.DataFrame, rows: dict[str, Any]) -> Roles:
    """The roles in some of a table's columns and rows, with one row for each subject."""
    # Sparse columns would leave a model few rows, and a backtick cannot stand in a formula.
    usable = [n for n in frame if frame[n].count() >= len(frame) / 2 and "`" not in n]
    numbers = [name for name in usable if frame[name].dtype == float and frame[name].nunique() > 2]
    numbers = [name for name in numbers if not words.is_cluster(found.headings[name])]
    factors = [name for name in usable if frame[name].dtype != float and _has_groups(frame[name])]
    group = treatment(found, factors)
    roles = Roles(
        frame, rows, group, bool(group), factors=factors, numbers=numbers, headings=found.headings
    )
    times = roles.those(words.is_follow_up, numbers)
    ends = [
        name for name in roles.those(words.is_censoring, usable) if roles.levels(name) in (2, 3)
    ]
    pairs = [
        (time, end)
        for time in numbers
        for end in statuses_beside(time, usable)
        if frame[time].nunique() >= FEWEST_TIMES and are_statuses(frame[end].dropna().unique()[:9])
    ]
    if times and ends and not pairs:
        # A time stands beside its status.
        place = list(frame).index
        pairs = sorted(product(times, ends), key=lambda p: abs(place(p[0]) - place(p[1]) + 0.1))
    if pairs:
        # Neither the times nor the events can be compared without the other.
        return replace(roles, survival=pairs[0])
    return _with_predictors(_with_outcomes(roles, found))


def treatment(found: Survey, factors: Iterable[str]) -> str | None:
    """The factor that most plainly says what was given."""

    def evidence(name: str) -> int:
        heading, levels = found.headings[name], found.frame[name].cat.categories
        control = any(map(words.is_control, levels)) and not any(map(words.is_event, levels))
        return 3 * words.is_treatment(heading) + 2 * control + words.is_group(heading)

    return max(filter(evidence, factors), key=evidence, default=None)


def _with_outcomes(r: Roles, found: Survey) -> Roles:
    frame = r.frame
    events = [name for name in r.factors if r.levels(name) == 2 and _event(frame[name])]
    grades = [name for name in r.factors if found.declared[name].ordered]
    possible = [
        name for name in frame if name in (*events, *grades, *r.numbers) and name != r.group
    ]
    stated = r.those(words.is_outcome, possible)
    background = r.those(words.is_background, possible)
    if len(r.numbers) == 1 and r.those(words.is_follow_up, r.numbers):
        # A time that nothing cuts short, in a table that measures nothing else.
        background = [name for name in background if name not in r.numbers]
    possible = [name for name in possible if name not in background]
    likely = r.those(words.is_incident, (name for name in possible if name in events))[:1] + stated
    # Of a numbered series, such as a questionnaire's items, no one is the outcome.
    series = {name[:-1] for name in frame if name[-1:] == "1" and f"{name[:-1]}2" in frame}
    possible = [name for name in possible if name.rstrip("0123456789") not in series]
    if not likely and possible and len(possible) <= _FEW and frame.shape[1] <= _NARROW:
        # Outcomes tend to come last, or else first.
        quantities = [name for name in possible if name in r.numbers]
        last = [name for name in possible if name == frame.columns[-1]]
        first = [name for name in (*quantities, *grades) if name == frame.columns[0]]
        likely = r.those(words.is_measure, quantities) or last or first or quantities or possible

    def likeliest(names: list[str]) -> str | None:
        return next((name for name in reversed(likely) if name in names), None)

    quantity, binary = likeliest(r.numbers), likeliest(events)
    r = replace(r, binary=binary, event=binary and _event(frame[binary]), grade=likeliest(grades))
    factors = [name for name in r.factors if name != r.group]
    factors = r.those(words.is_outcome, factors) or ([] if r.numbers else factors)
    r = replace(r, category=binary or r.grade or next(reversed(factors), None))
    if not (quantity and _counts_events(frame[quantity], r.headings[quantity])):
        return replace(r, measurement=quantity)
    at_risk = r.those(words.is_time_at_risk, r.numbers)
    exposure = next((name for name in at_risk if frame[name].min() > 0 and name != quantity), None)
    return replace(r, tally=quantity, exposure=exposure)


def _with_predictors(r: Roles) -> Roles:
    outcomes = [name for name in (r.measurement, r.tally, r.binary, r.grade) if name]
    taken = [*outcomes, r.exposure, r.group, *r.those(words.is_outcome, r.frame)]
    taken += r.those(words.is_calendar, r.numbers)
    rest = [name for name in r.frame if name in (*r.numbers, *r.factors) and name not in taken]
    usual = r.those(words.is_adjusted_for, rest)
    designed = [name for name in rest if name in r.factors and _is_balanced(r.frame[name])]
    r = replace(r, designed=designed)
    if r.assigned:
        # What was measured later may follow from the treatment.
        before = r.those(words.is_baseline, rest)
        return replace(r, covariates=[*designed, *(before if 0 < len(before) < 3 else usual)])
    if r.measurement:
        rest = [name for name in rest if not is_cut_from(r.frame[name], r.frame[r.measurement])]
    groups = [name for name in rest if name in r.factors and r.levels(name) <= _FEW]
    groups = [name for name in groups if not words.is_block(r.headings[name])]
    covariates = list(dict.fromkeys([*designed, *usual, *rest]))
    return replace(r, group=next(iter(groups), None), covariates=covariates)


def _is_balanced(factor: pd.Series) -> bool:
    return bool(factor.notna().all() and factor.value_counts().nunique() == 1)


def is_cut_from(factor: pd.Series, values: pd.Series) -> bool:
    """As `low` is from a birth weight."""
    if factor.dtype == float or len(values) < 30:
        return False
    ranges = values.groupby(factor).agg(["min", "max"]).sort_values("min")
    return bool((ranges["max"].to_numpy()[:-1] <= ranges["min"].to_numpy()[1:]).all())


def _event(values: pd.Series) -> str | None:
    levels = list(values.cat.categories)
    # Which of 1 and 2 means yes differs from one table to the next.
    events = [level for level in levels if words.is_event(level) and "2" not in levels]
    return events[0] if len(events) == 1 else None


def _has_groups(values: pd.Series) -> bool:
    sizes = values.value_counts()
    return (sizes >= _LEAST_PER_LEVEL).sum() >= max(2, (sizes > 0).sum() / 2)


def _counts_events(values: pd.Series, heading: str) -> bool:
    if values.min() < 0 or (values.dropna() % 1).any():
        return False
    if words.is_tally(heading):
        return bool(values.median() < 100)
    piled = values.min() == 0 and values.median() <= 5 and values.skew() > 1
    return bool(piled and not words.is_measure(heading))
