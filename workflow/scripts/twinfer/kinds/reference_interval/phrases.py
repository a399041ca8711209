"""Names and limits as the figures, tables and sentences all give them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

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
    def of(cls, view: View[Settings], row: Any, group: Any) -> "Limit":
        """From a row of `limits`. Ranked values keep the digits that they were recorded with."""
        sizes = [(row.upper - row.lower) / 2, abs(row.estimate - group.median)]
        precision = min((size for size in sizes if size > 0), default=0)
        ranked = row.method == "nonparametric" and not row.note.startswith("A limit needs")
        if row.interval == "tail" or (ranked and row.interval != "bca"):
            precision = max(precision, 10.001 * view.results.fact(Recording).step)
        if view.settings.routine:
            precision = max(precision, 1.001 * view.results.fact(Recording).step)
        floor = group.detection_limit if ranked or view.settings.routine else math.nan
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


def groups(view: View[Settings]) -> list[Any]:
    """The rows of `groups`: everyone first, then each level."""
    return list(view.results["groups"].itertuples())


def headline_groups(view: View[Settings]) -> list[Any]:
    """The levels if some have limits, and either they should be separate or only they have any."""
    everyone, *levels = groups(view)
    pairs = view.results.tables.get("partition")
    separate = pairs is not None and (pairs["advice"] == "separate").any()
    apart = any(level.method for level in levels) and (separate or not everyone.method)
    return levels if apart else [everyone]


def name(view: View[Settings], group: str) -> str:
    """A group's name in a table or a figure."""
    return "All" if group == EVERYONE else fmt.capital(level(view, group))


def level(view: View[Settings], group: str) -> str:
    """A group's name within a sentence."""
    if group == EVERYONE:
        return "the whole sample"
    by = view.settings.partition_by or []
    if len(by) == 1:
        return named(view, by[0], group)
    if len(levels := group.split(", ")) != len(by):
        return f"“{group}”"
    first, *others = (named(view, *pair) for pair in zip(by, levels, strict=True))
    return f"{first} ({', '.join(others)})"


def partitioned_by(view: View[Settings]) -> str:
    return fmt.listing([view.label(name) for name in view.settings.partition_by or ()])


def bounds_name(view: View[Settings]) -> str:
    """`90% CI`."""
    return (
        f"{fmt.level_percent(view.settings.confidence)} {'CrI' if view.settings.routine else 'CI'}"
    )


def definition(view: View[Settings]) -> str:
    centiles = fmt.listing([fmt.ordinal(100 * share) for share in view.settings.shares.values()])
    two = view.settings.limits == "both"
    return (
        f"The {'central' if two else 'one-sided'} {subject(view)} was defined by the "
        f"{centiles} percentile{'s' * two}"
    )


def subject(view: View[Settings]) -> str:
    coverage, label = fmt.level_percent(view.settings.coverage), view.label(view.settings.outcome)
    return f"{coverage} reference interval of {label}"


def leading(view: View[Settings], group: Any) -> dict[str, Limit]:
    """The limits that the report gives for a group. There are none if no method suits it."""
    interval = group.interval or "percentile"
    rows = view.results.rows("limits", group=group.group, method=group.method, interval=interval)
    rows = rows if group.interval else rows.assign(lower=math.nan, upper=math.nan)
    limits = {row.limit: Limit.of(view, row, group) for row in rows.itertuples()}
    # Limits that are about as precise as each other get the same decimals.
    coarsest = max((limit.precision for limit in limits.values()), default=0)
    return {
        side: replace(limit, precision=coarsest) if 3 * limit.precision > coarsest else limit
        for side, limit in limits.items()
    }


def span(lower: str, upper: str, unit: str = "") -> str:
    """`9.1 to 10.3 mg/dL`, `up to 54 U/L`."""
    if upper.startswith("<"):
        return fmt.with_unit(f"below {upper[1:]}", unit)
    if not upper:
        return f"{fmt.with_unit(lower, unit)} or more"
    return fmt.with_unit(f"{lower or 'up'} to {upper}", unit)


def interval(view: View[Settings], group: Any) -> str:
    values = {side: limit.value for side, limit in leading(view, group).items()}
    if not values:
        return "not established"
    return span(values.get("lower", ""), values.get("upper", ""), view.unit(view.settings.outcome))


def existing(view: View[Settings]) -> str:
    given = view.settings.verify
    ends = (given.lower, given.upper) if given else (None, None)
    lower, upper = ("" if end is None else fmt.exact(end) for end in ends)
    return span(lower, upper, view.unit(view.settings.outcome))


def verdicts(view: View[Settings]) -> pd.DataFrame:
    """Those of the levels, if there are any, or else everyone's."""
    rows = view.results["verification"]
    return rows[1:] if len(rows) > 1 else rows


def verified(view: View[Settings], judged: Callable[[Any], tuple[str, str]]) -> str:
    """The finding. `judged` words a row of `verification` as its verdict and the evidence."""
    rows, label = verdicts(view), view.label(view.settings.outcome)
    subject = f"the existing interval for {label}, {existing(view)},"
    if len(rows) > MOST_NAMED:
        passed = (rows["verdict"] == "verified").sum()
        return f"{subject} was verified in {passed} of {len(rows)} groups"
    each = []
    for row in rows.itertuples():
        verdict, evidence = judged(row)
        whose = "" if row.group == EVERYONE else f" for {level(view, row.group)}"
        each.append(verdict + whose + f" ({evidence})" * bool(evidence))
    return f"{subject} was {fmt.listing(each)}"


def _with_bounds(view: View[Settings], group: Any, details: str = "") -> str:
    limits = leading(view, group)
    known = {side: limit.bounds for side, limit in limits.items() if limit.bounds}
    whose = "s of the limits" if len(known) == 2 else f" of the {''.join(known)} limit"
    bounds = f"{bounds_name(view)}{whose} {fmt.listing(list(known.values()))}" if known else ""
    inside = "; ".join(filter(None, [details, bounds]))
    text = interval(view, group)
    text += f" for {level(view, group.group)}" if details else ""
    return f"{text} ({inside})" if inside else text


def established(view: View[Settings]) -> str:
    """The finding, where some group of the headline has limits."""
    headline, everyone = headline_groups(view), groups(view)[0]
    if headline[0].group == EVERYONE:
        return f"the {subject(view)} was {_with_bounds(view, everyone)}"
    if len(headline) > MOST_NAMED:
        by, own = partitioned_by(view), sum(bool(g.method) for g in headline)
        return (
            f"the {subject(view)} was {_with_bounds(view, everyone)} overall, but should be "
            f"set by {by}: the table gives it for {own} of {len(headline)} groups"
        )
    each = [_with_bounds(view, group, f"n = {group.n:,}") for group in headline]
    return f"the {subject(view)} was {fmt.listing(each)}"


def verification_title(view: View[Settings]) -> str:
    return f"Verification of {existing(view)} for {view.label(view.settings.outcome)}"
