"""How well the fitted probabilities match the outcomes that they were fitted to."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit

from twinfer.regression.likelihood.fit import LikelihoodFit
from twinfer.stats.proportions import wilson
from twinfer.stats.roc import Scores, area_under_curve, roc_curve

_GROUPS = 10
# Log odds at which a probability is 0 or 1 to the last digit.
_CERTAIN = 750.0


def performance(fit: LikelihoodFit, y: np.ndarray, *, clustered: bool) -> dict[str, pd.DataFrame]:
    """The AUC's limits and the test of calibration need independent rows."""
    basis, n, test = fit.basis, fit.basis.n, fit.overall()
    log_odds, events = basis.rows @ fit.unpenalised.point, basis.totals(y)
    if fit.penalised:
        log_odds = np.where(fit.finite(basis.rows), log_odds, np.where(events, _CERTAIN, -_CERTAIN))
    # Predictions that differ by rounding error are ties.
    scores = Scores.of(log_odds, events, basis.counts - events, tie=1e-10)
    scores = replace(scores, values=expit(scores.values))
    deviance = 0.0 if fit.separated.all() else -2 * fit.top.value
    gain = np.nan_to_num(test["statistic"])
    area, lower, upper = area_under_curve(scores, fit.confidence)
    groups = _calibration(scores, fit.confidence)
    # Hosmer and Lemeshow's test, which is Pearson's where each group is one pattern.
    df = len(groups) - (2 if len(scores.values) > _GROUPS else basis.rank)
    variances = (groups["predicted"] * (1 - groups["predicted"]) / groups["n"]).clip(1e-300)
    statistic = ((groups["estimate"] - groups["predicted"]) ** 2 / variances).sum()
    statistic = np.nan if df < 1 or fit.penalised or clustered else statistic
    summary = {
        "n": n,
        "events": int(events.sum()),
        "deviance": deviance,
        "null_deviance": deviance + gain,
        "aic": deviance + 2 * basis.rank,
        **test,
        "nagelkerke_r_squared": math.expm1(-gain / n) / math.expm1(-(deviance + gain) / n),
        "brier": (scores.events @ (1 - scores.values) ** 2 + scores.others @ scores.values**2) / n,
        "auc": area,
        "auc_lower": np.nan if clustered else lower,
        "auc_upper": np.nan if clustered else upper,
        "calibration_statistic": statistic,
        "calibration_df": df,
        "calibration_p": chdtrc(df, statistic),
    }
    return {"fit": pd.DataFrame([summary]), "calibration": groups, "roc": roc_curve(scores)}


def _calibration(found: Scores, confidence: float) -> pd.DataFrame:
    """Tenths of the rows by fitted probability, never splitting ties; or each of a few values."""
    sizes = found.events + found.others
    group = np.arange(len(sizes))
    if len(sizes) > _GROUPS:
        groups = np.clip(sizes.sum() // 10, 3, _GROUPS)
        group = pd.factorize((groups * (np.cumsum(sizes) - sizes / 2) / sizes.sum()).astype(int))[0]
    n, events, expected = (
        np.bincount(group, values) for values in (sizes, found.events, sizes * found.values)
    )
    lower, upper = wilson(events, n, confidence)
    counts = {"group": np.arange(1, len(n) + 1), "n": n.astype(int), "events": events.astype(int)}
    shares = {"predicted": expected / n, "estimate": events / n, "lower": lower, "upper": upper}
    return pd.DataFrame(counts | shares)
