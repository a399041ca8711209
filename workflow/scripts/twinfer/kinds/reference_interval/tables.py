"""The report's tables."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval.phrases import METHODS, Intervals, Limit
from twinfer.present.section import Table
from twinfer.present.tables import table

Columns = dict[str, list[str]]

VERDICTS = {
    "verified": "verified",
    "repeat": "not yet verified",
    "rejected": "rejected",
    "too_few": "not verified, for lack of values",
    "undetermined": "undetermined",
}
PARTITION = {"z": "statistic", "Critical z": "critical", "SD ratio": "sd_ratio"}
_INTERVALS = {
    "rank": "rank",
    "tail": "rank and tail",
    "normal": "normal approximation",
    "exact": "exact",
    "profile": "profile likelihood",
    "percentile": "percentile bootstrap",
    "bca": "BCa bootstrap",
}


def tables(c: Intervals) -> list[Table | None]:
    return [_verification(c), reported(c, {}), _partition(c), _all_methods(c)]


def _group_column(c: Intervals, groups: Iterable[str]) -> Columns:
    return {fmt.capital(c.by) or "Group": [fmt.capital(group) for group in groups]}


def _limit_columns(c: Intervals, rows: list[dict[str, Limit]]) -> Columns:
    return {
        f"{side.capitalize()} limit{c.unit and f', {c.unit}'} ({c.bounds})": [
            str(row.get(side, fmt.ABSENT)) for row in rows
        ]
        for side in c.settings.shares
    }


def reported(c: Intervals, further: Columns) -> Table:
    columns = _group_column(c, c.results["groups"]["group"]) | {
        "Method": [fmt.capital(METHODS.get(group.method, "none suits")) for group in c.groups],
        "n": [fmt.count(group.n) for group in c.groups],
        **_limit_columns(c, [c.leading(group) for group in c.groups]),
        **further,
    }
    notes = [
        "A dash: the group's values allow no limit." * ("None suits" in columns["Method"]),
        "<: below the detection limit." * any("<" in "".join(c) for c in [*columns.values()][3:]),
    ]
    return table("limits", c.subject, columns, notes, words=2)


def _all_methods(c: Intervals) -> Table:
    limits, groups = c.results["limits"], {g.group: g for g in c.groups}
    rows: dict[tuple[str, str, str], dict[str, Limit]] = {}
    for row in limits.itertuples():
        own = rows.setdefault((row.group, row.method, row.interval), {})
        own[row.limit] = Limit.of(row, groups[row.group], c.recording.step)
    names, methods, intervals = zip(*rows, strict=True)
    columns = _group_column(c, names) | {
        "Method": [fmt.capital(METHODS[method]) for method in methods],
        "Interval": [_INTERVALS[interval] for interval in intervals],
        **_limit_columns(c, list(rows.values())),
    }
    noted = limits[limits["note"] != ""].drop_duplicates(["method", "note"])
    notes = [
        "These are for comparison. Parametric and robust limits are wrong for skewed values, the "
        "intervals of a normal model are too narrow for heavy tails, and bootstrap intervals (from "
        f"{c.settings.resamples:,} resamples) are too narrow in small samples.",
        *(
            f"{fmt.capital(fmt.listing([METHODS[name] for name in methods]))}: {note}"
            for note, methods in noted.groupby("note", sort=False)["method"]
        ),
    ]
    return table("methods", "Every method and interval", columns, notes, words=3, folded=True)


def numbers(rows: pd.DataFrame, shown: Callable[[Any], str], names: dict[str, str]) -> Columns:
    """A result table's columns, by their headings."""
    return {heading: [*map(shown, rows[name])] for heading, name in names.items()}


def of_pairs(c: Intervals, title: str, further: Columns, notes: list[str]) -> Table:
    pairs = c.results.records("partition")
    names = [f"{c.name(row['first'])} and {c.level(row['second'])}" for row in pairs]
    columns = {"Groups": names, "Advice": c.advice} | further
    return table("partition", title, columns, notes, words=2)


def of_verdicts(c: Intervals, further: Columns, notes: list[str]) -> Table:
    rows = c.results["verification"]
    columns = _group_column(c, rows["group"])
    columns["Verdict"] = [fmt.capital(VERDICTS[verdict]) for verdict in rows["verdict"]]
    columns["n"] = [*map(fmt.count, rows["n"])]
    title = f"Verification of the existing interval for {c.label} ({c.existing})"
    return table("verification", title, columns | further, notes, words=2)


def _partition(c: Intervals) -> Table | None:
    if not c.advice:
        return None
    pairs = c.results["partition"]
    notes = [
        "Separate intervals are advised where z exceeds its critical value or the SD ratio exceeds "
        "1.5, and chance is an unlikely cause.",
        "A dash: a group's values do not vary." * bool(pairs["statistic"].isna().any()),
    ]
    columns = numbers(pairs, fmt.number, PARTITION)
    return of_pairs(c, "Partitioning (Harris and Boyd)", columns, notes)


def _verification(c: Intervals) -> Table | None:
    if not c.verdicts:
        return None
    rows = c.results["verification"]
    counts = {"Below": "below", "Above": "above", "Allowed outside": "allowed"}
    columns = numbers(rows, fmt.count, counts) | numbers(rows, fmt.p_value, {"p": "p_value"})
    expected, unknown = fmt.level_percent(1 - c.settings.coverage), rows["unknown"].iloc[0]
    notes = [f"p is the chance of at least so many outside, if {expected} of the population are."]
    if unknown:
        notes.append(f"{fmt.count(unknown, 'value')} below the detection limit may be either side.")
    if rows["outside_first_set"].notna().any():
        notes.append("Where the first 20 of 40 values called for a second set, that set is shown.")
    return of_verdicts(c, columns, notes)
