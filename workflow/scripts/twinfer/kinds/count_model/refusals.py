"""Data that are not counts."""

import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formula.suited_kind import suited_kind
from twinfer.kinds.count_model.settings import Settings
from twinfer.refusals import refuse_values
from twinfer.regression.families.mixed.grouping import check_random
from twinfer.regression.refusals import checked_design, numeric_outcome

_LARGEST = 1e9


def check(data: Data, settings: Settings) -> None:
    design = checked_design(data, settings)
    name = design.formula.response.name
    counts = numeric_outcome(data, design)
    refuse_values(
        data,
        name,
        counts,
        (counts < 0) | (counts % 1 != 0) | (counts > _LARGEST),
        f"a count is a whole number from 0 to {_LARGEST:,.0f}",
        "formula",
        "For a rate, give the count as the outcome and its denominator as `exposure`. For a "
        "measured quantity, use `kind: linear_model`.",
    )
    if settings.family != "poisson" and design.width >= len(counts):
        raise UserError(
            f"The model has {design.width:,} coefficients for {len(counts):,} counts, which leaves "
            "nothing to estimate their dispersion from. Remove terms, or set `family: poisson`.",
            "formula",
        )
    check_random(data, design.formula, counts)
    if settings.exposure:
        time, rule = data.frame[settings.exposure].to_numpy(), "time at risk must be above 0"
        refuse_values(data, f'"{settings.exposure}"', time, time <= 0, rule, "exposure")
    elif counts.max() == 1:
        raise UserError(f"{name} is only ever 0 or 1. {suited_kind(pd.Series(counts))}", "formula")
