"""One analyte's reference limits, among those of a panel."""

import math
from collections.abc import Iterator

from twinfer.estimates import Estimate, Measure
from twinfer.kinds.reference_interval import phrases
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.view import View


def leading(view: View[Settings]) -> Iterator[Lead]:
    """Those of the whole sample or, where they should be kept apart, of each group."""
    settings = view.settings
    measure = Measure("reference interval", null=None, unit=view.unit(settings.outcome))
    for group in phrases.headline_groups(view):
        limits = phrases.leading(view, group)
        for side in settings.shares:
            limit = limits.get(side)
            span = (limit.estimate, limit.lower, limit.upper) if limit else (math.nan,) * 3
            yield Lead(
                Estimate(
                    phrases.name(view, group.group) if settings.partition_by else "",
                    *span,
                    measure=measure,
                    level=settings.confidence,
                    method=f"{side} limit",
                ),
                f"{group.group}: {side}",
                n=group.n,
                credible=settings.routine,
                text=str(limit or "Not established"),
            )
