"""What the reader should act on before using the limits."""

from collections.abc import Iterator
from typing import Any

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval import phrases
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.present.section import Check
from twinfer.present.view import View

_MANY_REMOVED = 0.05


def checks(view: View[Settings]) -> Iterator[Check]:
    if view.settings.verify:
        yield _verification(view)
    else:
        yield _sample_size(view)
    yield _outliers(view)


def _sizes(groups: list[Any]) -> str:
    if len(groups) == 1 and groups[0].Index == 0:
        return f"There are {fmt.count(groups[0].n, 'value')}"
    return f"There are {fmt.listing([f'{g.n:,} values ({g.group})' for g in groups], most=6)}"


def _sample_size(view: View[Settings]) -> Check:
    facts, headline = view.results.facts, phrases.headline_groups(view)
    short = [group for group in headline if group.n < facts["fewest_for_interval"]]
    text = (
        f"{_sizes(short or headline)}. Nonparametric limits need {facts['fewest_for_limit']:,}, "
        f"and their confidence intervals {facts['fewest_for_interval']:,}."
    )
    if short:
        provisional = ", and until then treat the limits as provisional"
        text += f" Collect more{provisional if any(group.method for group in short) else ''}."
    return Check("Sample size", not short, text)


def _outliers(view: View[Settings]) -> Check:
    headline, table = phrases.headline_groups(view), view.results["outliers"]
    table = table[table["group"].isin([group.group for group in headline])]
    if table.empty:
        return Check("Outliers", True, "No value was beyond Tukey's fences.")
    found = f"{fmt.count(len(table), 'value')} {'was' if len(table) == 1 else 'were'}"
    if view.settings.outliers == "remove":
        few = len(table) <= max(2, _MANY_REMOVED * view.n)
        text = f"{found} beyond Tukey's fences and removed ({_lines(table)}). "
        if few:
            return Check("Outliers", True, text + "Removing sound values narrows the interval.")
        advice = "That is too many to be errors: review who was included, or partition them."
        return Check("Outliers", False, text + advice)
    gross = table[table["gross"]]
    # In a large sample, a few far values are expected and move no limit.
    if len(gross) <= view.n // 1000:
        text = (
            f"{found} beyond Tukey's fences and kept ({_lines(table)}). The fences also flag about "
            "1 in 100 sound values, so that is no reason to remove any."
        )
        return Check("Outliers", True, text)
    text = (
        f"{fmt.count(len(gross), 'value')} far from the rest ({_lines(gross)}) remained in the "
        "analysis. Check for errors or illness; then correct the file, or set `outliers: remove`."
    )
    return Check("Outliers", False, text)


def _lines(outliers: Any) -> str:
    lines = [str(line) for line in sorted(set(outliers["line"]))]
    return f"line{'s' if len(lines) > 1 else ''} {fmt.listing(lines, most=8)}"


def _verification(view: View[Settings]) -> Check:
    advice = {
        "rejected": "Review the method and the population, and consider setting local limits.",
        "repeat": "Test another 20 people; if too many of them are outside too, do not adopt it.",
        "too_few": "Verification needs at least 20 values.",
        "undetermined": "The verdict depends on values below the detection limit.",
    }
    table = view.results["verification"]
    texts = []
    for verdict, text in advice.items():
        if names := [
            phrases.name(view, name) for name in table["group"][table["verdict"] == verdict]
        ]:
            texts.append(f"{fmt.listing(names)}: {text}" if len(table) > 1 else text)
    passed = "Few enough values were outside. This test cannot show that an interval is too wide."
    return Check("Verification", not texts, " ".join(texts) or passed)
