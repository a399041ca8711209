"""The tables for readers of a time to an event."""

from collections.abc import Iterable

from twinfer import formatting as fmt
from twinfer.kinds.survival.phrases import Course, Hazards, durations, median_text
from twinfer.present.model.tables import columns_of_tests
from twinfer.present.section import Table
from twinfer.present.tables import cells, p_cell, table


def of_curves(course: Course) -> list[Table]:
    return [_groups(course), *([_differences(course)] if course.column else [])]


def _groups(course: Course) -> Table:
    """A column for each group, as a trial reports it."""
    results, size = course.results, len(course.groups)
    totals, unit = results["follow_up"][:size], f", {course.unit}" * bool(course.unit)
    interval = f"({fmt.level_percent(course.view.settings.confidence)} CI)"
    rows: dict[str, Iterable[str]] = {
        "Periods" if course.split else "n": map(fmt.count, totals["n"]),
        "Events": map(fmt.count, totals["events"]),
    }
    if course.competes:
        rows["Competing events"] = map(fmt.count, totals["competing"])
    rows[f"Total time at risk{unit}"] = durations(*totals["time_at_risk"])
    if not course.split:
        rows[f"Median follow-up{unit}"] = durations(*totals["median"])
    if not course.competes:
        rows[f"{course.median}{unit} {interval}"] = map(median_text, course.medians())
    times = results[course.table]["time"].unique()
    heights = cells([found for time in times for found in course.heights(time)])
    for at, time in enumerate(times):
        name = f"{course.height} at {course.time(time)}, % {interval}"
        rows[name] = heights[at * size : (at + 1) * size]
    rows[f"{course.mean} to {course.time(course.horizon)} {interval}"] = cells(course.means())
    texts = [list(row) for row in rows.values()]
    names = course.groups if course.column else ["All"]
    columns = {"Measure ": list(map(fmt.capital, rows))}
    columns |= {name: [row[at] for row in texts] for at, name in enumerate(names)}
    notes = [
        f"{course.method} estimates, not adjusted.",
        "Periods, events and time at risk include those after a first event." * course.recurs,
        f"{fmt.capital(course.log_rank())}." * bool(course.log_rank()),
        "A dash marks a time past a group's follow-up." * any(fmt.ABSENT in row for row in texts),
        "Each curve is of those who were free of the event at its earliest entry."
        * (len(course.formula.times) > 1),
        "CI: confidence interval.",
    ]
    return table(course.table, course.time_to + course.by, columns, notes)


def _differences(course: Course) -> Table:
    found = {
        f"{course.height} at {course.time(time)}, percentage points": course.differences(time)
        for time in course.results[course.table]["time"].unique()
    }
    found[f"{course.mean} to {course.time(course.horizon)}"] = course.differences()
    level = fmt.level_percent(course.view.settings.confidence)
    gaps = [gap for own in found.values() for gap in own]
    columns = {
        "Measure": [fmt.capital(name) for name, own in found.items() for _ in own],
        "Comparison": [f"{gap.term} vs {course.groups[0]}" for gap in gaps],
        f"Difference ({level} CI)": [text for own in found.values() for text in cells(own)],
        "p": map(p_cell, gaps),
    }
    notes = ["Not adjusted for other predictors, for strata or for multiple comparisons."]
    return table("differences", "differences between the curves", columns, notes, words=2)


def proportionality(model: Hazards) -> Table:
    names = [*map(model.term_label, model.formula.terms), "whole model"]
    names = names[:1] if len(names) == 2 else names
    tests = model.results.records("proportionality")[: len(names)]
    columns = {"Term": map(fmt.capital, names), **columns_of_tests(tests)}
    notes = ["A small p says that the hazard ratio changes with time."]
    return table("proportionality", "tests of proportional hazards", columns, notes, folded=True)
