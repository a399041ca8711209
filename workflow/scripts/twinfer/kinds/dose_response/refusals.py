"""Doses and responses to which no curve can be fitted."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.kinds.dose_response.settings import Settings

_MOST_GROUPS = 40


def groups(frame: pd.DataFrame, settings: Settings) -> dict[str, pd.DataFrame]:
    if not settings.group:
        return {"all": frame}
    return {str(name): own for name, own in frame.groupby(settings.group, observed=True)}


def check(data: Data, settings: Settings) -> None:
    if (doses := data.frame[settings.dose].to_numpy()).min() < 0:
        raise UserError(
            f'"{settings.dose}" is below 0 in {data.place(int(doses.argmin()))}. If it holds '
            f"logarithms, use the dose itself: `derive: {{amount: 10^{settings.dose}}}`.",
            "dose",
        )
    if not np.ptp(data.frame[settings.outcome].to_numpy()):
        message = f'The response is flat: "{settings.outcome}" is the same in every row.'
        raise UserError(f"{message} Check that this is the column you meant.", "outcome")
    if len(found := groups(data.frame, settings)) > _MOST_GROUPS:
        message = f'"{settings.group}" has {len(found):,} levels, and the limit is {_MOST_GROUPS}.'
        raise UserError(f"{message} Choose some with `where`.", "group")
    size = len(settings.free)
    for group, own in found.items():
        if (levels := own[settings.dose].nunique()) < max(size, 3) or len(own) <= size:
            whose = f'{settings.group} "{group}" has' if settings.group else "there are"
            shared = " Give a shared control's rows to each group." * bool(settings.group)
            raise UserError(
                f"A curve with {count(size, 'free parameter')} needs {max(size, 3)} different "
                f"doses and {size + 1} rows, but {whose} {count(levels, 'dose')} in "
                f"{count(len(own), 'row')}. Add doses, or give known parameters in `fixed`."
                f"{shared * (not own[settings.dose].any())}",
                "dose",
            )
