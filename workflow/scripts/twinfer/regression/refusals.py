"""Data and priors that no model can use. Light enough for `twinfer check`."""

import numpy as np

from twinfer.config.model import ModelSettings
from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import exact
from twinfer.formula.design import Design, build_design
from twinfer.formula.outcomes import numbers_of, suited_kind
from twinfer.regression.priors import require_known_terms

MOST_LIKELIHOOD_COEFFICIENTS = 300


def checked_design(
    data: Data, settings: ModelSettings, most: int | None = MOST_LIKELIHOOD_COEFFICIENTS
) -> Design:
    design = build_design(settings.formula, data.frame, data.place)
    if most and design.width > most:
        raise UserError(
            f"The model has {design.width:,} coefficients, and this kind takes at most {most}. "
            "Merge levels, or remove terms.",
            "formula",
        )
    if settings.sampled:
        require_known_terms(design.names, settings)
    return design


def numeric_outcome(data: Data, design: Design) -> np.ndarray:
    """Its values, which must be numbers that vary."""
    response = design.formula.response
    if response.column and (outcome := data.frame[response.column]).dtype != float:
        advice = suited_kind(outcome)
        if numbers_of(outcome) and outcome.nunique() > 2:
            advice = f"Give it `type: number` under the dataset's `columns`. {advice}"
        raise UserError(
            f'The outcome "{outcome.name}" is a factor, with values such as "{outcome.iloc[0]}" '
            f"({data.place(0)}), and this kind needs numbers. {advice}",
            "formula",
        )
    values = design.response(data.frame)
    if np.ptp(values) <= 4 * np.spacing(abs(values[0])):
        raise UserError(
            f"{response.name} is {exact(values[0])} in every row analysed, so there is no "
            "variation to explain. Choose another outcome, or keep more rows.",
            "formula",
        )
    return values
