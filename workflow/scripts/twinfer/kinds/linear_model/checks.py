"""The report's checks of a linear model. Each fails only when the reader should act."""

import math
from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.linear_model.facts import CLEAR_P, Residuals, Shape
from twinfer.kinds.linear_model.phrases import Linear
from twinfer.present.section import Check

_MATERIAL_CURVATURE = 0.02
_MATERIAL_SIGMA_CHANGE = 0.05
# With this many rows for each coefficient, estimates are near normal unless skew is extreme.
_AMPLE_ROWS = 30
# With fewer degrees of freedom, a check would miss even a gross fault.
_FEWEST_DF = 6


def checks(model: Linear) -> Iterator[Check | None]:
    if not model.results.has(Residuals) or model.fit["df_residual"] < _FEWEST_DF:
        yield _too_few(model)
        return
    found = model.results.fact(Residuals)
    if not model.settings.cluster:
        yield _robust_errors(model, found) if model.robust else _equal_variances(found)
    yield from (_linearity(found), normality(model, found), _influence(model, found))


def _too_few(model: Linear) -> Check:
    freedom = fmt.count(model.fit["df_residual"], "degree")
    few = (
        f"The error is estimated from {freedom} of freedom, too few to check any assumption, and "
        "the limits and p rest on normal errors of one variance. Remove terms, or add rows."
    )
    exact = (
        "The model fits every row exactly, so there are no intervals or tests. Check that the "
        "outcome was not computed from the predictors."
    )
    return Check("Residuals", False, few if model.fit["sigma"] else exact)


def _equal_variances(found: Residuals) -> Check | None:
    if math.isnan(found.spread_p):
        return None
    change = abs(found.robust_ratio - 1)
    text = (
        "The Breusch–Pagan test of whether the spread depends on the predictors gave "
        f"{fmt.p_equals(found.spread_p)}."
    )
    effect = f" Allowing for that would change a standard error by at most {fmt.percent(change)}."
    text += effect * (not math.isnan(change))
    passed = not found.unequal
    advice = " Set `covariance: hc3`, or model the log of an outcome whose spread grows with it."
    return Check("Effect of unequal variances", passed, text + advice * (not passed))


def _robust_errors(model: Linear, found: Residuals) -> Check | None:
    tables = (model.results[name] for name in ("coefficients", "means", "cells", "slopes"))
    if found.alone:
        lines = fmt.listing([*map(str, found.alone_lines)], most=6)
        text = (
            f"The model fits {fmt.count(found.alone, 'row')} exactly (leverage 1; line {lines}), "
            "as with a level seen once, and HC3 cannot estimate the variance there. Intervals and "
            "tests that need such a row are empty. Merge rare levels, or remove `covariance`."
        )
    elif any((table["estimate"].notna() & table["std_error"].isna()).any() for table in tables):
        text = (
            "Some groups have no spread at all, so their HC3 variance is zero, and intervals and "
            "tests that rest on them alone are left empty. Set `covariance: classical`."
        )
    else:
        return None
    return Check("Robust standard errors", False, text)


def _linearity(found: Residuals) -> Check | None:
    if math.isnan(found.curvature_p):
        return None
    text = (
        f"A curve in the fitted values would account for {fmt.percent(found.curvature_share, 1)} "
        f"of the residual variance ({fmt.p_equals(found.curvature_p)})."
    )
    passed = found.curvature_p >= CLEAR_P or found.curvature_share < _MATERIAL_CURVATURE
    advice = " The model misses a pattern. Try a transform, a squared term or an interaction."
    return Check("Linearity", passed, text + advice * (not passed))


def normality(model: Linear, found: Shape) -> Check:
    name, fit = "Effect of the residuals' shape", model.fit
    if math.isnan(found.skewness):
        return Check(name, None, "The residuals that can be checked are all the same.")
    test = "" if math.isnan(found.shapiro_p) else f" (Shapiro–Wilk {fmt.p_equals(found.shapiro_p)})"
    text = (
        f"The residuals have skewness {fmt.number(found.skewness, 0.1)} and excess kurtosis "
        f"{fmt.number(found.kurtosis, 0.1)}{test}."
    )
    if found.shapiro_p >= CLEAR_P:
        return Check(name, True, text)
    ample = fit["n"] / (fit["n"] - fit["df_residual"]) >= _AMPLE_ROWS * max(1, found.skewness**2)
    if ample or (abs(found.skewness) < 1 and found.kurtosis < 3):
        return Check(name, True, f"{text} With this many observations, that hardly moves a test.")
    advice = "Intervals and p may mislead. Look at the Q–Q plot, and consider a transform."
    return Check("Residuals far from normal", False, f"{text} {advice}")


def _influence(model: Linear, found: Residuals) -> Check:
    table, df = model.results["influence"], model.fit["df_residual"]
    most, farthest = table.iloc[0], table.loc[table["studentized"].abs().idxmax()]
    text = (
        f"The largest Cook's distance is {fmt.number(most['cooks_distance'], digits=2)} (line "
        f"{most['line']:.0f}). The largest studentized residual is "
        f"{fmt.number(farthest['studentized'], 0.1)} (line {farthest['line']:.0f}; Bonferroni "
        f"{fmt.p_equals(farthest['p_value'])})."
    )
    sigma_without = math.sqrt(df / (df - 1 + farthest["studentized"] ** 2))
    outlier = farthest["p_value"] < CLEAR_P and sigma_without < 1 - _MATERIAL_SIGMA_CHANGE
    if outlier or most["cooks_distance"] > 1:
        advice = "One row sways the results. Check it, and report the fit without it too."
        return Check("Influential rows", False, f"{text} {advice}")
    unchecked = f" With leverage 1, {fmt.count(found.alone, 'row')} cannot be checked."
    if found.alone:
        return Check("Influential rows", None, text + unchecked)
    return Check("Influential rows", True, text)
