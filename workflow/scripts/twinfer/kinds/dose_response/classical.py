"""Each group's curve with Wald's limits and a test of lack of fit, and the ratios of EC50s."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import p_equals
from twinfer.kinds.dose_response.fit import Fit
from twinfer.kinds.dose_response.refusals import groups
from twinfer.kinds.dose_response.settings import TERMS, Settings
from twinfer.results import Results
from twinfer.stats.multiplicity import adjusted
from twinfer.stats.student import critical_value, satterthwaite, two_sided_p

Row = dict[str, Any]

_SIDES = np.array([0, -1, 1])


@np.errstate(all="ignore")
def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    fits = {
        group: Fit(frame[settings.dose].to_numpy(), frame[settings.outcome].to_numpy(), settings)
        for group, frame in groups(data.frame, settings).items()
    }
    tables = {
        "parameters": pd.DataFrame(_parameters(fits, settings)),
        "fit": pd.DataFrame({"group": group} | fit.summary() for group, fit in fits.items()),
    }
    if all(fit.status == "flat" for fit in fits.values()):
        cause = " or contradicts `fixed`" * (len(settings.free) < len(TERMS))
        advice = "each fixed value, and that a falling curve's slope is negative"
        raise UserError(
            f'The response is flat{cause}: no curve of "{settings.outcome}" on '
            f'"{settings.dose}" fits clearly better than a level line '
            f"({p_equals(tables['fit']['p_response'].min())}), so there is no EC50. "
            f"Check {advice if cause else 'the columns'}, or test more doses.",
            "outcome",
        )
    if len(fits) > 1:
        ratios = tables["ratios"] = pd.DataFrame(_ratios(fits, settings.confidence))
        ratios["p_adjusted"] = adjusted(ratios["p_value"].to_numpy(), "holm")
    return Results(tables, arrays={group: fit.drawn() for group, fit in fits.items()})


def _parameters(fits: dict[str, Fit], settings: Settings) -> Iterator[Row]:
    for (group, fit), (at, term) in product(fits.items(), enumerate(TERMS)):
        numbers, error = np.full(3, np.nan), np.nan
        if at not in settings.free:
            numbers[0] = getattr(settings.fixed, term)
        elif fit.status == "determined":
            numbers = fit.point[at] + fit.reach * (error := fit.errors[at]) * _SIDES
        if term == "ec50":
            numbers = np.exp(numbers)
            error *= numbers[0]
        estimate, lower, upper = numbers
        limits = {"lower": lower, "upper": upper, "df": fit.df}
        yield {"group": group, "term": term, "estimate": estimate, "std_error": error} | limits


def _ratios(fits: dict[str, Fit], confidence: float) -> Iterator[Row]:
    """Each curve has its own residual variance, so the degrees of freedom are Welch's."""
    (reference, first), *others = fits.items()
    for group, fit in others:
        known = np.where(first.status == fit.status == "determined", 1, np.nan)
        gaps, parts = known * (fit.point - first.point), np.square([first.errors, fit.errors])
        errors = np.sqrt(parts.sum(axis=0))
        df = known * satterthwaite(parts, [[first.df], [fit.df]])
        p = two_sided_p(gaps / errors, df)
        reach = critical_value(confidence, df[2]) * errors[2]
        estimate, lower, upper = np.exp(gaps[2] + reach * _SIDES)
        numbers = {"estimate": estimate, "lower": lower, "upper": upper, "df": df[2]}
        yield {"group": group, "reference": reference, **numbers, "p_value": p[2], "p_slopes": p[3]}
