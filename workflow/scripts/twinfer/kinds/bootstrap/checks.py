"""What the reader should act on before using the interval."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.bootstrap.phrases import Resampled
from twinfer.kinds.bootstrap.settings import ISOLATED
from twinfer.present.outliers import at_lines
from twinfer.present.section import Check

_TAIL_RESAMPLES = 25
_MOST_FAILED = 0.01


def checks(r: Resampled) -> Iterator[Check]:
    settings, facts, noun = r.settings, r.facts, "cluster" if r.settings.cluster else "value"
    place, enough = "smaller group" if r.groups else "sample", r.leading.term != "none"
    size = f"The {place} has {fmt.count(facts.fewest_units, noun)}"
    text = "That is enough for the interval" if enough else f"A reliable interval needs {r.needs}"
    yield Check("Reliable interval", enough, f"{size}. {text}.")
    if not settings.quantile:
        lines, gap = facts.isolated_lines, f"{ISOLATED} times as far from the median as the rest"
        found = f"Found {fmt.count(len(lines), noun)} over {gap} ({at_lines(lines)})"
        text = f"{found}, which can decide the result. Check the file."
        yield Check("Outliers", not lines, text if lines else f"No {noun} is {gap}.")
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
