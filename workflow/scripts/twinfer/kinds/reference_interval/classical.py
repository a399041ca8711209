"""Each group's reference limits and outliers, with partitioning and verification."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.kinds.reference_interval import partition, ranks
from twinfer.kinds.reference_interval.group import Group, establish
from twinfer.kinds.reference_interval.members import members
from twinfer.kinds.reference_interval.settings import EVERYONE, Settings
from twinfer.kinds.reference_interval.tally import POOLED_ABOVE, Tally
from twinfer.kinds.reference_interval.verification import verify
from twinfer.results import Results
from twinfer.stats.order_statistics import recording_step
from twinfer.stats.seeds import named_stream


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    values = data.frame[settings.outcome].to_numpy()
    censored, lines = data.below_limit[settings.outcome], data.frame.index.to_numpy()
    groups, limits, summaries, outliers, verdicts = {}, [], [], [], []
    for name, rows in members(data.frame, settings).items():
        # Nothing under the highest detection limit has a known rank.
        floor = values[rows][censored[rows]].max(initial=-np.inf)
        ranked = np.where(censored[rows] | (values[rows] < floor), -np.inf, values[rows])
        order = np.argsort(ranked, kind="stable")
        rows = rows[order]
        groups[name] = group = establish(ranked[order], settings, named_stream(seed, name))
        limits += [_limit_row(name, row, group) for row in group.limits]
        summaries.append({"group": name} | _summary(group, floor))
        outliers.append(_outliers(name, group, lines[rows], values[rows]))
        if settings.verify:
            rows = rows[~group.flagged] if settings.outliers == "remove" else rows
            verdict = verify(values[rows], censored[rows], settings.verify, settings.coverage)
            verdicts.append({"group": name} | verdict)
    tables = {
        "limits": pd.DataFrame(limits),
        "groups": pd.DataFrame(summaries),
        "outliers": pd.concat(outliers, ignore_index=True),
    }
    if len(groups) > 2:
        tables["partition"] = partition.compare(_comparable(groups, summaries[0]))
    if verdicts:
        tables["verification"] = pd.DataFrame(verdicts)
    ordered = np.sort(values)
    facts = {
        "step": recording_step(ordered),
        "never_negative": bool(ordered[0] >= 0),
        "pooled": len(Tally.of(ordered).values) > POOLED_ABOVE,
        "fewest_for_limit": ranks.fewest_for_limit(settings.tail),
        "fewest_for_interval": ranks.fewest_for_interval(settings.tail, settings.confidence),
    }
    return Results(tables, facts)


def _comparable(groups: dict[str, Group], everyone: dict[str, Any]) -> dict[str, np.ndarray]:
    """Each level's values, under one detection limit."""
    floor = everyone["detection_limit"]
    levels = {name: group.used for name, group in groups.items() if name != EVERYONE}
    return {name: np.where(used < floor, -np.inf, used) for name, used in levels.items()}


def _limit_row(name: str, row: dict[str, Any], group: Group) -> dict[str, Any]:
    leads = (row["method"], row["interval"]) == (group.leading.method, group.leading.interval)
    return {"group": name, **row, "n": len(group.used), "leads": leads}


def _summary(group: Group, floor: float) -> dict[str, Any]:
    used = group.used
    measured = {
        "minimum": used[0],
        "median": np.median(used),
        "maximum": used[-1],
        "detection_limit": floor,
        "lower_fence": group.fences[0],
        "upper_fence": group.fences[1],
    }
    return (
        {"n": len(used), "outliers": int(group.flagged.sum())}
        | {"below_detection": int(np.isinf(used).sum())}
        | {name: value if np.isfinite(value) else np.nan for name, value in measured.items()}
        | asdict(group.shape)
        | asdict(group.leading)
    )


def _outliers(name: str, group: Group, lines: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    flagged = group.flagged
    return pd.DataFrame(
        {
            "group": name,
            "line": lines[flagged],
            "value": values[flagged],
            "side": np.where(values[flagged] > group.fences[1], "high", "low"),
            "dixon_reed": group.dixon_reed[flagged],
            "gross": group.gross[flagged],
        }
    )
