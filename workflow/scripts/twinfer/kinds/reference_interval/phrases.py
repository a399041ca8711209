"""Names and results as both the figures and the text give them."""

import math
from dataclasses import dataclass, replace
from typing import Any

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval.settings import EVERYONE, Settings
from twinfer.present.levels import named
from twinfer.present.view import View

METHODS = {
    "nonparametric": "nonparametric",
    "parametric": "parametric",
    "box_cox": "Box–Cox",
    "robust": "robust",
}
INTERVALS = {
    "rank": "rank",
    "normal": "normal approximation",
    "exact": "exact",
    "profile": "profile likelihood",
    "percentile": "percentile bootstrap",
    "bca": "BCa bootstrap",
}


@dataclass(frozen=True)
class Limit:
    """A limit with its interval. `floor` is the group's detection limit, if it has one."""

    estimate: float
    lower: float
    upper: float
    floor: float
    precision: float
    has_interval: bool

    @classmethod
    def of(
        cls, view: View[Settings], row: Any, group: Any, *, has_interval: bool = True
    ) -> "Limit":
        """From a row of `limits`. Ranked values keep the digits that they were recorded with."""
        sizes = [(row.upper - row.lower) / 2, abs(row.estimate - group.median)]
        precision = min((size for size in sizes if size > 0), default=0)
        ranked = row.method == "nonparametric" and row.n >= view.results.facts["fewest_for_limit"]
        if ranked and row.interval != "bca":
            precision = max(precision, 10.001 * view.results.facts["step"])
        floor = group.detection_limit if ranked else math.nan
        return cls(row.estimate, row.lower, row.upper, floor, precision, has_interval)

    def _end(self, value: float) -> str:
        if not math.isnan(value):
            return fmt.number(value, self.precision)
        return "unbounded" if math.isnan(self.floor) else f"<{fmt.exact(self.floor)}"

    @property
    def value(self) -> str:
        absent = math.isnan(self.estimate) and math.isnan(self.floor)
        return fmt.ABSENT if absent else self._end(self.estimate)

    @property
    def bounds(self) -> str:
        if not self.has_interval or (math.isnan(self.lower) and math.isnan(self.upper)):
            return fmt.ABSENT
        return f"{self._end(self.lower)} to {self._end(self.upper)}"


def groups(view: View[Settings]) -> list[Any]:
    """The rows of `groups`: everyone first, then each level."""
    return list(view.results["groups"].itertuples())


def name(view: View[Settings], group: str) -> str:
    """A group's name in a table or a figure."""
    return "All" if group == EVERYONE else fmt.capital(level(view, group))


def level(view: View[Settings], group: str) -> str:
    """A group's name within a sentence."""
    if group == EVERYONE:
        return "the whole sample"
    return named(view, str(view.settings.partition_by), group)


def subject(view: View[Settings]) -> str:
    coverage, label = fmt.level_percent(view.settings.coverage), view.label(view.settings.outcome)
    return f"{coverage} reference interval of {label}"


def leading(view: View[Settings], group: Any) -> dict[str, Limit]:
    """The limits that the report gives for a group. There are none if no method suits it."""
    if not group.method:
        return {}
    interval = group.interval or "percentile"
    rows = view.results.rows("limits", group=group.group, method=group.method, interval=interval)
    limits = {
        row.limit: Limit.of(view, row, group, has_interval=bool(group.interval))
        for row in rows.itertuples()
    }
    # Limits that are about as precise as each other get the same decimals.
    coarsest = max(limit.precision for limit in limits.values())
    return {
        side: replace(limit, precision=coarsest) if 3 * limit.precision > coarsest else limit
        for side, limit in limits.items()
    }


def span(lower: str | None, upper: str | None, unit: str) -> str:
    """`9.1 to 10.3 mg/dL`, `up to 54 U/L`."""
    if upper and upper.startswith("<"):
        return fmt.with_unit(f"below {upper[1:]}", unit)
    if upper is None:
        return f"{fmt.with_unit(str(lower), unit)} or more"
    return fmt.with_unit(f"{lower or 'up'} to {upper}", unit)


def interval(view: View[Settings], group: Any) -> str:
    values = {side: limit.value for side, limit in leading(view, group).items()}
    if not values:
        return "not established"
    return span(values.get("lower"), values.get("upper"), view.unit(view.settings.outcome))


def existing(view: View[Settings]) -> str:
    given = view.settings.verify
    ends = (given.lower, given.upper) if given else (None, None)
    lower, upper = (None if end is None else fmt.exact(end) for end in ends)
    return span(lower, upper, view.unit(view.settings.outcome))


def headline_groups(view: View[Settings]) -> list[Any]:
    """The levels if they should be separated, or if only they have an interval; else everyone."""
    everyone, *levels = groups(view)
    tables = view.results.tables
    separate = "partition" in tables and (tables["partition"]["advice"] == "separate").any()
    return (
        levels
        if separate or (not everyone.method and any(g.method for g in levels))
        else [everyone]
    )


def subtitle(view: View[Settings]) -> str:
    headline = headline_groups(view)
    if len(headline) > 3:
        return f"Separate limits for {len(headline)} groups; n = {view.n:,}"
    parts = []
    for group in headline:
        whose = f"{name(view, group.group)}: " if view.settings.partition_by else "Interval: "
        method = f"{METHODS[group.method]}, " if group.method else ""
        parts.append(f"{whose}{interval(view, group)} ({method}n = {group.n:,})")
    if view.settings.verify:
        everyone = view.results.row("verification", group=EVERYONE)
        parts.append(f"{everyone.below + everyone.above:,} outside the existing interval")
    return "; ".join(parts)
