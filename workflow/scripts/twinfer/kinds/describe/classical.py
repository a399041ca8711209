"""Summaries of each column, overall and by group, and standardised differences."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.formatting import count
from twinfer.formula.binary_outcome import evident_event
from twinfer.kinds.describe.differences import mean_differences, share_differences
from twinfer.kinds.describe.facts import Levels
from twinfer.kinds.describe.settings import EVERYONE, Settings
from twinfer.results import Gaps, Results, as_facts
from twinfer.stats.summaries import Summary, summarise

MAX_LEVELS = 1000
_SUMMARY = ["column", "group", "level", "n", "missing", *Summary._fields[1:-1], "share", "skewness"]

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Groups:
    """All but `levels` begin with everyone. A row's code is its group's place there, or 0."""

    levels: list[str]
    keys: list[str]
    sizes: list[int]
    codes: np.ndarray
    members: list[np.ndarray | slice]

    @classmethod
    def of(cls, frame: pd.DataFrame, column: str | None) -> "Groups":
        levels = list(frame[column].cat.categories) if column else []
        codes = np.zeros(len(frame), np.intp) + (frame[column].array.codes if column else -1) + 1
        members = [np.flatnonzero(codes == code) for code in range(1, len(levels) + 1)]
        renamed = EVERYONE
        while renamed == EVERYONE or renamed in levels:
            renamed += " (level)"
        keys = [EVERYONE, *(renamed if level == EVERYONE else level for level in levels)]
        return cls(levels, keys, [len(frame), *map(len, members)], codes, [slice(None), *members])


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    groups = Groups.of(data.frame, settings.group)
    summary: Rows = []
    columns: Rows = []
    differences: dict[str, np.ndarray] = {}
    events: dict[str, str] = {}
    for name, column in data.frame.items():
        if name == settings.group:
            continue
        form, note = _form(column)
        if column.dtype == float:
            rows, pairs = _numbers(column.to_numpy(), groups)
        elif note:
            # Only whether it is present is counted.
            rows, pairs = _levels(column.array.codes.clip(max=0), [""], groups)
        else:
            rows, pairs = _levels(column.array.codes, list(column.cat.categories), groups)
        two_levels = form == "factor" and len(column.cat.categories) == 2
        if event := evident_event(column) if two_levels else "1" * (form == "binary"):
            events[name] = event
        summary += [{"column": name} | row for row in rows]
        columns.append({"column": name, "type": form, "missing": rows[0]["missing"], "note": note})
        if len(pairs) and not note:
            differences[name] = pairs
    columns += [
        {"column": name, "type": data.identifiers.get(name, "unreadable"), "note": reason}
        for name, reason in data.set_aside.items()
    ]
    tables = {
        "summary": pd.DataFrame(summary, columns=_SUMMARY),
        "columns": pd.DataFrame(columns, columns=["column", "type", "missing", "note"]).astype(
            {"missing": "Int64"}
        ),
        "groups": pd.DataFrame({"group": groups.keys, "n": groups.sizes}),
    }
    if len(groups.levels) > 1:
        tables |= _difference_tables(differences, groups.keys[1:])
    gaps = Gaps({own["column"]: own["missing"] for own in columns if not own["note"]})
    return Results(tables, as_facts(Levels(groups.levels, events), gaps))


def _form(column: pd.Series) -> tuple[str, str]:
    """What the column holds and, if it has no place in the table, why."""
    if not column.count():
        return "empty", "no values"
    if column.dtype == float:
        values = column.to_numpy()
        ones, zeros = values == 1, values == 0
        binary = ones.any() and zeros.any() and (ones | zeros | np.isnan(values)).all()
        return "binary" if binary else "number", ""
    if (levels := len(column.cat.categories)) > MAX_LEVELS:
        return "text", f"{count(levels)} different values, too many to list"
    return "factor", ""


def _numbers(values: np.ndarray, groups: Groups) -> tuple[Rows, np.ndarray]:
    parts = [summarise(values[rows]) for rows in groups.members]
    rows = [
        {"group": key, "level": "", "missing": size - part.n} | part._asdict()
        for key, size, part in zip(groups.keys, groups.sizes, parts, strict=True)
    ]
    means, sds = np.array([(part.mean, part.sd) for part in parts])[1:].T
    return rows, mean_differences(means, sds)


def _levels(codes: np.ndarray, levels: list[str], groups: Groups) -> tuple[Rows, np.ndarray]:
    width = len(levels) + 1
    counts = np.bincount(groups.codes * width + codes + 1, minlength=len(groups.keys) * width)
    counts = counts.reshape(-1, width)
    counts[0] = counts.sum(axis=0)
    rows = [
        {"group": key, "level": level, "n": n, "missing": missing}
        | {"share": n / (size - missing) if level and size > missing else np.nan}
        for key, size, (missing, *by_level) in zip(
            groups.keys, groups.sizes, counts.tolist(), strict=True
        )
        for level, n in zip(levels, by_level, strict=True)
    ]
    return rows, share_differences(counts[1:, 1:])


def _difference_tables(
    by_column: dict[str, np.ndarray], keys: list[str]
) -> dict[str, pd.DataFrame]:
    first, second = np.triu_indices(len(keys), 1)
    estimates = np.array(list(by_column.values())).reshape(-1, len(first))
    names = np.array(keys, dtype=object)
    differences = {
        "column": np.repeat(np.array(list(by_column), dtype=object), len(first)),
        "reference": np.tile(names[first], len(by_column)),
        "other": np.tile(names[second], len(by_column)),
        "estimate": estimates.ravel(),
    }
    sizes = pd.DataFrame(np.abs(estimates))
    balance = {
        "column": list(by_column),
        "pairs": sizes.count(axis=1),
        "mean": sizes.mean(axis=1),
        "largest": sizes.max(axis=1),
    }
    return {"differences": pd.DataFrame(differences), "balance": pd.DataFrame(balance)}
