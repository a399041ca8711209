"""Each group's reference limits and outliers, with partitioning and verification."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.kinds.reference_interval import partition, verification
from twinfer.kinds.reference_interval.facts import Mixing, Recording
from twinfer.kinds.reference_interval.group import Group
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
        group = Group(ranked[order] / unit, settings, named_stream(seed, name))
        levels[name] = group.used
        mixed[name] = looks_mixed(group.used, floor / unit, settings, seed)
        limits += [{"group": name} | row for row in group.limits]
        summaries.append({"group": name} | group.summary(floor / unit, unit))
        found = {"group": name, "line": lines[rows[group.flagged]]}
        outliers.append(pd.DataFrame(found | {"value": values[rows[group.flagged]]} | group.marks))
        if existing := settings.verify:
            rows = np.sort(rows[~group.flagged] if settings.outliers == "remove" else rows)
            verdict = verification.verify(values[rows], censored[rows], existing, settings.coverage)
            wide = verification.too_wide(unit * group.used, unit * group.fences, settings)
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
