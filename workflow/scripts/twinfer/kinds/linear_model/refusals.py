"""Data that a linear model cannot use."""

from itertools import compress

import numpy as np

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import exact
from twinfer.formula.aliasing import independent_columns
from twinfer.formula.design import build_design
from twinfer.kinds.linear_model.priors import require_known_terms, require_proper
from twinfer.kinds.linear_model.settings import Settings


def check(data: Data, settings: Settings) -> None:
    design = build_design(settings.formula, data.frame, data.source)
    response = design.response(data.frame)
    if np.ptp(response) <= 4 * np.spacing(abs(response[0])):
        raise UserError(
            f"{design.formula.response.name} is {exact(response[0])} in every row analysed, so "
            "there is no variation to explain. Choose another outcome, or keep more rows.",
            "formula",
        )
    if settings.sampled:
        require_known_terms(design.names, settings)
        # With more rows than this, no prior leaves the posterior improper.
        if design.width < len(data.frame) <= design.width + 3:
            matrix = design.matrix(data.frame)
            kept = independent_columns(matrix, intercept=design.formula.intercept)
            for name, priors in settings.priors.items():
                require_proper(name, priors, list(compress(design.names, kept)), len(matrix))
