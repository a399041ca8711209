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
from twinfer.kinds.dose_response.settings import ALPHA, TERMS, Settings
from twinfer.results import Results
from twinfer.stats.multiplicity import with_holm
from twinfer.stats.student import critical_value, satterthwaite, two_sided_p, wald

Row = dict[str, Any]


@np.errstate(all="ignore")
def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    fits = {
        group: Fit(frame[settings.dose].to_numpy(), frame[settings.outcome].to_numpy(), settings)
        for group, frame in data.groups(settings.group).items()
    }
    tables = {
        "parameters": pd.DataFrame(_parameters(fits, settings)),
        "fit": pd.DataFrame({"group": group} | fit.summary() for group, fit in fits.items()),
    }
    cause = " or contradicts `fixed`" * (len(settings.free) < len(TERMS))
    # A response that rises and falls again fits no curve, but it is not flat.
    humped = not cause and (tables["fit"]["p_value"] < ALPHA).any()
    if all(fit.status == "flat" for fit in fits.values()) and not humped:
        advice = "each fixed value, and that a falling curve's slope is negative"
        raise UserError(
            f'The response is flat{cause}: no curve of "{settings.outcome}" on '
            f'"{settings.dose}" fits clearly better than a level line '
            f"({p_equals(tables['fit']['p_response'].min())}), so there is no EC50. "
            f"Check {advice if cause else 'the columns'}, or test more doses.",
            "outcome",
        )
    if len(fits) > 1:
        tables["ratios"] = with_holm(_ratios(fits, settings.confidence))
    return Results(tables, arrays={group: fit.drawn() for group, fit in fits.items()})


def _parameters(fits: dict[str, Fit], settings: Settings) -> Iterator[Row]:
    for (group, fit), (at, term) in product(fits.items(), enumerate(TERMS)):
        estimate, error = getattr(settings.fixed, term, None), np.nan
        if estimate is None:
            known = fit.status == "determined"
            estimate, error = (fit.point[at], fit.errors[at]) if known else (np.nan, np.nan)
        row = wald(estimate, error, settings.confidence, fit.df)
        if term == "ec50":
            lower, upper = estimate + fit.arms
            row = _unlogged(row | {"widened_lower": lower, "widened_upper": upper})
        yield {"group": group, "term": term, **row, "df": fit.df}


def _unlogged(row: Row) -> Row:
    """The standard error follows by the delta method."""
    found = {name: np.exp(value) for name, value in row.items()}
    return found | {"std_error": row["std_error"] * found["estimate"]}


def _ratios(fits: dict[str, Fit], confidence: float) -> Iterator[Row]:
    """Each curve has its own residual variance, so the degrees of freedom are Welch's.

    Each limit combines the EC50s' limits on its side (Zou and Donner 2008).
    """
    (reference, first), *others = fits.items()
    for group, fit in others:
        known = np.where(first.status == fit.status == "determined", 1, np.nan)
        gaps, parts = known * (fit.point - first.point), np.square([first.errors, fit.errors])
        errors = np.sqrt(parts.sum(axis=0))
        df = known * satterthwaite(parts, [[first.df], [fit.df]])
        sides = np.hypot(fit.arms / fit.reach, first.arms[::-1] / first.reach)
        lower, upper = gaps[2] + critical_value(confidence, df[2]) * sides * [-1, 1]
        row = {"estimate": gaps[2], "std_error": errors[2], "lower": lower, "upper": upper}
        p = two_sided_p(gaps[2:] / [sides[int(gaps[2] < 0)], errors[3]], df[2:])
        tests = {"df": df[2], "p_value": p[0], "p_slopes": p[1]}
        yield {"group": group, "reference": reference, **_unlogged(row), **tests}
