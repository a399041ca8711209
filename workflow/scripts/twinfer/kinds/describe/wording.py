"""The report's section on a description: a paper's first table."""

import numpy as np
import pandas as pd

from twinfer.formatting import ABSENT, capital, count, exact, listing, number, percent, with_unit
from twinfer.kinds.describe.reading import (
    Described,
    described,
    difference_text,
    differences,
    group_names,
)
from twinfer.kinds.describe.settings import EVERYONE, Settings
from twinfer.names import fold
from twinfer.present.levels import named
from twinfer.present.section import Check, Section, Table
from twinfer.present.view import View

_INDENT = "\u2003"
_GROUPS_PER_TABLE = 5
_SMD_REFERENCES = [
    "Austin PC (2009). Balance diagnostics for comparing the distribution of baseline covariates "
    "between treatment groups in propensity-score matched samples. Statistics in Medicine 28, "
    "3083–3107.",
    "Yang D, Dalton JE (2012). A unified approach to measuring the effect size between two groups "
    "using SAS. SAS Global Forum, paper 335-2012.",
]


def write(view: View[Settings]) -> Section:
    columns, smd = described(view), differences(view)
    group = view.settings.group
    return Section(
        question=f"What does the sample look like{f', by {view.label(group)}' if group else ''}?",
        answer=_answer(view, columns, smd),
        paragraphs=list(filter(None, [_group_sizes(view)])),
        tables=[*_first_tables(view, columns, smd), *_left_out(view)],
        checks=_unreadable(view),
        methods=_methods(view),
        references=_SMD_REFERENCES if len(smd) else [],
    )


def _answer(view: View[Settings], columns: list[Described], smd: pd.Series) -> str:
    sentences = [_widest_gap(view, columns, smd) or _overview(view, columns)]
    if apart := [view.label(column.name) for column in columns if column.divides_groups]:
        sentences.insert(0, f"Two groups had no value in common for {listing(apart)}.")
    if others := len(view.results["columns"]) - len(columns):
        sentences.append(f"{count(others, 'column')} could not be summarised.")
    return " ".join(filter(None, [*sentences, _gaps(view, columns)]))


def _widest_gap(view: View[Settings], columns: list[Described], smd: pd.Series) -> str:
    compared = smd.drop(
        [column.name for column in columns if column.thin], errors="ignore"
    ).dropna()
    if compared.empty:
        return ""
    widest = str(compared.abs().idxmax())
    mean = "mean " if len(view.results.facts["levels"]) > 2 else ""
    groups = f"groups by {view.label(str(view.settings.group))}"
    lead = "The"
    if len(compared) < len(columns):
        lead = f"Of the {count(len(compared), 'characteristic')} that could be compared, the"
    if not smd[widest]:
        return f"{lead} {groups} had a {mean}standardised difference of 0 in each."
    contrast = _contrast(view, next(column for column in columns if column.name == widest))
    size = f"{mean}standardised difference {difference_text(smd[widest])}"
    if len(compared) == 1:
        return f"For {view.label(widest)}, {contrast} ({size})."
    return f"{lead} {groups} differed most in {view.label(widest)} ({size}): {contrast}."


def _overview(view: View[Settings], columns: list[Described]) -> str:
    rows = count(view.n, "row")
    if not columns:
        return f"The table has {rows}, and no column that can be summarised."
    if len(columns) == 1:
        return f"In {rows}, {view.label(columns[0].name)} {_typical(view, columns[0])}."
    return f"The table summarises {count(len(columns), 'column')} of {rows}."


def _typical(view: View[Settings], column: Described) -> str:
    if column.type == "factor":
        top = column.rows.iloc[int(column.by_group("n")[0].argmax())]
        return f"was most often {top['level']} ({percent(top['share'], 1)})"
    mean, sd = (_rounded(column, statistic)[0] for statistic in ("mean", "sd"))
    return f"had a mean of {with_unit(mean, view.unit(column.name))} (SD {sd})"


def _contrast(view: View[Settings], column: Described) -> str:
    """The two groups that lie furthest apart, on the mean or on the level that differs most."""
    names = group_names(view)
    values = column.by_group("share" if column.type == "factor" else "mean")[1:]
    spans = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    index = 1 if len(spans) == 2 else int(spans.argmax())
    if column.type == "number":
        lead = "the mean was"
        texts = [with_unit(mean, view.unit(column.name)) for mean in _rounded(column, "mean")[1:]]
    else:
        level = column.rows["level"].iloc[index] if column.type == "factor" else "1"
        lead = f"{named(view, column.name, level, quoted=True)} made up"
        texts = [percent(share, 1) for share in values[:, index]]
    high, low = np.nanargmax(values[:, index]), np.nanargmin(values[:, index])
    return f"{lead} {texts[high]} for {names[high]} and {texts[low]} for {names[low]}"


def _group_sizes(view: View[Settings]) -> str:
    if not view.settings.group:
        return ""
    levels, groups = view.results.facts["levels"], view.results["groups"][1:]
    sizes = [f"{g} (n = {count(n)})" for g, n in zip(group_names(view), groups["n"], strict=True)]
    label = view.label(view.settings.group)
    text = f"The {'groups were' if len(sizes) > 1 else 'only group was'} {listing(sizes)}."
    if without := view.n - groups["n"].sum():
        text += f" The overall column also counts {count(without, 'row')} with {label} missing."
    if EVERYONE in levels:
        key = groups["group"].iloc[levels.index(EVERYONE)]
        text += f" In the saved tables, “{EVERYONE}” is every row and “{key}” is that group."
    return text


def _gaps(view: View[Settings], columns: list[Described]) -> str:
    missing = {column.name: column.by_group("missing")[0, 0] for column in columns}
    if not (gapped := sum(map(bool, missing.values()))):
        return ""
    worst = max(missing, key=lambda name: missing[name])
    several = f"{count(gapped)} characteristics, most for " if gapped > 1 else ""
    return (
        f"Values were missing for {several}{view.label(worst)} "
        f"({count(missing[worst])} of {count(view.n, 'row')})."
    )


def _rounded(column: Described, statistic: str) -> list[str]:
    """A statistic in each group, with as many decimals as the column's spread calls for."""
    values = column.by_group(statistic)[:, 0]
    overall = column.rows.iloc[0]
    spread = overall["sd"]
    if statistic not in ("mean", "sd"):
        spread = min(spread, overall["q3"] - overall["q1"] or spread)
        quartiles = column.rows[["median", "q1", "q3"]].dropna().to_numpy()
        spread = spread if (quartiles % 1).any() else max(spread, 20.0)
    texts = [
        number(value, spread / 2) if spread > 0 or np.isnan(value) else exact(value)
        for value in values
    ]
    if statistic in ("min", "max"):
        # An extreme is a value in the file, so it keeps its digits unless they are many.
        texts = [
            own if text != ABSENT and len(own) <= len(text) + 3 else text
            for text, own in zip(texts, map(exact, values), strict=True)
        ]
    return [text.replace(",", "") for text in texts] if "year" in fold(column.name) else texts


def _count_cells(counts: np.ndarray, totals: np.ndarray) -> list[str]:
    return [
        f"{count(n)} ({percent(n / total, 1)})" if total else ABSENT
        for n, total in zip(counts, totals, strict=True)
    ]


def _number_cells(column: Described, pattern: str, *statistics: str) -> list[str]:
    by_group = zip(*(_rounded(column, statistic) for statistic in statistics), strict=True)
    return [ABSENT if texts[0] == ABSENT else pattern.format(*texts) for texts in by_group]


def _lines(view: View[Settings], column: Described) -> list[list[str]]:
    """A column's lines in the table: a label, then a cell for everyone and for each group."""
    present, missing = column.by_group("n").sum(axis=1), column.by_group("missing")[:, 0]
    label = view.axis_label(column.name)
    if column.type == "binary":
        ones = np.nan_to_num(column.by_group("mean")[:, 0] * present).round()
        lines = [[f"{label} = 1, n (%)", *_count_cells(ones, present)]]
    elif column.type == "factor":
        names, counts = column.levels(most=30, kept=10)
        lines = [[f"{label}, n (%)", *[""] * column.groups]]
        lines += [
            [_INDENT + name, *_count_cells(level, present)]
            for name, level in zip(names, counts.T, strict=True)
        ]
    else:
        quartiles = _number_cells(column, "{} ({} to {})", "median", "q1", "q3")
        lines = [
            [label, *[""] * column.groups],
            [f"{_INDENT}Mean (SD)", *_number_cells(column, "{} ({})", "mean", "sd")],
            [f"{_INDENT}Median (Q1 to Q3)", *quartiles],
            [f"{_INDENT}Range", *_number_cells(column, "{} to {}", "min", "max")],
        ]
    return [*lines, [f"{_INDENT}Missing, n", *map(count, missing)]] if missing[0] else lines


def _first_tables(view: View[Settings], columns: list[Described], smd: pd.Series) -> list[Table]:
    """One table, or several where the groups would not fit across a page."""
    if not columns:
        return []
    names = ["Overall", *map(capital, group_names(view))]
    sizes = view.results["groups"]["n"]
    header = [
        "Characteristic",
        *(f"{g} (n = {count(n)})" for g, n in zip(names, sizes, strict=True)),
    ]
    rows, last = [], []
    for column in columns:
        lines = _lines(view, column)
        rows += lines
        size = difference_text(smd.get(column.name, np.nan)) + ("*" if column.thin else "")
        last += [size, *[""] * (len(lines) - 1)]
    group = view.settings.group
    title = f"Characteristics of the sample{f', by {view.label(group)}' if group else ''}"
    width = _GROUPS_PER_TABLE
    first = [row[: 2 + width] for row in [header, *rows]]
    if len(smd):
        first = [[*row, cell] for row, cell in zip(first, ["SMD", *last], strict=True)]
    tables = [Table(title, first[0], first[1:], _note(view, columns, first))]
    for start in range(2 + width, len(header), width):
        part = [[row[0], *row[start : start + width]] for row in [header, *rows]]
        tables.append(Table(f"{title} (continued)", part[0], part[1:], folded=len(tables) > 1))
    return tables


def _note(view: View[Settings], columns: list[Described], cells: list[list[str]]) -> str:
    levels = group_names(view)
    notes = []
    if any(column.type != "number" for column in columns):
        notes.append("Percentages are of the values present.")
    if any(column.type == "number" for column in columns):
        notes.append("SD, standard deviation; Q1 and Q3, lower and upper quartiles.")
    if len(levels) == 2:
        notes.append(
            f"SMD, standardised difference: {levels[1]} minus {levels[0]}, in the mean "
            "or in the share of the second of two levels. With more levels it has no sign."
        )
    elif len(levels) > 2:
        notes.append("SMD, size of the standardised difference, averaged over pairs of groups.")
    if len(levels) > 1 and any(column.thin for column in columns):
        notes.append("*With so few rows to a level, chance alone gives a large SMD.")
    if any(len(column.rows) > 30 * column.groups for column in columns):
        notes.append("Rare levels are merged here; summary.csv lists them all.")
    if any(ABSENT in cell for row in cells[1:] for cell in row[1:]):
        apart = (
            ", or groups that differ with no spread or no level in common"
            if len(levels) > 1
            else ""
        )
        notes.append(f"A dash marks too few values{apart}.")
    return " ".join(notes)


def _left_out(view: View[Settings]) -> list[Table]:
    rows = [
        [capital(view.label(name)), capital(note), count(missing)]
        for name, form, missing, note in view.results["columns"].to_numpy()
        if form in ("identifier", "text", "date", "empty")
    ]
    note = "" if view.settings.columns else "To summarise one of these, list it under `columns`."
    header = ["Column", "What it holds", "Missing"]
    return [Table("Columns not summarised", header, rows, note, text_columns=2)] if rows else []


def _unreadable(view: View[Settings]) -> list[Check]:
    return [
        Check(f"{capital(view.label(column.column))} could not be read", False, column.note)
        for column in view.results.rows("columns", type="unreadable").itertuples()
    ]


def _methods(view: View[Settings]) -> str:
    text = (
        "Quantities are summarised by the mean and standard deviation and by the median and "
        "quartiles, and categories by counts and percentages. Each column is summarised over the "
        "values present; missing values are counted and were not imputed."
    )
    groups = len(view.results.facts["levels"])
    if groups > 1:
        text += (
            " Groups are compared by standardised differences, without hypothesis tests: the "
            "difference in means or proportions over the root of the two groups' mean variance "
            "(Austin 2009), or for more than two categories its multivariate form (Yang and Dalton "
            "2012)."
        )
    if groups > 2:
        text += " Their absolute values are averaged over the pairs of groups that have one."
    return text
