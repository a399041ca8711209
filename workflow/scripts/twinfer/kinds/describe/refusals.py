"""Data that `describe` cannot use."""

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.kinds.describe.settings import Settings
from twinfer.refusals import refuse_many_levels

MAX_GROUPS = 200


def check(data: Data, settings: Settings) -> None:
    if settings.group is None:
        if not any(column.count() for _, column in data.frame.items()):
            reasons = "".join(f'\n"{name}": {why}' for name, why in data.set_aside.items())
            message = f"No column of {data.source} has values that can be summarised.{reasons}"
            raise UserError(message, "columns")
        return
    if not data.frame[settings.group].count():
        raise UserError(
            f'Column "{settings.group}" in {data.source} has no values in these rows. '
            "Choose another column, or leave `group` out.",
            "group",
        )
    advice = "Choose a column that names groups, or keep some of them with `where`."
    refuse_many_levels(data.frame[settings.group], MAX_GROUPS, "group", advice)
