"""What the reader should act on before using the limits."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval.facts import Mixing
from twinfer.kinds.reference_interval.phrases import IF_REJECTED, Intervals
from twinfer.kinds.reference_interval.routine.criteria import FEWEST_TO_SEE_MIXING
from twinfer.kinds.reference_interval.settings import SMALLEST_SAMPLE
from twinfer.present.outliers import at_lines
from twinfer.present.section import Check
from twinfer.stats.order_statistics import fewest_for_interval

_MANY_REMOVED = 0.05
_FEWEST_FOR_FENCES = 5
_ADVICE = {
    "rejected": IF_REJECTED,
    "repeat": "Test another 20 people, and verify those alone with `second_set: true`.",
    "too_few": f"Verification needs at least {SMALLEST_SAMPLE} values.",
    "undetermined": "The verdict depends on values below the detection limit.",
}


def checks(c: Intervals) -> Iterator[Check]:
    yield from (_verification(c), _width(c)) if c.settings.verify else [_sample_size(c)]
    yield _outliers(c)
    yield _one_population(c)
    if levels := [group for group in c.groups[1:] if group.n < SMALLEST_SAMPLE]:
        text = (
            f"{fmt.count(len(levels), 'level')} of {c.by} "
            f"had under {SMALLEST_SAMPLE} values, too few for limits of their own. Merge them or, "
            "for a quantity such as age, derive bands with `cut`."
        )
        yield Check("Size of the groups", False, text)


def _sample_size(c: Intervals) -> Check:
    needed = fewest_for_interval(c.settings.tail, c.settings.confidence)
    smallest = min(c.headline, key=lambda group: group.n)
    whose = f" in the smallest group, {c.level(smallest.group)}" * (len(c.headline) > 1)
    text = (
        f"There are {fmt.count(smallest.n, 'value')}{whose}. Nonparametric limits need "
        f"{c.settings.fewest_for_limit:,}, and their rank intervals {needed:,}."
    )
    advice = " Collect more, and until then treat any limits as provisional."
    return Check("Sample size", smallest.n >= needed, text + advice * (smallest.n < needed))


def _outliers(c: Intervals) -> Check:
    flagged, removing = c.results["outliers"], c.settings.outliers == "remove"
    flagged = flagged[flagged["group"].isin([group.group for group in c.headline])]
    suspect, found = flagged[flagged["suspect"]], f"Tukey's fences flagged {_values(flagged)}"
    if removing and len(flagged) > max(2, _MANY_REMOVED * c.view.n):
        advice = "That is too many to be errors: review who was included, or partition them."
        return Check("Outliers", False, f"{found}, which were removed. {advice}")
    if not removing and len(suspect):
        text = (
            f"{_values(suspect)} far from the rest remained in the analysis. Check for errors or "
            "illness; then correct the file, or set `outliers: remove`."
        )
        return Check("Outliers", False, text)
    if blind := [g for g in c.headline if pd.isna(g.upper_fence) or g.n < _FEWEST_FOR_FENCES]:
        return Check("Outliers", None, f"Too few values differ to find outliers{c.whose(blind)}.")
    if flagged.empty:
        return Check("Outliers", True, "No value was beyond Tukey's fences.")
    if removing:
        return Check("Outliers", True, f"{found} for removal.")
    if gross := flagged["gross"].sum():
        text = f"{found}, {gross:,} of them far out. These cannot be told from a long tail."
        return Check("Outliers", None, text)
    text = f"{found}, as they do in many sound samples. That is no reason to remove any."
    return Check("Outliers", True, text)


def _values(outliers: pd.DataFrame) -> str:
    return f"{fmt.count(len(outliers), 'value')} ({at_lines(outliers['line'])})"


def mixed(c: Intervals) -> list[Any]:
    """The groups of the headline whose values look like routine results."""
    return [group for group in c.headline if c.results.fact(Mixing).by_group[group.group]]


def _one_population(c: Intervals) -> Check:
    name, found = "One healthy population", c.results.fact(Mixing).by_group
    if groups := mixed(c):
        text = (
            f"The values{c.whose(groups)} look mixed: one population, even a skewed one, does not "
            "explain their tails. If ill people are among them, the limits are too wide. For a "
            "laboratory's routine results set `population: routine`; if all are healthy, look for "
            "groups to partition by."
        )
        return Check(name, False, text)
    if any(found[group.group] is None for group in c.headline):
        text = f"Seeing a mixture needs {FEWEST_TO_SEE_MIXING} values in a group, finely recorded."
        return Check(name, None, text)
    text = "The values do not look mixed, though a few ill people would go unseen."
    return Check(name, True, text)


def _verification(c: Intervals) -> Check:
    texts = []
    for verdict, advice in _ADVICE.items():
        if own := [row for row in c.verdicts if row.verdict == verdict]:
            texts.append(f"{fmt.capital(c.listed(own))}: " * (len(c.verdicts) > 1) + advice)
    return Check("Verification", not texts, " ".join(texts) or "Few enough values were outside.")


def too_wide(c: Intervals) -> str:
    """`its upper limit lies far beyond the local one`, or nothing."""
    if not (wide := [row for row in c.verdicts if row.too_wide]):
        return ""
    side, *others = {row.too_wide for row in wide}
    text = f"its {side} limit lies far beyond the local one"
    if others or side == "both":
        text = "its limits lie far beyond the local ones"
    return text + c.whose(wide) * (len(wide) < len(c.verdicts))


def _width(c: Intervals) -> Check:
    name = "Width of the existing interval"
    if wide := too_wide(c):
        text = (
            f"The interval may be too wide: {wide}. Counting the values outside cannot show that, "
            "and it would pass ill people as normal. Check the limits and their unit."
        )
        return Check(name, False, text)
    if min(row.n for row in c.verdicts) < c.settings.fewest_for_tail:
        return Check(name, None, "There are too few values to see whether it is too wide.")
    text = "It is not far wider than the values suggest, though a small excess would go unseen."
    return Check(name, True, text)
