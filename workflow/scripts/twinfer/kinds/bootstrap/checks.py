"""What the reader should act on before using the interval."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.bootstrap.facts import Resampling
from twinfer.kinds.bootstrap.settings import ISOLATED, Settings
from twinfer.present.section import Check
from twinfer.present.view import View

_TAIL_RESAMPLES = 25
_MOST_FAILED = 0.01


def checks(view: View[Settings]) -> Iterator[Check]:
    settings, facts = view.settings, view.results.fact(Resampling)
    noun = "cluster" if settings.cluster else "value"
    lead = view.results.row("intervals", leads=True)
    place = "The smaller group" if settings.group else "The sample"
    size = f"{place} has {fmt.count(facts.fewest_units, noun)}."
    if lead.interval == "none":
        yield Check("Reliable interval", False, f"{size} A reliable interval needs {lead.note}.")
    else:
        yield Check("Reliable interval", True, f"{size} That is enough for the interval reported.")
    if not settings.quantile:
        yield _outliers(facts.isolated_lines, noun)
    if facts.looks_normal is not None:
        text = (
            "The Anderson–Darling test finds no departure from the normal distribution."
            if facts.looks_normal
            else "The values do not look normal by the Anderson–Darling test, so the resamples of "
            "the parametric scheme misrepresent them. Use `scheme: ordinary`."
        )
        yield Check("Normal distribution", facts.looks_normal, text)
    if facts.failed >= _MOST_FAILED * settings.resamples:
        text = (
            f"The statistic did not exist in {facts.failed:,} of {settings.resamples:,} resamples, "
            "which had no spread or lacked a group. That biases the intervals: add data."
        )
        yield Check("Resamples", False, text)
    needed = round(2 * _TAIL_RESAMPLES / (1 - settings.confidence))
    if settings.resamples < needed:
        text = (
            f"Under {_TAIL_RESAMPLES} resamples lie beyond each bootstrap bound, so those depend "
            f"on the seed. Raise `resamples` to {needed:,} or more."
        )
        yield Check("Number of resamples", False, text)


def _outliers(lines: list[int], noun: str) -> Check:
    gap = f"{ISOLATED} times as far from the median as the rest"
    if not lines:
        return Check("Outliers", True, f"No {noun} is {gap}.")
    text = (
        f"The {noun}{'s at lines' if lines[1:] else ' at line'} "
        f"{fmt.listing([str(line) for line in lines], most=8)} {'are' if lines[1:] else 'is'} over "
        f"{gap}, and can decide the result. Check the file."
    )
    return Check("Outliers", False, text)
