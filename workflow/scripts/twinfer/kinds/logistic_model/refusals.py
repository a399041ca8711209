"""Data to which a logistic model cannot be fitted."""

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formula.design import build_design
from twinfer.kinds.logistic_model.model import find_event
from twinfer.kinds.logistic_model.settings import Settings

MOST_COEFFICIENTS = 300


def check(data: Data, settings: Settings) -> None:
    find_event(data, settings)
    design = build_design(settings.formula, data.frame, data.source)
    if design.width > MOST_COEFFICIENTS:
        raise UserError(
            f"The model has {design.width:,} coefficients, and a logistic model takes at most "
            f"{MOST_COEFFICIENTS}. Merge levels, or remove terms.",
            "formula",
        )
