"""Settings that list columns, and mean all the others when left out."""

from collections import Counter
from collections.abc import Mapping, Sequence

from twinfer.config.analysis import Use
from twinfer.errors import UserError, quoted
from twinfer.names import fold


def refuse_repeats(columns_by_key: Mapping[str, Sequence[str]]) -> None:
    """Refuse a column that is listed twice, under one setting or two."""
    seen: dict[str, str] = {}
    for key, columns in columns_by_key.items():
        times = Counter(map(fold, columns))
        if repeated := {fold(name): name for name in columns if times[fold(name)] > 1}:
            raise UserError(f"{quoted(repeated.values())} is listed twice. List it once.", key)
        for name in columns:
            if (earlier := seen.setdefault(fold(name), key)) != key:
                raise UserError(f'"{name}" is already in `{earlier}`. Remove it from here.', key)


def listed_or_rest(
    key: str, listed: Sequence[str] | None, columns: Sequence[str], taken: Sequence[Use]
) -> list[Use]:
    """The listed columns, or else all but those `taken`. Each keeps its own gaps."""
    used = {fold(use.column) for use in taken}
    names = listed or [name for name in columns if fold(name) not in used]
    return [Use(key, name, keep_missing=True, optional=not listed, listed=True) for name in names]
