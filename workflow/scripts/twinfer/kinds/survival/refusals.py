"""Times and statuses that cannot be analysed."""

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import exact
from twinfer.kinds.survival.follow_up import status_of, times_of
from twinfer.kinds.survival.settings import Settings
from twinfer.regression.refusals import checked_design

_MEND = "Correct it, or leave such rows out with `where`."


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
        if values is not None and (bad := values < 0).any():
            raise UserError(
                f'{data.place(int(bad.argmax()))}: {time.name} is "{exact(values[bad][0])}", and '
                f"a time cannot be negative. {_MEND}",
                "formula",
            )
    if start is not None and (bad := start >= stop).any():
        raise UserError(
            f'{data.place(int(bad.argmax()))}: {times[0].name} is "{exact(start[bad][0])}" and '
            f'{times[1].name} is "{exact(stop[bad][0])}", but entry must come before exit. {_MEND}',
            "formula",
        )
    if not stop.any():
        raise UserError(f"{times[-1].name} is 0 in every row. Check the formula.", "formula")
    status_of(data, settings)
