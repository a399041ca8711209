"""Refusing one column in two roles."""

from twinfer.config.analysis import Use
from twinfer.errors import UserError
from twinfer.names import fold


def distinct(*uses: Use) -> list[Use]:
    named: dict[str, Use] = {}
    for use in uses:
        if (first := named.setdefault(fold(use.column), use)) is not use:
            message = f'"{use.column}" is already given as `{first.key}`. Name another column.'
            raise UserError(message, use.key)
    return list(uses)
