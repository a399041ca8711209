"""Data that `describe` cannot use."""

from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.kinds.describe.settings import Settings

MAX_GROUPS = 200


def check(data: Data, settings: Settings) -> None:
    if settings.group is None:
        if not any(column.count() for _, column in data.frame.items()):
            reasons = "".join(f'\n"{name}": {why}' for name, why in data.set_aside.items())
            message = f"No column of {data.source} has values that can be summarised.{reasons}"
            raise UserError(message, "columns")
        return
    levels = data.frame[settings.group].cat.categories
    if not len(levels):
        raise UserError(
            f'Column "{settings.group}" in {data.source} has no values in these rows. '
            "Choose another column, or leave `group` out.",
            "group",
        )
    if len(levels) > MAX_GROUPS:
        raise UserError(
            f'Column "{settings.group}" in {data.source} has {len(levels):,} different values '
            f"({quoted(levels, most=3)}), and the limit is {MAX_GROUPS} groups. Choose a column "
            "that names groups, or keep some of them with `where`.",
            "group",
        )
