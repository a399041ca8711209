"""A comparison's leading estimate, as one outcome among many."""

from dataclasses import replace

import numpy as np

from twinfer.kinds.two_groups.phrases import Risks, compared
from twinfer.kinds.two_groups.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.view import View


def leading(view: View[Settings]) -> list[Lead]:
    c = compared(view)
    lead = Lead(
        replace(c.leading, term=f"{c.levels[1]} vs {c.levels[0]}"),
        f"{c.levels[1]} - {c.levels[0]}",
        about=f"between {c.other} and {c.reference}",
        posteriors=c.posteriors,
        verdicts=c.verdicts,
    )
    if isinstance(c, Risks):
        cells = {c.names[side]: c.observed(side, "/") for side in (1, 0)}
        return [replace(lead, groups=cells, summary="events/n (%)")]
    each = list(zip(c.names, c.summaries("estimate", "sd"), c.sizes, strict=True))[::-1]
    cells = {
        name: f"{mean}{f' ({sd})' * (not c.log)}, n\xa0=\xa0{n:,}" for name, (mean, sd), n in each
    }
    if c.log:
        return [replace(lead, groups=cells, summary="the geometric mean")]
    spread = np.sqrt(np.mean([row["sd"] ** 2 for row in c.groups]))
    return [replace(lead, groups=cells, summary="the mean (SD)", sd=spread)]
