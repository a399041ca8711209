"""The leading estimates of one outcome among many."""

from collections.abc import Iterator

from twinfer.kinds.ordinal_model.phrases import Ordered
from twinfer.present.lead import Lead
from twinfer.present.model.leads import model_leads
from twinfer.present.view import View


def leading(view: View) -> Iterator[Lead]:
    return model_leads(Ordered(view))
