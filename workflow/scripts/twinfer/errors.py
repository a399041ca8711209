"""Mistakes that a user can mend, as opposed to bugs."""

import difflib
import re
from collections.abc import Iterable

# What would move a terminal's cursor, change its colours or turn its text around.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class UserError(ValueError):
    """Says what was found and what to do. It is printed without a traceback.

    `key` names the setting at fault, relative to its analysis or dataset, such as `outcome` or
    `priors.flat`. The pipeline puts `analyses.NAME.` or `datasets.NAME.` before it.
    A cell goes in double quotes, by which `pipeline.privacy` keeps it out of `results/`.
    """

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(printable(message))
        self.key = key


def printable(text: str) -> str:
    """With control characters spelt out, so that a cell cannot drive the terminal."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def quoted(names: Iterable[object], most: int = 12) -> str:
    """List names in double quotes, cut short where there are many."""
    shown = [f'"{name}"' for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def suggestion(name: str, choices: Iterable[str]) -> str:
    """Offer the choice nearest to a misspelt name, or else all of them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    longer = [choice for choice in by_folded if len(name) > 2 and name.casefold() in choice]
    if near := difflib.get_close_matches(name.casefold(), by_folded, n=1) or longer:
        return f'Did you mean "{by_folded[near[0]]}"?'
    return f"Choose from {quoted(by_folded.values(), most=20)}." if by_folded else ""
