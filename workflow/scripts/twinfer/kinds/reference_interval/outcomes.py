"""One analyte's reference limits, among those of a panel."""

from collections.abc import Iterator

from twinfer.estimates import Estimate, Measure
from twinfer.kinds.reference_interval.phrases import Intervals
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.view import View


def leading(view: View[Settings]) -> Iterator[Lead]:
    """Those of the whole sample or, where they should be kept apart, of each group."""
    c = Intervals(view)
    measure = Measure("reference interval", null=None, unit=c.unit)
    like = {"measure": measure, "level": c.settings.confidence}
    for group in c.headline:
        limits = c.leading(group)
        for side in c.settings.shares:
            limit, name = limits.get(side), c.name(group.group) * bool(c.by)
            found = Estimate.of(vars(limit) if limit else {}, name, method=f"{side} limit", **like)
            text, credible = str(limit or "Not established"), c.settings.routine
            yield Lead(found, f"{group.group}: {side}", n=group.n, credible=credible, text=text)
