"""How the event, its times and the hazard ratios are named."""

import math
import re
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

from twinfer import formatting as fmt
from twinfer.estimates import MEAN, Estimate, Measure
from twinfer.kinds.survival.facts import Grouping, Statuses
from twinfer.kinds.survival.settings import Settings
from twinfer.names import fold
from twinfer.present.levels import named
from twinfer.present.model.view import ModelView
from twinfer.present.sentences import p_of
from twinfer.present.view import View
from twinfer.results import Losses

NOT_REACHED = "not reached"
_CODE = re.compile(r"[-\d.]+|yes|no|true|false|\w|event|failure")
_NO = ("0", "no", "false")
_NAMES_NO_EVENT = re.compile(r".*(stat|cens|cnsr|event|delta|outcome|fail|ind(ic|$)|_).*|.{0,3}\d*")
_DEATH = re.compile(r"deaths?|dead|died|deceased|mortality")
_UNIT = re.compile(r"(?<![a-z])(minute|hour|day|week|month|year)s?(?![a-z])")
_LONGER = {
    ("day", "7"): "weeks",
    ("day", "30"): "months",
    ("day", "365"): "years",
    ("week", "52"): "years",
    ("month", "12"): "years",
}


class Course:
    """What the curves show."""

    def __init__(self, view: View[Settings]) -> None:
        self.view, self.results, self.formula = view, view.results, view.settings.parsed
        self.statuses, grouping = view.results.fact(Statuses), view.results.fact(Grouping)
        self.column, self.horizon = grouping.column, grouping.horizon
        self.groups: list[str] = self.results["restricted_means"]["group"].tolist()
        self.competes = bool(self.statuses.competing)
        people = view.results.fact(Losses).people or view.n
        self.split = len(self.formula.times) > 1 and (people < view.n or grouping.recurs)
        """Whether rows are periods of people's follow-up, so that one's end is no censoring."""
        self.event = self.status(self.statuses.event)
        self.rivals = self.status(self.statuses.competing)
        self.strata = fmt.listing([view.label(column) for column in self.formula.strata])
        time = self.formula.times[-1]
        in_heading = _UNIT.search(fold(time.columns[0]))
        unit = view.unit(time.columns[0]) or (f"{in_heading[1]}s" if in_heading else "")
        self.unit = unit if time.column else _divided(unit, time.name)
        label = view.label(time.columns[0])
        if label == time.columns[0] or not time.column:
            label = "age" if "age" in re.split("[^a-z]", fold(label)) else "time"
        self.time_axis = fmt.heading(label, self.unit)
        self.recurs = grouping.recurs
        self.time_to = f"time to {'first ' * self.recurs}{self.event}".replace(
            "first the", "the first"
        )
        self.median, self.mean = f"median {self.time_to}", f"time free of {self.event}"
        self.height = f"share free of {self.event}"
        if self.competes:
            self.height = f"cumulative incidence of {self.event}"
            self.mean = f"time lost to {self.event}"
        elif self.event == "death":
            self.median, self.mean, self.height = "median survival", "survival time", "survival"
        self.mean = f"restricted mean {self.mean}"
        self.table = "incidence" if self.competes else "survival"
        self.method = "Aalen–Johansen" if self.competes else "Kaplan–Meier"

    def status(self, levels: list[str]) -> str:
        """`death`, `relapse or death`; for a code, its column's name if that is one of an event."""
        column = self.formula.status or ""
        label, names = self.view.label(column), []
        for level in levels:
            if not _CODE.fullmatch(fold(level)):
                name = level if _DEATH.fullmatch(fold(level)) or level[-2:] != "ed" else ""
            elif self.competes or len(levels) > 1:
                name = ""
            else:
                unnamed = _NAMES_NO_EVENT.fullmatch(fold(label)) or fold(level) in _NO
                name = "the event" if unnamed else label
            names.append("death" if _DEATH.fullmatch(fold(name)) else name or f"{label} “{level}”")
        return fmt.listing(names, "or")

    @property
    def by(self) -> str:
        return f" by {self.view.label(self.column)}" if self.column else ""

    def group(self, level: str) -> str:
        """` for placebo`, or nothing where there is one curve."""
        return f" for {named(self.view, self.column, level)}" if self.column else ""

    def time(self, value: float) -> str:
        """`365 days`, or with no unit `time 365`."""
        unit = self.unit.removesuffix("s") if value == 1 and len(self.unit) > 3 else self.unit
        return fmt.with_unit(fmt.exact(value), unit) if unit else f"time {fmt.exact(value)}"

    def heights(self, time: float) -> list[Estimate]:
        measure = Measure(self.height, "share", None)
        return self.view.estimates(self.table, measure, "group", time=time)

    def medians(self) -> list[Estimate]:
        return [] if self.competes else self.view.estimates("medians", MEAN, "group")

    def means(self) -> list[Estimate]:
        measure = Measure(self.mean, null=None, unit=self.unit)
        return self.view.estimates("restricted_means", measure, "group")

    def differences(self, time: float | None = None) -> list[Estimate]:
        """From the first group: in the curves at a time, or else in restricted means."""
        measure = Measure("difference", "share") if time else Measure("difference", unit=self.unit)
        keys = {"measure": self.table, "time": time} if time else {"measure": "restricted_mean"}
        rows = self.results.records("differences", **keys)
        level = self.view.settings.confidence
        return [Estimate.of(row, row["group"], measure=measure, level=level) for row in rows]

    def log_rank(self) -> str:
        """`log-rank p = 0.003`, or nothing."""
        name = f"{'stratified ' * bool(self.strata)}{'cause-specific ' * self.competes}log-rank"
        tests = (p_of(Estimate.of(row)) for row in self.results.records("tests"))
        return "".join(f"{name} {p}" for p in tests if p)


def _divided(unit: str, expression: str) -> str:
    """`years`, for days in `time/365.25`. Any other expression has no unit that is known."""
    divisor = re.fullmatch(r"(?:I\()?(?:`[^`]*`|[\w.]+) ?/ ?(\d+)(?:\.\d*)?\)?", expression)
    return _LONGER.get((unit.removesuffix("s"), divisor[1] if divisor else ""), "")


def durations(*values: float) -> list[str]:
    """Rounded alike. One that is missing was not reached."""
    write = fmt.number if any(value % 1 > 0 for value in values) else fmt.count
    return [NOT_REACHED if math.isnan(value) else write(value) for value in values]


def median_text(found: Estimate, unit: str = "", lead: str = "") -> str:
    """`2,152 days (95% CI 1,509 to not reached)`."""
    middle, lower, upper = durations(*found.span)
    limits = f" ({lead}{lower} to {upper})" * (lower != NOT_REACHED)
    return fmt.with_unit(middle, unit * (middle != NOT_REACHED)) + limits


class Hazards(ModelView):
    def __init__(self, view: View[Settings]) -> None:
        super().__init__(view)
        self.course = course = Course(view)
        self.outcome, hazard = course.event, "cause-specific " * course.competes + "hazard"
        self.measure = Measure("hazard ratio", "ratio", 1.0)
        self.regression = "Cox regression" + (course.strata and f", stratified by {course.strata},")
        unnamed = self.outcome == "the event"
        self.hazard = hazard + f" of {self.outcome}" * (not unnamed)
        self.quantity, self.counted = f"the {self.hazard} was", f"{self.outcome} occurred in"
        self.effect_of = f"{hazard} ratio" + f" for {self.outcome}" * (not unnamed)
        self.predictor = f"log {self.hazard}"
        if course.column and course.column not in self.design.levels:
            # Two arms coded 0 and 1 are compared, as their curves are.
            low, high = course.groups
            effects = [
                replace(own, levels=(high, low), step=None)
                if own.column == course.column
                and self.design.variable(own.column).column
                and own.step == float(high) - float(low)
                else own
                for own in self.structure.effects
            ]
            self.structure = replace(self.structure, effects=effects)

    @property
    def modelled(self) -> str:
        return f"the {self.hazard}"

    def observed(self, row: Mapping[str, Any]) -> str:
        return f"{fmt.count(row['events'])} of {fmt.count(row['n'], 'period' * self.course.split)}"

    def tallied(self, columns: Container[str]) -> str:
        return "events/periods" if self.course.split else super().tallied(columns)


Model = Hazards
