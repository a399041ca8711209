"""A paper's first table."""

from collections.abc import Iterator

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.describe.phrases import MOST_LEVELS, Described, Sample, smd_text
from twinfer.present.rows import meeting
from twinfer.present.section import Table
from twinfer.present.tables import table

_INDENT = "\u2003"
_SUMMARIES = {
    "mean": ("mean (SD)", "{} ({})", ["mean", "sd"]),
    "median": ("median (Q1 to Q3)", "{} ({} to {})", ["median", "q1", "q3"]),
    "range": ("range", "{} to {}", ["min", "max"]),
}


def characteristics(sample: Sample) -> Table:
    names, compared = ["Overall", *map(fmt.capital, sample.groups)], len(sample.groups) > 1
    headings = [f"{name} (n = {n:,})" for name, n in zip(names, sample.sizes, strict=True)]
    rows = []
    for column in sample.columns:
        smd = smd_text(column.smd) + "*" * column.thin
        for at, line in enumerate(_lines(sample, column)):
            rows.append(line + ["" if at else smd] * compared)
    whom = f"{sample.view.subjects} {meeting(sample.view, sample.view.settings.where)}".strip()
    title = f"Characteristics of the {whom}{sample.by}"
    header = ["Characteristic", *headings, *["SMD"] * compared]
    return Table(title, header, rows, " ".join(_notes(sample, rows)), name="summary")


def _lines(sample: Sample, column: Described) -> Iterator[list[str]]:
    """A column's lines in the table: a label, then a cell for everyone and for each group."""
    label, blank = sample.view.axis_label(column.name), [""] * len(sample.sizes)
    if column.type != "number":
        names, counts = column.levels()
        totals = counts.sum(axis=1)
        cells = {name: _counts(n, totals) for name, n in zip(names, counts.T, strict=True)}
        if event := sample.events.get(column.name):
            yield [f"{label}{' = 1' * (event == '1')}, n (%)", *cells[event]]
        else:
            yield [f"{label}, n (%)", *blank]
            yield from ([_INDENT + name, *own] for name, own in cells.items())
    elif column.style == "full":
        yield [label, *blank]
        for style, (name, _, _) in _SUMMARIES.items():
            yield [_INDENT + fmt.capital(name), *_numbers(column, style)]
    else:
        yield [f"{label}, {_SUMMARIES[column.style][0]}", *_numbers(column, column.style)]
    if (missing := column["missing"])[0]:
        yield [f"{_INDENT}Missing", *map(fmt.count, missing)]


def _counts(counts: np.ndarray, totals: np.ndarray) -> list[str]:
    return [
        f"{fmt.count(n)} ({fmt.percent(n / total, 1)})" if total else fmt.ABSENT
        for n, total in zip(counts, totals, strict=True)
    ]


def _numbers(column: Described, style: str) -> list[str]:
    _, pattern, statistics = _SUMMARIES[style]
    by_group = zip(*map(column.texts, statistics), strict=True)
    return [fmt.ABSENT if texts[0] == fmt.ABSENT else pattern.format(*texts) for texts in by_group]


def _notes(sample: Sample, rows: list[list[str]]) -> Iterator[str]:
    groups, columns = sample.groups, sample.columns
    styles = {column.style for column in columns if column.type == "number"}
    if any(column.type != "number" and column["missing"][0] for column in columns):
        yield "Percentages are of the values present."
    if without := sample.sizes[0] - sum(sample.sizes[1:]) if groups else 0:
        yield f"Overall also counts {fmt.count(without)} with no group."
    if styles - {"median"}:
        yield "SD, standard deviation."
    if styles - {"mean"}:
        yield "Q1 and Q3, lower and upper quartiles."
    if len(groups) == 2:
        yield (
            f"SMD, standardised difference: {groups[1]} minus {groups[0]}, in the mean or in the "
            "share of the second of two levels; with more levels it has no sign."
        )
    elif len(groups) > 2:
        yield "SMD, size of the standardised difference, averaged over pairs of groups."
    if len(groups) > 1 and any(column.thin for column in columns):
        yield "*With so few to a level, chance alone gives a large SMD."
    if any(len(column.level_names) > MOST_LEVELS for column in columns):
        yield "Rare levels are merged here; the CSV file has all."
    if any(fmt.ABSENT in cell for row in rows for cell in row[1:]):
        apart = ", or groups that differ with no spread or no level in common" * (len(groups) > 1)
        yield f"A dash marks too few values{apart}."


def left_out(sample: Sample) -> Table:
    rows = sample.view.results["columns"].query("note != '' and type != 'unreadable'")
    columns = {
        "Column": map(sample.view.label, rows["column"]),
        "What it holds": map(fmt.capital, rows["note"]),
    }
    return table("columns", "Columns not summarised", columns, words=2)
