"""What the reader should act on before using the limits."""

from collections.abc import Iterator

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval import phrases, ranks
from twinfer.kinds.reference_interval.facts import Mixing
from twinfer.kinds.reference_interval.routine.criteria import FEWEST_TO_SEE_MIXING
from twinfer.kinds.reference_interval.settings import SMALLEST_SAMPLE, Settings
from twinfer.present.section import Check
from twinfer.present.view import View

_MANY_REMOVED = 0.05
_FEWEST_FOR_FENCES = 5
_ADVICE = {
    "rejected": phrases.IF_REJECTED,
    "repeat": "Test another 20 people, and verify those alone with `second_set: true`.",
    "too_few": f"Verification needs at least {SMALLEST_SAMPLE} values.",
    "undetermined": "The verdict depends on values below the detection limit.",
}


def checks(view: View[Settings]) -> Iterator[Check]:
    yield from (_verification(view), _width(view)) if view.settings.verify else [_sample_size(view)]
    yield _outliers(view)
    yield _one_population(view)
    if levels := [group for group in phrases.groups(view)[1:] if group.n < SMALLEST_SAMPLE]:
        text = (
            f"{fmt.count(len(levels), 'level')} of {phrases.partitioned_by(view)} "
            f"had under {SMALLEST_SAMPLE} values, too few for limits of their own. Merge them or, "
            "for a quantity such as age, derive bands with `cut`."
        )
        yield Check("Size of the groups", False, text)


def _sample_size(view: View[Settings]) -> Check:
    headline, needed = phrases.headline_groups(view), ranks.fewest_for_interval(view.settings)
    smallest = min(headline, key=lambda group: group.n)
    whose = f" in the smallest group, {phrases.level(view, smallest.group)}" * (len(headline) > 1)
    text = (
        f"There are {fmt.count(smallest.n, 'value')}{whose}. Nonparametric limits need "
        f"{ranks.fewest_for_limit(view.settings):,}, and their rank intervals {needed:,}."
    )
    advice = " Collect more, and until then treat any limits as provisional."
    return Check("Sample size", smallest.n >= needed, text + advice * (smallest.n < needed))


def _outliers(view: View[Settings]) -> Check:
    headline, flagged = phrases.headline_groups(view), view.results["outliers"]
    flagged = flagged[flagged["group"].isin([group.group for group in headline])]
    suspect, found = flagged[flagged["suspect"]], f"Tukey's fences flagged {_lines(flagged)}"
    if view.settings.outliers == "remove" and len(flagged) > max(2, _MANY_REMOVED * view.n):
        advice = "That is too many to be errors: review who was included, or partition them."
        return Check("Outliers", False, f"{found}, which were removed. {advice}")
    if view.settings.outliers == "flag" and len(suspect):
        text = (
            f"{_lines(suspect)} far from the rest remained in the analysis. Check for errors or "
            "illness; then correct the file, or set `outliers: remove`."
        )
        return Check("Outliers", False, text)
    if blind := [g.group for g in headline if pd.isna(g.upper_fence) or g.n < _FEWEST_FOR_FENCES]:
        whose = fmt.listing([phrases.level(view, name) for name in blind], most=8)
        return Check("Outliers", None, f"Too few values differ to find outliers in {whose}.")
    if flagged.empty:
        return Check("Outliers", True, "No value was beyond Tukey's fences.")
    if view.settings.outliers == "remove":
        return Check("Outliers", True, f"No outlier remains: {found} for removal.")
    text = (
        f"No value stands apart from the rest. {found}, as they do in many sound samples; that is "
        "no reason to remove any."
    )
    return Check("Outliers", True, text)


def mixed(view: View[Settings]) -> list[str]:
    """The groups of the headline whose values look like routine results."""
    found = view.results.fact(Mixing).by_group
    return [group.group for group in phrases.headline_groups(view) if found[group.group]]


def _one_population(view: View[Settings]) -> Check:
    name, found = "One healthy population", view.results.fact(Mixing).by_group
    if groups := [phrases.level(view, group) for group in mixed(view)]:
        whose = f" for {fmt.listing(groups, most=8)}" * bool(view.settings.partition_by)
        text = (
            f"The values{whose} look mixed: one population, even a skewed one, does not explain "
            "their tails. If ill people are among them, the limits are too wide. For a "
            "laboratory's routine results set `population: routine`; if all are healthy, look for "
            "groups to partition by."
        )
        return Check(name, False, text)
    if any(found[group.group] is None for group in phrases.headline_groups(view)):
        text = f"Seeing a mixture needs {FEWEST_TO_SEE_MIXING} values in a group, finely recorded."
        return Check(name, None, text)
    return Check(
        name, True, "The values do not look mixed, though a few ill people would go unseen."
    )


def _lines(outliers: pd.DataFrame) -> str:
    """`2 values (lines 7 and 31)`."""
    lines = [str(line) for line in sorted(set(outliers["line"]))]
    places = f"line{'s' * (len(lines) > 1)} {fmt.listing(lines, most=8)}"
    return f"{fmt.count(len(outliers), 'value')} ({places})"


def _verification(view: View[Settings]) -> Check:
    texts, rows = [], phrases.verdicts(view)
    for verdict, own in rows[rows["verdict"] != "verified"].groupby("verdict")["group"]:
        names = fmt.listing([phrases.level(view, name) for name in own], most=8)
        texts.append(f"{fmt.capital(names)}: " * (len(rows) > 1) + _ADVICE[str(verdict)])
    return Check("Verification", not texts, " ".join(texts) or "Few enough values were outside.")


def too_wide(view: View[Settings]) -> str:
    """`its upper limit lies far beyond the values`, or nothing."""
    rows = phrases.verdicts(view)
    if not len(wide := rows[rows["too_wide"] != ""]):
        return ""
    side, *others = set(wide["too_wide"])
    limits = "its limits lie" if others or side == "both" else f"its {side} limit lies"
    names = fmt.listing([phrases.level(view, name) for name in wide["group"]], most=8)
    return f"{limits} far beyond the local {'ones' if 'limits' in limits else 'one'}" + (
        f" for {names}" * (len(wide) < len(rows))
    )


def _width(view: View[Settings]) -> Check:
    name = "Width of the existing interval"
    if wide := too_wide(view):
        text = (
            f"The interval may be too wide: {wide}. Counting the values outside cannot show that, "
            "and it would pass ill people as normal. Check the limits and their unit."
        )
        return Check(name, False, text)
    if phrases.verdicts(view)["n"].min() < max(
        SMALLEST_SAMPLE, ranks.fewest_for_tail(view.settings)
    ):
        return Check(name, None, "There are too few values to see whether it is too wide.")
    text = "It is not far wider than the values suggest, though a small excess would go unseen."
    return Check(name, True, text)
