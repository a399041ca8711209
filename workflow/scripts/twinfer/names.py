"""How users' names are matched and put in order."""

import re
import unicodedata
from collections.abc import Sequence

# On Windows these name devices, in any case and with any ending.
DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE)


def fold(name: str) -> str:
    """The form in which two spellings of a column or level are the same."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def level_named(name: str, levels: Sequence[str]) -> str | None:
    """The level spelt so, or else the only one that differs just in case, or as 1 does from 1.0."""
    alike = [level for level in levels if fold(level) == re.sub(r"\.0+$", "", fold(name))]
    return name if name in levels else alike[0] if len(alike) == 1 else None


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that ignores case and puts `visit2` before `visit10`."""
    parts = re.split(r"([0-9]{1,18})", fold(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
