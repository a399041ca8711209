"""Data from which no reference interval can be set."""

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.refusals import require_variation

FEWEST_VALUES = 3
MOST_GROUPS = 100


def check(data: Data, settings: Settings) -> None:
    values = data.frame[settings.outcome].to_numpy()
    if len(values) < FEWEST_VALUES:
        raise UserError(
            f'"{settings.outcome}" has {count(len(values), "usable value")}, and no method works '
            f"with fewer than {FEWEST_VALUES}. Add data, or check `where`.",
            "outcome",
        )
    if not data.below_limit[settings.outcome].any():
        require_variation(data.frame[settings.outcome], "outcome")
    if not settings.partition_by:
        return
    levels = data.frame.groupby(settings.partition_by, observed=True).ngroups
    if levels > MOST_GROUPS:
        names = " by ".join(f'"{name}"' for name in settings.partition_by)
        raise UserError(
            f"{names} has {levels:,} levels, and the limit is "
            f"{MOST_GROUPS}. If it is a quantity, such as age, group it into bands first.",
            "partition_by",
        )
