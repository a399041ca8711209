"""Data that cannot be bootstrapped."""

import math

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import count, exact
from twinfer.kinds.bootstrap.sample import arrange
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.refusals import refuse_values, require_two_groups, require_variation

FEWEST_UNITS = 3
MOST_STRATA = 1000


def check(data: Data, settings: Settings) -> None:
    parts = {"the data": data.frame}
    if settings.group:
        require_two_groups(data, settings.group)
        groups = data.frame.groupby(settings.group, observed=True)
        parts = {f'group "{level}"': rows for level, rows in groups}
    for place, rows in parts.items():
        _require_enough(rows, place, settings)
        for use in settings.uses([]):
            if use.role == "number":
                require_variation(rows[use.column], use.key, f"every row of {place}")
    if settings.statistic == "cv":
        values = data.frame[settings.outcome].to_numpy()
        rule = "a coefficient of variation needs a quantity that cannot be negative"
        mend = "Correct it, or use `statistic: sd`."
        refuse_values(data, f'"{settings.outcome}"', values, values < 0, rule, "statistic", mend)
    sample = arrange(data.frame, settings)
    strata, stratum = len(sample.stratum_sizes), sample.units.by_row(sample.units.stratum)
    if not np.diff(sample.values)[:, np.diff(stratum) == 0].any():
        raise UserError(
            f'"{settings.outcome}" does not vary within any level of "{settings.strata}", so every '
            "resample would be the same. Remove `strata`.",
            "strata",
        )
    if strata > MOST_STRATA and settings.scheme != "ordinary":
        raise UserError(
            f"The {settings.scheme} scheme takes up to {MOST_STRATA:,} strata, and there are "
            f"{strata:,}. Use `scheme: ordinary`, or `cluster` if these are matched sets.",
            "strata",
        )


def _require_enough(rows: pd.DataFrame, place: str, settings: Settings) -> None:
    units = rows[settings.cluster].nunique() if settings.cluster else len(rows)
    if units < FEWEST_UNITS:
        noun, key = ("cluster", "cluster") if settings.cluster else ("usable row", "outcome")
        raise UserError(
            f"Found {count(units, noun)} in {place}, and resampling needs at least {FEWEST_UNITS}. "
            "Add data, or check `where` and the missing values.",
            key,
        )
    if settings.p and len(rows) < (
        needed := math.ceil(1 / min(settings.p, 1 - settings.p) - 1.001)
    ):
        raise UserError(
            f"The {exact(settings.p)} quantile lies beyond the {len(rows):,} values in {place}: "
            f"it needs at least {needed:,}. Add data, or choose a `p` nearer 0.5.",
            "p",
        )
