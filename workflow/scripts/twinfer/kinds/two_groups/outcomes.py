"""A comparison's leading estimate, as one outcome among many."""

from dataclasses import replace

import numpy as np

from twinfer import formatting as fmt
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
        cells = {c.levels[side]: c.observed(side, "/") for side in (1, 0)}
        return [replace(lead, groups=cells, summary="events/n (%)")]
    limits, cells = max((mean.span[1:] for mean in c.means), key=np.ptp), {}
    for row in c.groups[::-1]:
        centre, sd = (fmt.point(row[name], *limits, signed=False) for name in ("estimate", "sd"))
        cells[row["level"]] = f"{centre}{f' ({sd})' * (not c.log)}, n\xa0=\xa0{row['n']:,}"
    if c.log:
        return [replace(lead, groups=cells, summary="the geometric mean")]
    spread = np.sqrt(np.mean([row["sd"] ** 2 for row in c.groups]))
    return [replace(lead, groups=cells, summary="the mean (SD)", sd=spread)]
