"""The report's tables."""

from collections.abc import Iterable, Iterator

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval import phrases
from twinfer.kinds.reference_interval.phrases import METHODS, Limit
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.present.section import Table
from twinfer.present.tables import table
from twinfer.present.view import View

VERDICTS = {
    "verified": "verified",
    "repeat": "not yet verified",
    "rejected": "rejected",
    "too_few": "not verified, for lack of values",
    "undetermined": "undetermined",
}
_INTERVALS = {
    "rank": "rank",
    "tail": "rank and tail",
    "normal": "normal approximation",
    "exact": "exact",
    "profile": "profile likelihood",
    "percentile": "percentile bootstrap",
    "bca": "BCa bootstrap",
}


def tables(view: View[Settings]) -> Iterator[Table]:
    if view.settings.verify:
        yield _verification(view)
    yield reported(view, {})
    if "partition" in view.results.tables:
        yield _partition(view)
    yield _all_methods(view)


def group_column(view: View[Settings], groups: Iterable[str]) -> dict[str, list[str]]:
    names = [fmt.capital(group) for group in groups]
    return {fmt.capital(phrases.partitioned_by(view)) or "Group": names}


def _limit_columns(view: View[Settings], rows: list[dict[str, Limit]]) -> dict[str, list[str]]:
    bounds, unit = phrases.bounds_name(view), view.unit(view.settings.outcome)
    return {
        f"{side.capitalize()} limit{unit and f', {unit}'} ({bounds})": [
            str(row.get(side, fmt.ABSENT)) for row in rows
        ]
        for side in view.settings.shares
    }


def reported(view: View[Settings], further: dict[str, list[str]]) -> Table:
    groups = phrases.groups(view)
    columns = group_column(view, view.results["groups"]["group"]) | {
        "Method": [fmt.capital(METHODS.get(group.method, "none suits")) for group in groups],
        "n": [fmt.count(group.n) for group in groups],
        **_limit_columns(view, [phrases.leading(view, group) for group in groups]),
        **further,
    }
    notes = [
        "A dash: no limit can be set from the group's values." * any(not g.method for g in groups),
        "<: below the detection limit." * any("<" in "".join(c) for c in [*columns.values()][3:]),
    ]
    return table("limits", phrases.subject(view), columns, notes, words=2)


def _all_methods(view: View[Settings]) -> Table:
    limits, groups = view.results["limits"], {g.group: g for g in phrases.groups(view)}
    rows: dict[tuple[str, str, str], dict[str, Limit]] = {}
    for row in limits.itertuples():
        own = rows.setdefault((row.group, row.method, row.interval), {})
        own[row.limit] = Limit.of(view, row, groups[row.group])
    names, methods, intervals = zip(*rows, strict=True)
    columns = group_column(view, names) | {
        "Method": [fmt.capital(METHODS[method]) for method in methods],
        "Interval": [_INTERVALS[interval] for interval in intervals],
        **_limit_columns(view, list(rows.values())),
    }
    noted = limits[limits["note"] != ""].drop_duplicates(["method", "note"])
    notes = [
        "These are for comparison. Parametric and robust limits are wrong for skewed values, the "
        "intervals of a normal model are too narrow for heavy tails, and bootstrap intervals (from "
        f"{view.settings.resamples:,} resamples) are too narrow in small samples.",
        *(
            f"{fmt.capital(fmt.listing([METHODS[name] for name in methods]))}: {note}"
            for note, methods in noted.groupby("note", sort=False)["method"]
        ),
    ]
    return table("methods", "Every method and interval", columns, notes, words=3, folded=True)


def pair_columns(view: View[Settings], pairs: pd.DataFrame) -> dict[str, list[str]]:
    return {
        "Groups": [
            f"{phrases.name(view, row.first)} and {phrases.level(view, row.second)}"
            for row in pairs.itertuples()
        ],
        "Advice": list(pairs["advice"]),
    }


def _partition(view: View[Settings]) -> Table:
    pairs = view.results["partition"]
    numbers = {"z": "statistic", "Critical z": "critical", "SD ratio": "sd_ratio"}
    columns = pair_columns(view, pairs) | {
        heading: [*map(fmt.number, pairs[name])] for heading, name in numbers.items()
    }
    notes = [
        "Separate intervals are advised where z exceeds its critical value or the SD ratio exceeds "
        "1.5, and chance is an unlikely cause.",
        "A dash: a group's values do not vary." * bool(pairs["statistic"].isna().any()),
    ]
    return table("partition", "Partitioning (Harris and Boyd)", columns, notes, words=2)


def _verification(view: View[Settings]) -> Table:
    rows = view.results["verification"]
    counts = {"n": "n", "Below": "below", "Above": "above", "Allowed outside": "allowed"}
    columns = group_column(view, rows["group"]) | {
        "Verdict": [fmt.capital(VERDICTS[verdict]) for verdict in rows["verdict"]],
        **{heading: [*map(fmt.count, rows[name])] for heading, name in counts.items()},
        "p": [*map(fmt.p_value, rows["p_value"])],
    }
    expected, unknown = fmt.level_percent(1 - view.settings.coverage), rows["unknown"].iloc[0]
    notes = [f"p is the chance of at least so many outside, if {expected} of the population are."]
    if unknown:
        notes.append(f"{fmt.count(unknown, 'value')} below the detection limit may be either side.")
    if rows["outside_first_set"].notna().any():
        notes.append("Where the first 20 of 40 values called for a second set, that set is shown.")
    title = phrases.verification_title(view)
    return table("verification", title, columns, notes, words=2)
