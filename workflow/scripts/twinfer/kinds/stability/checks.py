"""Resamples that could not be used in full."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.stability.phrases import SCHEME_NAMES, Selections
from twinfer.present.section import Check

# Past this share of resamples, what is left out of a summary could change it.
_TOO_MANY = 0.05
_TROUBLES = {
    "failed": (
        "Resamples fitted",
        "Every resample could be fitted.",
        "could not be fitted, for lack of rows or of variation in the outcome. They are left out "
        "of every share.",
        "Use fewer terms.",
    ),
    "lost_level": (
        "Levels lost",
        "No resample lost a level.",
        "lost a level, or all of a column's variation. They were fitted with the levels that "
        "remained, and are left out only of the coefficients that they cannot estimate.",
        "Merge rare levels, or resample within strata.",
    ),
    "separated": (
        "Separation",
        "No selected model predicted any row perfectly.",
        "selected a model with separation. They count in the frequencies, but their coefficients "
        "are infinite and left out, which pulls the bagged ones towards 0.",
        "Merge rare levels, or use fewer terms.",
    ),
}


def troubles(s: Selections) -> Iterator[Check | str]:
    """Trouble in too few resamples to matter is neither a pass nor a warning, but a remark."""
    table, settings = s.view.results["resamples"].set_index("scheme"), s.view.settings
    for column, (name, fine, what, advice) in _TROUBLES.items():
        times = table[column][table[column] > 0]
        each = [f"{n:,} of the {SCHEME_NAMES[scheme].lower()}" for scheme, n in times.items()]
        text = f"Out of {settings.resamples:,} each, {fmt.listing(each)} {what}"
        if times.max() > _TOO_MANY * settings.resamples:
            yield Check(name, False, f"{text} {advice}")
        elif each:
            yield text
        elif column != "separated" or settings.family == "binomial":
            yield Check(name, True, fine)
