"""Doses and responses to which no curve can be fitted."""

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.kinds.dose_response.settings import Settings
from twinfer.refusals import refuse_many_levels, refuse_values, require_variation

_MOST_GROUPS = 40


def check(data: Data, settings: Settings) -> None:
    dose, doses = settings.dose, data.frame[settings.dose].to_numpy()
    mend = f"If it holds logarithms, use the dose itself: `derive: {{amount: 10^{dose}}}`."
    refuse_values(data, f'"{dose}"', doses, doses < 0, "a dose cannot be negative", "dose", mend)
    require_variation(data.frame[settings.outcome], "outcome")
    if settings.group:
        advice = "Choose some with `where`."
        refuse_many_levels(data.frame[settings.group], _MOST_GROUPS, "group", advice)
    size = len(settings.free)
    for group, own in data.groups(settings.group).items():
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
