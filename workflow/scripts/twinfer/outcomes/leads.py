"""What stands for one outcome among many."""

from twinfer import kinds
from twinfer.present.lead import Lead
from twinfer.present.view import View


def leading(view: View) -> list[Lead]:
    """From the kind's `outcomes.py`. A model needs none, for its `phrases.Model` serves."""
    if kinds.has(view.settings.kind, "outcomes"):
        return list(kinds.load(view.settings.kind, "outcomes").leading(view))
    # Imported here, so that other kinds do not wait for the regression engine.
    from twinfer.present.model.leads import model_leads

    return list(model_leads(kinds.load(view.settings.kind, "phrases").Model(view)))
