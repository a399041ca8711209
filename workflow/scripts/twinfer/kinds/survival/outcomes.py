"""The leading estimates of one outcome among many."""

from collections.abc import Iterator

from twinfer.kinds.survival.phrases import Hazards
from twinfer.present.lead import Lead
from twinfer.present.model.leads import model_leads
from twinfer.present.view import View


def leading(view: View) -> Iterator[Lead]:
    return model_leads(Hazards(view))
