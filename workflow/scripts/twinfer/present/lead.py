"""What a kind says of one outcome among many."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from twinfer.estimates import Estimate
from twinfer.present.margins import Verdict


@dataclass(frozen=True)
class Lead:
    """One of an analysis's leading estimates, which becomes a row of `outcomes`."""

    shown: Estimate
    """As readers see it. Where an outcome has several, `term` names its row in a table, and any
    `method` its column: `women` and `lower limit`."""
    contrast: str = ""
    """Its key, which must not depend on labels: `active - placebo`."""
    saved: Estimate | None = None
    """As the kind's own tables have it, if that is its logarithm to this `base`."""
    base: float | None = None
    about: str = ""
    """What follows "the outcomes differed": `between active and placebo`, `by age`."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """What was observed in each group, such as `27/295 (9.2%)`."""
    summary: str = ""
    """What that is: `events/n (%)`."""
    sd: float = math.nan
    """What a difference is divided by, to be drawn beside those in other units."""
    posteriors: Sequence[Estimate] = ()
    verdicts: Sequence[Verdict] = ()
    n: int | None = None
    """How many rows it rests on, if not all that were analysed."""
    note: str = ""
    """For the foot of the table."""
    remark: str = ""
    """A sentence for the answer, with `{}` for the outcomes of which it holds."""
    unitless: bool = False
    """Whether outcomes in different units can share an axis, though there is no test."""
    credible: bool = False
    """Whether the limits of `shown` are themselves a posterior's."""
    text: str = ""
    """Its cell, if that is not the usual estimate and limits."""
