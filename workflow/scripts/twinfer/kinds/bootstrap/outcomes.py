"""A statistic or its difference, for one outcome among many."""

from dataclasses import replace

from twinfer.kinds.bootstrap import wording
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.view import View


def leading(view: View[Settings]) -> list[Lead]:
    found = replace(wording.leading(view), term="", method="")
    if not view.settings.group:
        return [Lead(found)]
    reference, other = view.results["groups"]["level"]
    name = f"difference in the {wording.statistic_name(view.settings)}"
    found = replace(
        found, term=f"{other} vs {reference}", measure=replace(found.measure, name=name)
    )
    return [Lead(found, f"{other} - {reference}")]
