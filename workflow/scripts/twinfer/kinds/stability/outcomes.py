"""How often each predictor was selected, for one outcome among many."""

from twinfer.estimates import Estimate, Measure
from twinfer.kinds.stability.phrases import Selections
from twinfer.kinds.stability.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.view import View

_FREQUENCY = Measure("frequency of selection", "share", None)


def leading(view: View[Settings]) -> list[Lead]:
    selections = Selections(view)
    return [
        Lead(Estimate(selections.labels[term], share, measure=_FREQUENCY), term)
        for term, share in selections.terms()["frequency"].items()
    ]
