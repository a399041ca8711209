"""Names and limits as the figures, tables and sentences all give them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval.facts import Recording
from twinfer.kinds.reference_interval.settings import EVERYONE, Settings
from twinfer.present.levels import named
from twinfer.present.view import View

MOST_NAMED = 4
METHODS = {
    "nonparametric": "nonparametric",
    "parametric": "parametric",
    "box_cox": "Box–Cox",
    "robust": "robust",
    "indirect": "indirect",
}
IF_REJECTED = "Review the method and the population, and consider setting local limits."


@dataclass(frozen=True)
class Limit:
    """Unlike other estimates, it or a bound may be known only as below a detection limit."""

    estimate: float
    lower: float
    upper: float
    floor: float
    precision: float
    positive: bool

    @classmethod
    def of(cls, row: Any, group: Any, step: float) -> "Limit":
        """From a row of `limits`. Ranked values keep the digits that they were recorded with."""
        sizes = [(row.upper - row.lower) / 2, abs(row.estimate - group.median)]
        precision = min((size for size in sizes if size > 0), default=0)
        ranked = row.method == "nonparametric" and not row.note.startswith("A limit needs")
        indirect = row.method == "indirect"
        if row.interval == "tail" or (ranked and row.interval != "bca"):
            precision = max(precision, 10.001 * step)
        elif indirect:
            precision = max(precision, 1.001 * step)
        floor = group.detection_limit if ranked or indirect else math.nan
        return cls(row.estimate, row.lower, row.upper, floor, precision, group.minimum > 0)

    def _text(self, value: float) -> str:
        if math.isnan(value):
            return "" if math.isnan(self.floor) else f"<{fmt.exact(self.floor)}"
        # Among positive values, a small bound must not read as 0.
        small = self.positive and 0 < 10 * value < self.precision
        return fmt.number(value, 10 * value if small else self.precision)

    @property
    def value(self) -> str:
        return self._text(self.estimate) or fmt.ABSENT

    @property
    def bounds(self) -> str:
        if math.isnan(self.lower) and math.isnan(self.upper):
            return ""
        return span(self._text(self.lower), self._text(self.upper))

    def __str__(self) -> str:
        return f"{self.value} ({self.bounds})" if self.bounds else self.value


def span(lower: str, upper: str, unit: str = "") -> str:
    """`9.1 to 10.3 mg/dL`, `up to 54 U/L`."""
    if upper.startswith("<"):
        return fmt.with_unit(f"below {upper[1:]}", unit)
    if not upper:
        return f"{fmt.with_unit(lower, unit)} or more"
    return fmt.with_unit(f"{lower or 'up'} to {upper}", unit)


class Intervals:
    """A group is a row of `groups`, or where it is only named, that row's key."""

    def __init__(self, view: View[Settings]) -> None:
        self.view, self.results, self.settings = view, view.results, view.settings
        settings, self.recording = view.settings, view.results.fact(Recording)
        self.label, self.unit = view.label(settings.outcome), view.unit(settings.outcome)
        self.subject = f"{fmt.level_percent(settings.coverage)} reference interval of {self.label}"
        self.by = fmt.listing([view.label(name) for name in settings.partition_by or ()])
        self.confidence = fmt.level_percent(settings.confidence)
        self.bounds = f"{self.confidence} {'CrI' if settings.routine else 'CI'}"
        self.groups: list[Any] = list(view.results["groups"].itertuples())
        self.everyone, *levels = self.groups
        self.advice = list(view.results["partition"]["advice"]) if levels[1:] else []
        """For each pair of levels."""
        apart = "separate" in self.advice or not self.everyone.method
        self.headline = levels if apart and any(g.method for g in levels) else [self.everyone]
        """The levels if some have limits, and they should be separate or only they have any."""
        verdicts = list[Any](view.results["verification"].itertuples() if settings.verify else ())
        self.verdicts = verdicts[1:] or verdicts
        """Those of the levels, if there are any, or else everyone's."""

    def name(self, group: str) -> str:
        """In a table or a figure."""
        return "All" if group == EVERYONE else fmt.capital(self.level(group))

    def level(self, group: str) -> str:
        """Within a sentence."""
        if group == EVERYONE:
            return "the whole sample"
        by = self.settings.partition_by or []
        if len(levels := group.split(", ") if by[1:] else [group]) != len(by):
            return f"“{group}”"
        first, *others = (named(self.view, *pair) for pair in zip(by, levels, strict=True))
        return first + f" ({', '.join(others)})" * bool(others)

    def listed(self, groups: Iterable[Any], most: int | None = 8) -> str:
        return fmt.listing([self.level(row.group) for row in groups], most=most)

    def whose(self, groups: Iterable[Any]) -> str:
        """` for women and men`, or nothing if there are no groups to tell apart."""
        return f" for {self.listed(groups)}" * bool(self.by)

    def leading(self, group: Any) -> dict[str, Limit]:
        """The limits that the report gives for a group. There are none if no method suits it."""
        keys = {"group": group.group, "method": group.method}
        rows = self.results.rows("limits", interval=group.interval or "percentile", **keys)
        rows = rows if group.interval else rows.assign(lower=math.nan, upper=math.nan)
        limits = {row.limit: Limit.of(row, group, self.recording.step) for row in rows.itertuples()}
        # Limits that are about as precise as each other get the same decimals.
        coarsest = max((limit.precision for limit in limits.values()), default=0)
        return {
            side: replace(limit, precision=coarsest) if 3 * limit.precision > coarsest else limit
            for side, limit in limits.items()
        }

    def interval(self, group: Any) -> str:
        if not (values := {side: limit.value for side, limit in self.leading(group).items()}):
            return "not established"
        return span(values.get("lower", ""), values.get("upper", ""), self.unit)

    @property
    def existing(self) -> str:
        lower, upper = ("" if end is None else fmt.exact(end) for end in self.settings.existing)
        return span(lower, upper, self.unit)

    @property
    def definition(self) -> str:
        centiles = fmt.listing([fmt.ordinal(100 * p) for p in self.settings.shares.values()])
        two = self.settings.limits == "both"
        return (
            f"The {'central' if two else 'one-sided'} {self.subject} was defined by the "
            f"{centiles} percentile{'s' * two}"
        )

    @property
    def detection(self) -> str:
        n, below = self.everyone.n, self.everyone.below_detection
        floor = fmt.with_unit(fmt.exact(self.everyone.detection_limit), self.unit)
        limit = f"the highest detection limit, {floor}"
        limit = "a detection limit" if self.settings.routine else limit
        return (
            f"Of {n:,} values, {below:,} lay below {limit}, and counted only as such. No limit or "
            "bound is extrapolated below it."
        ) * bool(below)

    def established(self, why_not: str) -> str:
        """The finding."""
        if not (own := sum(bool(group.method) for group in self.headline)):
            return f"no {self.subject} can be set, because {why_not}"
        if self.headline[0] is not self.everyone and len(self.headline) <= MOST_NAMED:
            each = [self._with_bounds(group, f"n = {group.n:,}") for group in self.headline]
            return f"the {self.subject} was {fmt.listing(each)}"
        size = len(self.headline)
        which = f"{'each' if own == size else own} of the {size} groups"
        apart = f" overall, but should be set by {self.by}: the table gives it for {which}"
        return f"the {self.subject} was {self._with_bounds(self.everyone)}" + apart * (size > 1)

    def _with_bounds(self, group: Any, size: str = "") -> str:
        known = {side: limit.bounds for side, limit in self.leading(group).items() if limit.bounds}
        which = "s of the limits" if len(known) == 2 else f" of the {''.join(known)} limit"
        bounds = f"{self.bounds}{which} {fmt.listing(list(known.values()))}" * bool(known)
        inside = "; ".join(filter(None, [size, bounds]))
        text = self.interval(group) + self.whose([group]) * bool(size)
        return f"{text} ({inside})" if inside else text

    def verified(self, judged: Callable[[Any], tuple[str, str]]) -> str:
        """The finding. `judged` words a row of `verification` as its verdict and the evidence."""
        subject = f"the existing interval for {self.label}, {self.existing},"
        if len(self.verdicts) > MOST_NAMED:
            passed = sum(row.verdict == "verified" for row in self.verdicts)
            return f"{subject} was verified in {passed} of {len(self.verdicts)} groups"
        each = []
        for row in self.verdicts:
            verdict, evidence = judged(row)
            each.append(verdict + self.whose([row]) + f" ({evidence})" * bool(evidence))
        return f"{subject} was {fmt.listing(each)}"

    def partitioning(self, *, separate: str, uncertain: str = "", combine: str) -> str:
        """The advice, which ends in the evidence that is given for it."""
        if not self.advice:
            return f"There is only one level of {self.by}, so nothing to partition." * bool(self.by)
        if "separate" in self.advice:
            return f"Separate intervals by {self.by} are advised{separate}."
        if "uncertain" in self.advice:
            return f"These values cannot settle whether to partition by {self.by}{uncertain}."
        return (
            f"One interval can serve for every level of {self.by}, unless there is a clinical "
            f"reason to separate them: {combine}."
        )
