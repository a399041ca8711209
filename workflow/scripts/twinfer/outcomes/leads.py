"""What stands for one outcome among many."""

from twinfer import kinds
from twinfer.present.lead import Lead
from twinfer.present.view import View


def leading(view: View) -> list[Lead]:
    """From the kind's `outcomes.py`. A model needs none: the first view in its `phrases` serves."""
    if kinds.has(view.settings.kind, "outcomes"):
        return list(kinds.load(view.settings.kind, "outcomes").leading(view))
    # Imported here, so that other kinds do not wait for the regression engine.
    from twinfer.present.model.leads import model_leads
    from twinfer.present.model.view import ModelView

    phrases = kinds.load(view.settings.kind, "phrases")
    own = (c for c in vars(phrases).values() if getattr(c, "__module__", "") == phrases.__name__)
    model = next(c for c in own if isinstance(c, type) and issubclass(c, ModelView))
    return list(model_leads(model(view)))
