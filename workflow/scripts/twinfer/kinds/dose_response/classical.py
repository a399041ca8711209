"""Each group's curve with Wald's limits and a test of lack of fit, and the ratios of EC50s."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import p_equals
from twinfer.kinds.dose_response import curve
from twinfer.kinds.dose_response.refusals import groups
from twinfer.kinds.dose_response.settings import TERMS, Settings
from twinfer.results import Results
from twinfer.stats.multiplicity import adjusted
from twinfer.stats.student import critical_value, two_sided_p

Row = dict[str, Any]


@dataclass(frozen=True)
class _Fit:
    point: np.ndarray
    covariance: np.ndarray
    df: int
    reach: float
    """How many standard errors lie between an estimate and its limit."""
    status: str

    @property
    def errors(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance))


@np.errstate(all="ignore")
def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    fits, summaries, parameters, arrays = {}, [], [], {}
    for group, frame in groups(data.frame, settings).items():
        doses, y = frame[settings.dose].to_numpy(), frame[settings.outcome].to_numpy()
        fit, summary = _fit(doses, y, settings)
        fits[group] = fit
        summaries.append({"group": group} | summary)
        parameters += [{"group": group} | row for row in _parameters(fit, settings)]
        grid = np.r_[0, np.geomspace(summary["lowest_dose"], summary["highest_dose"], 120)]
        heights, slopes = (
            f(fit.point, curve.log_dose(grid)) for f in (curve.response, curve.gradient)
        )
        band = fit.reach * np.sqrt((slopes @ fit.covariance * slopes).sum(axis=1).clip(0))
        if fit.status != "determined":
            # A curve that the data do not define would mislead, so the means stand in for it.
            means = curve.Doses.of(doses, y).pooled()
            heights, band = np.interp(curve.log_dose(grid), means.logs, means.means), np.nan
        arrays[group] = np.array([grid, heights, heights - band, heights + band])
    tables = {"parameters": pd.DataFrame(parameters), "fit": pd.DataFrame(summaries)}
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
    return Results(tables, arrays=arrays)


def _fit(doses: np.ndarray, y: np.ndarray, settings: Settings) -> tuple[_Fit, Row]:
    found, free, n = curve.Doses.of(doses, y), settings.free, len(y)
    point = curve.least_squares(found, settings)
    misfit, df = found.misfit(point), n - len(free)
    # Made-up points that lie exactly on a curve would otherwise be quoted to 15 digits.
    variance, rough = max((found.scatter + misfit) / df, 1e-10 * y.var()), found.pooled()
    slopes = np.sqrt(found.sizes)[:, None] * curve.gradient(point, found.logs)[:, free]
    lengths = np.linalg.norm(slopes, axis=0).clip(1e-150)
    _, values, axes = np.linalg.svd(slopes / lengths, full_matrices=False)
    root, covariance = axes / lengths / values.clip(1e-150)[:, None], np.zeros((4, 4))
    covariance[np.ix_(free, free)] = variance * root.T @ root
    reach = critical_value(settings.confidence, df)

    shape = max(len(free) - 1, 1)
    p_response = special.fdtrc(shape, df, max(n * y.var() / variance - df, 0) / shape)
    lowest, highest = doses[doses > 0].min(), doses.max()

    def could_lie_at(dose: float, plateau: int) -> bool:
        """Noise can mimic a plateau that was never reached, and then Wald's limits mislead."""
        if plateau not in free or not dose:
            return False
        worse = rough.misfit(curve.least_squares(rough, settings, np.log(dose))) - rough.misfit(
            point
        )
        return worse < variance * special.stdtrit(df, 0.95) ** 2

    rises = int(point[3] > 0)
    faults = {
        "flat": not p_response < 0.05 or point[1] <= point[0],
        "above": point[2] > np.log(highest),
        "below": point[2] < np.log(lowest),
        "unplaced": not reach * np.sqrt(covariance[2, 2]) < max(np.log(highest / lowest), 1)
        or could_lie_at(highest, rises)
        or could_lie_at(doses.min(), 1 - rises),
    }
    status = next((fault for fault, present in faults.items() if present), "determined")
    lack, pure = len(found.logs) - len(free), n - len(found.logs)
    statistic = misfit / lack / (found.scatter / pure) if lack and found.scatter else np.nan
    fitted = curve.response(point, curve.log_dose(doses))
    varies = np.ptp(fitted) and np.ptp(y - fitted)
    covered = np.ptp(fitted) / (point[1] - point[0])
    return _Fit(point, covariance, df, reach, status), {
        "status": status,
        "n": n,
        "doses": len(found.logs),
        "lowest_dose": lowest,
        "highest_dose": highest,
        "residual_sd": np.sqrt(variance),
        "r_squared": 1 - variance * df / (n * y.var()),
        "covered": covered,
        "statistic": statistic,
        "df": lack,
        "df_residual": pure,
        "p_value": special.fdtrc(lack, pure, statistic),
        "p_response": p_response,
        "p_spread": stats.spearmanr(fitted, abs(y - fitted))[1] if varies else np.nan,
    }


def _parameters(fit: _Fit, settings: Settings) -> Iterator[Row]:
    for at, term in enumerate(TERMS):
        numbers, error = np.full(3, np.nan), np.nan
        if at not in settings.free:
            numbers[0] = getattr(settings.fixed, term)
        elif fit.status == "determined":
            numbers = fit.point[at] + fit.reach * (error := fit.errors[at]) * np.array([0, -1, 1])
        if term == "ec50":
            numbers = np.exp(numbers)
            error *= numbers[0]
        estimate, lower, upper = numbers
        limits = {"lower": lower, "upper": upper, "df": fit.df}
        yield {"term": term, "estimate": estimate, "std_error": error} | limits


def _ratios(fits: dict[str, _Fit], confidence: float) -> list[Row]:
    """Each curve has its own residual variance, so the degrees of freedom are Welch's."""
    (reference, first), *others = fits.items()
    rows = []
    for group, fit in others:
        known = np.where(first.status == fit.status == "determined", 1, np.nan)
        gaps, parts = known * (fit.point - first.point), np.square([first.errors, fit.errors])
        errors = np.sqrt(parts.sum(axis=0))
        df = known * errors**4 / ([1 / first.df, 1 / fit.df] @ parts**2)
        p = two_sided_p(gaps / errors, df)
        reach = critical_value(confidence, df[2]) * errors[2]
        estimate, lower, upper = np.exp(gaps[2] + np.array([0, -reach, reach]))
        numbers = {"estimate": estimate, "lower": lower, "upper": upper, "df": df[2]}
        tests = {"p_value": p[2], "p_slopes": p[3]}
        rows.append({"group": group, "reference": reference} | numbers | tests)
    return rows
