"""Which columns plainly hold a time to an event and its status. Light enough for every start."""

import re
from collections.abc import Iterable, Sequence

from twinfer.names import fold
from twinfer.tables.headings import words_of

_UNIT = "(minutes|hours|days|weeks|months|mos|years|yrs)"
_END = "(os|pfs|dfs|rfs|efs|fu|follow up|surv|survival|overall survival)"
_CENSORING = f"({_END} )?(cens|censor|censored|censoring|cnsr|event)( (status|indicator))?|delta"
_STATUS = f"(({_END}|vital) )?(status|stat)|{_END}"
_ENDED = "death|dead|died|fail|failed|failure|relapse"
# Headings of times, and of their statuses. The less the first says, the more the second must.
_PAIRS = {
    (
        f"((s|event|fail|failure|obs|{_END}) )?times?( (in )?{_UNIT})?|{_END}( (in )?{_UNIT})?|"
        f"tte|(time|{_UNIT}) (of )?(to (event|death|failure)|{_END})"
    ): (_CENSORING, _STATUS, _ENDED),
    f"{_UNIT}|stop|exit|(time|{_UNIT}) to .+": (_CENSORING, _STATUS),
    "duration|spell|aval": (_CENSORING,),
}
_CODES = re.compile(r"[0-3](\.0)?|yes|no|true|false")
_MOST_STATUSES = 4
FEWEST_TIMES = 8
"""With fewer distinct values, a time is more likely a visit."""


def _is(pattern: str, heading: str) -> bool:
    return bool(re.fullmatch(pattern.replace(" ", " ?"), words_of(heading)))


def statuses_beside(time: str, names: Sequence[str]) -> list[str]:
    """The columns whose headings, with this one's, say that it is censored; the plainest first."""
    patterns = next((own for heading, own in _PAIRS.items() if _is(heading, time)), ())
    found = [n for own in patterns for n in names if _is(own, n) and fold(n) != fold(time)]
    # Of several endpoints, `pfs_months` goes with `pfs_status`.
    own = words_of(time).split()[:1]
    return sorted(dict.fromkeys(found), key=lambda name: words_of(name).split()[:1] != own)


def are_statuses(values: Iterable[object]) -> bool:
    """Whether a column's distinct values are a few codes for how follow-up ended."""
    found = {fold(str(value)) for value in values}
    coded = all(map(_CODES.fullmatch, found)) or bool(found & {"censored", "alive", "living"})
    return coded and 1 < len(found) <= _MOST_STATUSES
