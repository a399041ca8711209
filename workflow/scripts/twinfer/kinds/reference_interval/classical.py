"""Each group's reference limits and outliers, with partitioning and verification."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.kinds.reference_interval import partition, ranks, verification
from twinfer.kinds.reference_interval.facts import Mixing, Recording
from twinfer.kinds.reference_interval.group import Group, establish
from twinfer.kinds.reference_interval.routine import classical as indirect
from twinfer.kinds.reference_interval.routine.mixing import looks_mixed
from twinfer.kinds.reference_interval.settings import EVERYONE, Settings
from twinfer.kinds.reference_interval.tally import members
from twinfer.results import Results, as_facts
from twinfer.stats.extremes import binary_unit
from twinfer.stats.seeds import named_stream


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    if settings.routine:
        return indirect.analyse(data, settings, seed)
    values = data.frame[settings.outcome].to_numpy()
    censored, lines = data.below_limit[settings.outcome], data.frame.index.to_numpy()
    unit, levels, limits, summaries, outliers, verdicts = binary_unit(values), {}, [], [], [], []
    mixed = {}
    for name, rows in members(data, settings).items():
        # Nothing under the highest detection limit has a known rank.
        floor = values[rows][censored[rows]].max(initial=-np.inf)
        ranked = np.where(censored[rows] | (values[rows] < floor), -np.inf, values[rows])
        order = np.argsort(ranked, kind="stable")
        rows = rows[order]
        group = establish(ranked[order] / unit, settings, named_stream(seed, name))
        levels[name] = group.used
        mixed[name] = looks_mixed(group.used, floor / unit, settings, seed)
        limits += [{"group": name} | row for row in group.limits]
        summaries.append({"group": name} | _summary(group, floor, unit))
        found = {"group": name, "line": lines[rows[group.flagged]]}
        outliers.append(pd.DataFrame(found | {"value": values[rows[group.flagged]]} | group.marks))
        if existing := settings.verify:
            rows = np.sort(rows[~group.flagged] if settings.outliers == "remove" else rows)
            verdict = verification.verify(values[rows], censored[rows], existing, settings.coverage)
            wide = verification.too_wide(existing, unit * _plausible(group, settings))
            verdicts.append({"group": name, **verdict, "too_wide": wide})
    tables = {
        "limits": pd.DataFrame(limits),
        "groups": pd.DataFrame(summaries),
        "outliers": pd.concat(outliers, ignore_index=True),
    }
    tables["limits"][["estimate", "lower", "upper"]] *= unit
    del levels[EVERYONE]
    if len(levels) > 1:
        highest = values[censored].max(initial=-np.inf)
        tables["partition"] = partition.compare(levels, highest / unit)
    if verdicts:
        tables["verification"] = pd.DataFrame(verdicts)
    return Results(tables, as_facts(Recording.of(values), Mixing(mixed)))


def _summary(group: Group, floor: float, unit: float) -> dict[str, Any]:
    used = group.used
    measured = {
        "minimum": unit * used[0],
        "median": unit * np.median(used),
        "maximum": unit * used[-1],
        "detection_limit": floor,
        "lower_fence": unit * group.fences[0],
        "upper_fence": unit * group.fences[1],
    }
    return (
        {"n": len(used), "outliers": int(group.flagged.sum())}
        | {"below_detection": int(np.isinf(used).sum())}
        | {name: value if np.isfinite(value) else np.nan for name, value in measured.items()}
        | asdict(group.shape)
        | asdict(group.leading)
    )


def _plausible(group: Group, settings: Settings) -> np.ndarray:
    """Out to the fences and to the limits' outer bounds, whichever are further."""
    if len(group.used) < settings.fewest_for_tail:
        return np.full(2, np.nan)
    shares = settings.tail, 1 - settings.tail
    low, high = (ranks.tail_bounds(group.used, share, settings) for share in shares)
    fences = np.where(np.isinf(group.fences), np.nan, group.fences)
    return np.array([np.fmin(low[0], fences[0]), np.fmax(high[1], fences[1])])
