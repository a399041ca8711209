"""How many remain at each step, and why the others left."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.kinds.flow.facts import Layout
from twinfer.kinds.flow.settings import EVERYONE, UNGROUPED, Settings
from twinfer.results import Results, as_facts

_NO_REASON = "reason not recorded"


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    person = np.arange(len(data.frame)) if data.person is None else pd.factorize(data.person)[0]

    def people(rows: np.ndarray) -> np.ndarray:
        """For each person, whether any of these rows is theirs."""
        return rows if data.person is None else np.bincount(person, rows) > 0

    rows = np.ones(len(person), bool)
    groups, in_several = {EVERYONE: people(rows)}, 0
    if settings.group:
        column, placed = data.frame[settings.group].array, ~groups[EVERYONE]
        several = placed.copy()
        for code, level in enumerate(column.categories):
            name = f"{level} (level)" if level in (EVERYONE, UNGROUPED) else level
            groups[name] = people(column.codes == code)
            several |= placed & groups[name]
            placed |= groups[name]
        groups[UNGROUPED], in_several = ~placed, int(np.count_nonzero(several))

    counts, exclusions = [], []
    for step, meets in zip(settings.steps, data.meets, strict=True):
        met = rows & (meets == 1)
        remaining, open_ = people(met), people(rows & np.isnan(meets))
        left = np.zeros_like(remaining) if step.aside else people(rows) & ~remaining
        reasons = _reasons(data.frame[step.reasons][rows], person[rows]) if step.reasons else None
        for group, members in groups.items():
            gone = left & members
            sizes = map(np.count_nonzero, (remaining & members, gone, gone & open_))
            counts.append((step.label, group, *sizes))
            if reasons is not None:
                each = reasons[gone[reasons.index]].value_counts(sort=False)
                each = [*each.items(), (_NO_REASON, gone.sum() - each.sum())]
                exclusions += [(step.label, group, reason, n) for reason, n in each if n]
        rows = rows if step.aside else met

    flow = pd.DataFrame(counts, columns=["step", "group", "n", "excluded", "undecided"])
    left_why = pd.DataFrame(exclusions, columns=["step", "group", "reason", "n"])
    labels = [step.label for step in settings.boxes]
    lacking = {label: n for label, group, n, *_ in counts if group == UNGROUPED}
    complete = (label for label in labels if lacking.get(label) == 0)
    trunk = 1 + labels.index(settings.divide_after or next(complete, labels[-1]))
    tables = {"flow": flow, "exclusions": left_why}
    if not lacking.get(labels[trunk - 1]):
        tables = {name: table[table["group"] != UNGROUPED] for name, table in tables.items()}
    return Results(tables, as_facts(Layout(trunk, in_several)))


def _reasons(column: pd.Series, person: np.ndarray) -> pd.Series:
    """Each person's first, by their number."""
    given = column.set_axis(person).dropna()
    return given[~given.index.duplicated()]
