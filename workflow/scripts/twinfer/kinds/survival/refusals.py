"""Times and statuses that cannot be analysed."""

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.kinds.survival.follow_up import status_of, times_of
from twinfer.kinds.survival.settings import Settings
from twinfer.refusals import refuse_values
from twinfer.regression.refusals import checked_design


def check(data: Data, settings: Settings) -> None:
    times = checked_design(data, settings).formula.times
    start, stop = times_of(data.frame, settings)
    if stop.max() == 1 and not (stop % 1).any():
        raise UserError(
            f"{times[-1].name} is only ever 0 or 1, as a status is. The time comes first: "
            "Surv(time, status).",
            "formula",
        )
    for time, values in zip(times[::-1], (stop, start), strict=False):
        if values is not None:
            rule = "a time cannot be negative"
            refuse_values(data, time.name, values, values < 0, rule, "formula")
    if start is not None:
        rule = f"entry must come before exit, at {times[1].name}"
        refuse_values(data, times[0].name, start, start >= stop, rule, "formula")
    if not stop.any():
        raise UserError(f"{times[-1].name} is 0 in every row. Check the formula.", "formula")
    status_of(data, settings)
