"""The report's tables."""

from collections.abc import Iterator

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval import phrases
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.present.section import Table
from twinfer.present.view import View

_MOST_ROWS = 50
VERDICTS = {
    "verified": "verified",
    "repeat": "not yet verified",
    "rejected": "rejected",
    "too_few": "not verified, for lack of values",
    "undetermined": "undetermined",
}


def tables(view: View[Settings]) -> Iterator[Table]:
    if view.settings.verify:
        yield _verification(view)
    yield _reported(view)
    if "partition" in view.results.tables:
        yield _partition(view)
    if len(view.results["outliers"]):
        yield _outliers(view)
    yield _all_methods(view)


def _limit_header(view: View[Settings]) -> list[str]:
    level, unit = fmt.level_percent(view.settings.confidence), view.unit(view.settings.outcome)
    names = [
        f"{side.capitalize()} limit{f' ({unit})' if unit else ''}" for side in view.settings.shares
    ]
    return [cell for name in names for cell in (name, f"{level} CI")]


def _reported(view: View[Settings]) -> Table:
    rows = []
    for group in phrases.groups(view):
        cells = [
            c
            for limit in phrases.leading(view, group).values()
            for c in (limit.value, limit.bounds)
        ]
        cells = cells or [fmt.ABSENT] * 2 * len(view.settings.shares)
        method = phrases.METHODS.get(group.method, "none suits")
        rows.append([phrases.name(view, group.group), method, f"{group.n:,}", *cells])
    gaps = any(fmt.ABSENT in row for row in rows)
    note = "A dash: too few values for that, or it is below the detection limit." if gaps else ""
    header = ["Group", "Method", "n", *_limit_header(view)]
    return Table("Reference limits", header, rows, note, text_columns=2)


def _all_methods(view: View[Settings]) -> Table:
    limits, rows = view.results["limits"], []
    groups = {group.group: group for group in phrases.groups(view)}
    cells: dict[tuple[str, str, str], list[str]] = {}
    for row in limits.itertuples():
        limit = phrases.Limit.of(view, row, groups[row.group])
        cells.setdefault((row.group, row.method, row.interval), []).extend(
            [limit.value, limit.bounds]
        )
    for (group, method, interval), own in cells.items():
        rows.append(
            [phrases.name(view, group), phrases.METHODS[method], phrases.INTERVALS[interval], *own]
        )
    noted = limits[limits["note"] != ""].drop_duplicates(["method", "note"])
    notes = [
        f"{fmt.listing([phrases.METHODS[name].title() for name in methods])}: {note}"
        for note, methods in noted.groupby("note", sort=False)["method"]
    ]
    notes.append(
        "These are for comparison. Parametric and robust limits are wrong for skewed values, and "
        "bootstrap intervals are too narrow in small samples."
    )
    header = ["Group", "Method", "Interval", *_limit_header(view)]
    return Table("Every method and interval", header, rows, " ".join(notes), 3, folded=True)


def _cut_short(table: pd.DataFrame, name: str) -> str:
    return (
        f" The first {_MOST_ROWS} are shown; {name}.csv has all." if len(table) > _MOST_ROWS else ""
    )


def _partition(view: View[Settings]) -> Table:
    pairs = view.results["partition"]
    rows = [
        [f"{row.first} and {row.second}", row.advice]
        + [fmt.number(value) for value in (row.statistic, row.critical, row.sd_ratio)]
        for row in pairs.head(_MOST_ROWS).itertuples()
    ]
    note = (
        "Separate intervals are advised where z exceeds its critical value or the SD ratio exceeds "
        "1.5, and chance is an unlikely cause."
    )
    if pairs["statistic"].isna().any():
        note += " A dash: a group's values do not vary."
    header = ["Groups", "Advice", "z", "Critical z", "SD ratio"]
    note += _cut_short(pairs, "partition")
    return Table("Partitioning (Harris and Boyd)", header, rows, note, 2, folded=len(pairs) > 6)


def _outliers(view: View[Settings]) -> Table:
    outliers = view.results["outliers"].sort_values("gross", ascending=False, kind="stable")
    rows = [
        [
            phrases.name(view, row.group),
            row.side,
            *("yes" if holds else "no" for holds in (row.gross, row.dixon_reed)),
            str(row.line),
            fmt.exact(row.value),
        ]
        for row in outliers.head(_MOST_ROWS).itertuples()
    ]
    header = [
        "Group",
        "Side",
        "Gross",
        "Dixon–Reed",
        "Line",
        view.axis_label(view.settings.outcome),
    ]
    note = (
        "Values beyond Tukey's fences. A gross one is beyond the outer fences too. The Dixon–Reed "
        "rule marks an extreme that is a third of the range from the next value."
    )
    title = "Values removed" if view.settings.outliers == "remove" else "Values flagged"
    folded = not outliers["gross"].any() or len(outliers) > 12
    return Table(title, header, rows, note + _cut_short(outliers, "outliers"), 4, folded)


def _verification(view: View[Settings]) -> Table:
    table = view.results["verification"]
    rows = [
        [phrases.name(view, row.group), VERDICTS[row.verdict]]
        + [f"{count:,}" for count in (row.n, row.below, row.above, row.allowed)]
        + [fmt.p_value(row.p_value)]
        for row in table.itertuples()
    ]
    expected = fmt.level_percent(1 - view.settings.coverage)
    note = f"p is the chance of at least so many outside, if {expected} of the population are."
    if unknown := table["unknown"].iloc[0]:
        note += (
            f" {fmt.count(unknown, 'value')} below the detection limit may be inside or outside."
        )
    header = ["Group", "Verdict", "n", "Below", "Above", "Allowed outside", "p"]
    return Table(f"Verification of {phrases.existing(view)}", header, rows, note, text_columns=2)
