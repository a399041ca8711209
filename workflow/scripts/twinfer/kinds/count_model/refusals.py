"""Data that are not counts."""

import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import exact
from twinfer.formula.suited_kind import suited_kind
from twinfer.kinds.count_model.settings import Settings
from twinfer.regression.families.mixed.grouping import check_random
from twinfer.regression.refusals import checked_design, numeric_outcome

_LARGEST = 1e9


def check(data: Data, settings: Settings) -> None:
    design = checked_design(data, settings)
    name = design.formula.response.name
    counts = numeric_outcome(data, design)
    if (bad := (counts < 0) | (counts % 1 != 0) | (counts > _LARGEST)).any():
        raise UserError(
            f'{data.place(bad.argmax())}: {name} is "{exact(counts[bad][0])}", and a count is a '
            f"whole number from 0 to {_LARGEST:,.0f}. For a rate, give the count as the outcome "
            "and its denominator as `exposure`. For a measured quantity, use `kind: linear_model`.",
            "formula",
        )
    if settings.family != "poisson" and design.width >= len(counts):
        raise UserError(
            f"The model has {design.width:,} coefficients for {len(counts):,} counts, which leaves "
            "nothing to estimate their dispersion from. Remove terms, or set `family: poisson`.",
            "formula",
        )
    check_random(data, design.formula, counts)
    if not settings.exposure:
        if counts.max() == 1:
            advice = suited_kind(pd.Series(counts))
            raise UserError(f"{name} is only ever 0 or 1. {advice}", "formula")
    elif (bad := (time := data.frame[settings.exposure].to_numpy()) <= 0).any():
        raise UserError(
            f'{data.place(bad.argmax())}: "{settings.exposure}" is "{exact(time[bad][0])}", and '
            "time at risk must be above 0. Correct it, or leave such rows out with `where`.",
            "exposure",
        )
