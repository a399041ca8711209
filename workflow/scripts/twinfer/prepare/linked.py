"""Whether the values that stand side by side in a row look like one subject's."""

import re

import numpy as np
import pandas as pd

from twinfer.tables.headings import words_of

# Days and hours are left to the values, for a laboratory's columns of those are separate dishes.
_OF_ONE_SUBJECT = re.compile(
    r"(?<![a-z])(visit|week|month|period|session|wave|before|after|pre|post|baseline|follow ?up|"
    r"left|right|eye|rater|reader|observer)s?(?![a-z])"
)
# Fisher's z of ranks at a one-sided p of about 0.001, which under six rows cannot reach.
_BEYOND_CHANCE = 3.3


def name_occasions(headings: list[str]) -> bool:
    return any(_OF_ONE_SUBJECT.search(words_of(heading)) for heading in headings)


def go_together(first: np.ndarray, second: np.ndarray, sets: np.ndarray | int = 0) -> bool:
    """Whether two columns rise and fall together, among the rows that are of one set."""
    pairs = pd.DataFrame({"first": first, "second": second, "set": sets}).dropna()
    ranks = pairs[["first", "second"]].rank()
    # Separate groups are often typed in order of size.
    if all(own.is_monotonic_increasing or own.is_monotonic_decreasing for _, own in ranks.items()):
        return False
    within = ranks - ranks.groupby(pairs["set"]).transform("mean")
    spare = len(pairs) - pairs["set"].nunique() - 2
    return spare > 2 and bool(within.corr().iloc[0, 1] > np.tanh(_BEYOND_CHANCE / spare**0.5))
