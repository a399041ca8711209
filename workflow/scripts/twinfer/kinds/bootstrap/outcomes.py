"""A statistic or its difference, for one outcome among many."""

from dataclasses import replace

from twinfer.kinds.bootstrap.phrases import Resampled
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.view import View


def leading(view: View[Settings]) -> list[Lead]:
    r = Resampled(view)
    found = replace(r.leading, term="", method="")
    if not view.settings.group:
        return [Lead(found)]
    reference, other = view.results["groups"]["level"]
    measure = replace(found.measure, name=f"difference in the {r.statistic}")
    found = replace(found, term=f"{r.groups[1][0]} vs {r.groups[0][0]}", measure=measure)
    return [Lead(found, f"{other} - {reference}")]
