"""Reading the truth and each test, and refusing those that cannot be judged."""

import numpy as np

from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.formatting import count, exact
from twinfer.formula.binary_outcome import named_event, positive_level
from twinfer.kinds.diagnostic_accuracy.settings import Settings

FEWEST = 3


def event_of(data: Data, settings: Settings) -> str:
    truth = data.frame[settings.truth]
    levels = list(truth.cat.categories)
    if len(levels) != 2:
        advice = "Check `where` and the tests' missing values."
        if len(levels) > 2:
            advice = "Merge them with the column's `levels`, or keep two with `where`."
        raise UserError(
            "Accuracy needs two classes, with and without the condition, but among the usable rows "
            f'"{settings.truth}" has {len(levels):,}: {quoted(levels, most=6)}. {advice}',
            "truth",
        )
    if event := named_event(truth, settings.event) if settings.event else positive_level(levels):
        return event
    raise UserError(
        f'"{settings.truth}" has {quoted(levels)}. Say which of them is the condition.', "event"
    )


def values_of(data: Data, test: str) -> tuple[np.ndarray, list[str], bool]:
    """A test's values, any levels that they number, and whether it is just positive or negative."""
    column = data.frame[test]
    if column.dtype != "category":
        return column.to_numpy(), [], bool(((column == 0) | (column == 1)).all())
    levels = list(column.cat.categories)
    if positive := positive_level(levels):
        levels.sort(key=positive.__eq__)
    elif test not in data.declared and len(levels) > 1:
        raise UserError(
            f'"{test}" has {quoted(levels, most=6)}, and which of them is positive is not plain. '
            "Declare the column's `levels` in order, from negative to positive.",
            "tests",
        )
    return column.cat.reorder_categories(levels).cat.codes.to_numpy(float), levels, len(levels) == 2


def check(data: Data, settings: Settings) -> None:
    event_of(data, settings)
    sizes = data.frame[settings.truth].value_counts()
    if sizes.min() < FEWEST:
        raise UserError(
            f'"{settings.truth}" is "{sizes.idxmin()}" in only {count(sizes.min(), "row")}, and '
            f"each class needs {FEWEST}. Add data, or check `where`.",
            "truth",
        )
    for test in settings.tests:
        (values, levels, binary), cutoff = values_of(data, test), settings.of("cutoff", test)
        if not np.ptp(values):
            raise UserError(f'"{test}" is the same in every row. Remove it.', "tests")
        if cutoff == "youden" or binary:
            continue
        if levels:
            raise UserError(
                f'"{test}" has grades, so a number cannot be its cut-off. Merge its `levels` into '
                "negative and positive, or give `cutoff` as a block for the other tests.",
                "cutoff",
            )
        positive = (
            values >= cutoff if settings.of("positive", test) == "higher" else values <= cutoff
        )
        if positive.all() or not positive.any():
            raise UserError(
                f'The cut-off {exact(cutoff)} has all of "{test}" on one side. Give it in the '
                f"test's unit; each test may have its own, as in `cutoff: {{{test}: 5}}`.",
                "cutoff",
            )
