"""How many remain at each step, and why the others left."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.kinds.flow.facts import Layout
from twinfer.kinds.flow.settings import EVERYONE, Settings
from twinfer.results import Results, as_facts

_UNGROUPED = "not recorded"
_NO_REASON = "reason not recorded"


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    person = np.arange(len(data.frame)) if data.person is None else pd.factorize(data.person)[0]

    def people(rows: np.ndarray) -> np.ndarray:
        return np.bincount(person[rows], minlength=person.max() + 1) > 0

    groups = {EVERYONE: people(np.ones(len(person), bool))}
    in_several, ungrouped = 0, _UNGROUPED
    if settings.group:
        column = data.frame[settings.group].array
        arms = {
            f"{level} (level)" if level in (EVERYONE, ungrouped) else level: column.codes == code
            for code, level in enumerate(column.categories)
        }
        groups |= {level: people(rows) for level, rows in arms.items()}
        memberships = sum(groups.values()) - 1
        in_several = int(np.count_nonzero(memberships > 1))
        groups[ungrouped] = groups[EVERYONE] & (memberships == 0)

    counts, exclusions, rows = [], [], np.ones(len(person), bool)
    for step, meets in zip(settings.steps, data.meets, strict=True):
        remaining = people(rows & (meets == 1))
        left, open_ = people(rows) & ~remaining & (not step.aside), people(rows & np.isnan(meets))
        reasons = _reasons(data.frame[step.reasons][rows], person[rows]) if step.reasons else None
        for group, members in groups.items():
            gone = left & members
            sizes = map(np.count_nonzero, (remaining & members, gone, gone & open_))
            counts.append((step.label, group, *sizes))
            if reasons is not None:
                each = reasons[gone[reasons.index]].value_counts(sort=False)
                each = [*each.items(), (_NO_REASON, gone.sum() - each.sum())]
                exclusions += [(step.label, group, reason, n) for reason, n in each if n]
        rows &= (meets == 1) | step.aside

    flow = pd.DataFrame(counts, columns=["step", "group", "n", "excluded", "undecided"])
    left_why = pd.DataFrame(exclusions, columns=["step", "group", "reason", "n"])
    boxes = flow[flow["step"].isin([step.label for step in settings.boxes])]
    trunk, lacking = _trunk(boxes, settings), boxes[boxes["group"] == ungrouped]["n"]
    tables = {"flow": flow, "exclusions": left_why}
    if not lacking.iloc[trunk - 1 :].any():
        tables = {name: table[table["group"] != ungrouped] for name, table in tables.items()}
    return Results(tables, as_facts(Layout(trunk, ungrouped, in_several)))


def _reasons(column: pd.Series, person: np.ndarray) -> pd.Series:
    """Each person's first, by their number."""
    given = column.set_axis(person).dropna()
    return given[~given.index.duplicated()]


def _trunk(flow: pd.DataFrame, settings: Settings) -> int:
    labels = [step.label for step in settings.boxes]
    complete = flow[(flow["group"] == _UNGROUPED) & (flow["n"] == 0)]["step"]
    return 1 + labels.index(settings.divide_after or next(iter(complete), labels[-1]))
