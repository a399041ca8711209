"""How users' names are matched and put in order."""

import re
import unicodedata

# On Windows these name devices, in any case and with any ending.
DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE)


def fold(name: str) -> str:
    """The form in which two spellings of a column or level are the same."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that ignores case and puts `visit2` before `visit10`."""
    parts = re.split(r"([0-9]{1,18})", fold(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
