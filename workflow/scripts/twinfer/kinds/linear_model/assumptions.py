"""The report's checks of a linear model. Each fails only when the reader should act."""

from collections.abc import Iterator

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.linear_model.reading import Reading
from twinfer.present import posterior as bayes
from twinfer.present.section import Check

_CLEAR_P = 0.01
_MATERIAL_SE_CHANGE = 0.2
_MATERIAL_CURVATURE = 0.02
_MATERIAL_SIGMA_CHANGE = 0.05
# With this many rows for each coefficient, estimates are near normal unless skew is extreme.
_AMPLE_ROWS = 30
_HIGH_VIF = 10


def checks(model: Reading) -> Iterator[Check]:
    found = [_estimability(model), _nesting(model), _contrasts_left_out(model)]
    if model.facts["diagnostics"]:
        found += [_robust_errors(model) if model.robust else _equal_variances(model)]
        found += [_linearity(model), _normality(model), _influence(model)]
    else:
        found.append(_no_residuals(model))
    found.append(_collinearity(model))
    if model.settings.sampled:
        terms = {term: model.coefficients[term] for term in model.results["posterior"]["term"]}
        found += [bayes.prior_sensitivity(model.results, terms, 0)]
        found += [bayes.convergence_check(model.results)]
    yield from filter(None, found)


def _estimability(model: Reading) -> Check | None:
    aliased = model.facts["aliased"]
    empty = [
        " with ".join(
            f"{model.view.label(f)} {x}" for f, x in zip(cells["factors"], levels, strict=True)
        )
        for cells, table in model.cell_sets()
        for levels, n in zip(cells["levels"], table["n"], strict=True)
        if not n
    ]
    text = f"No rows have {fmt.listing(empty, 'or', most=6)}. " if empty else ""
    if not aliased:
        means = "The fitted means there rest on the model alone."
        return Check("Empty cells", True, text + means) if empty else None
    one = len(aliased) == 1
    text += (
        f"{fmt.listing(aliased, most=6)} {'is' if one else 'are'} aliased: the data cannot tell "
        f"{'it' if one else 'them'} apart from earlier terms. Such coefficients, and any mean, "
        "contrast or test that needs one, are left empty, and type 3 tests are left out."
    )
    if model.anova_type != model.settings.sums_of_squares:
        return Check("Aliased terms", False, f"{text} The report leads with type 2 instead.")
    if empty:
        return Check(
            "Empty cells", False, f"{text} Merge sparse levels, or remove the interaction."
        )
    if not any(model.facts["parents"].values()):
        return Check("Aliased terms", False, f"{text} Remove a redundant term.")
    if not model.tests["df"].all():
        return Check("Aliased terms", False, f"{text} Write nested factors as outer/inner.")
    return Check("Aliased terms", True, f"{text} That is expected when factors are nested.")


def _nesting(model: Reading) -> Check | None:
    nested = [
        f"{model.view.label(factor)} is nested in {model.labels(parents)}"
        for factor, parents in model.facts["parents"].items()
        if parents
    ]
    text = (
        f"{fmt.capital(fmt.listing(nested))}, so means average only over the combinations that "
        "occur. Every test treats the rows as independent. If the nested levels are a sample, such "
        "as animals measured repeatedly, analyse one mean for each instead."
    )
    return Check("Nested factors", True, text) if nested else None


def _contrasts_left_out(model: Reading) -> Check | None:
    factors = model.facts["too_many_contrasts"]
    text = f"Tables of over 5,000 contrasts between levels of {model.labels(factors)} are left out."
    return Check("Contrasts", True, text) if factors else None


def _no_residuals(model: Reading) -> Check:
    if model.fit["sigma"]:
        text = (
            "The error is estimated from one degree of freedom, so no assumption can be checked. "
            "Remove terms, or add rows."
        )
    else:
        text = (
            "The model fits every row exactly, so there are no intervals or tests. Check that the "
            "outcome was not computed from the predictors."
        )
    return Check("Residuals", False, text)


def _equal_variances(model: Reading) -> Check | None:
    p, ratio = model.facts["diagnostics"]["spread_p"], model.facts["robust_ratio"]
    if np.isnan(p):
        return None
    text = (
        f"The Breusch–Pagan test of whether the spread depends on the predictors gave "
        f"{fmt.p_equals(p)}. Allowing for unequal variances would change a standard error by at "
        f"most {fmt.percent(abs(ratio - 1))}."
    )
    passed = p >= _CLEAR_P or abs(ratio - 1) < _MATERIAL_SE_CHANGE
    advice = " Set `covariance: hc3`, or model the log of an outcome whose spread grows with it."
    return Check("Equal variances", bool(passed), text if passed else text + advice)


def _robust_errors(model: Reading) -> Check:
    alone = model.facts["unreplicated"]
    if alone["count"]:
        text = (
            f"The model fits {fmt.count(alone['count'], 'row')} exactly (leverage 1; line "
            f"{fmt.listing([*map(str, alone['lines'])], most=6)}), as with a level seen once, and "
            "HC3 cannot estimate the variance there. Intervals and tests that depend on such a row "
            "are left empty. Merge rare levels, or set `covariance: classical`."
        )
        return Check("Robust standard errors", False, text)
    tables = (model.results[name] for name in ("coefficients", "means", "cells", "slopes"))
    if any((table["estimate"].notna() & table["std_error"].isna()).any() for table in tables):
        text = (
            "Some groups have no spread at all, so their HC3 variance is zero, and intervals and "
            "tests that rest on them alone are left empty. Set `covariance: classical`."
        )
        return Check("Robust standard errors", False, text)
    return Check("Equal variances", True, "Not assumed: intervals and tests use HC3.")


def _linearity(model: Reading) -> Check | None:
    found = model.facts["diagnostics"]
    p, share = found["curvature_p"], found["curvature_share"]
    if np.isnan(p):
        return None
    text = (
        f"A curve in the fitted values would account for {fmt.percent(share, 1)} of the residual "
        f"variance ({fmt.p_equals(p)})."
    )
    passed = p >= _CLEAR_P or share < _MATERIAL_CURVATURE
    advice = " The model misses a pattern. Try a transform, a squared term or an interaction."
    return Check("Linearity", bool(passed), text if passed else text + advice)


def _normality(model: Reading) -> Check | None:
    found, fit = model.facts["diagnostics"], model.fit
    skewness, kurtosis, p = found["skewness"], found["kurtosis"], found["shapiro_p"]
    if np.isnan(skewness):
        return None
    test = "" if np.isnan(p) else f" (Shapiro–Wilk {fmt.p_equals(p)})"
    text = (
        f"The residuals have skewness {fmt.number(skewness, 0.1)} and excess kurtosis "
        f"{fmt.number(kurtosis, 0.1)}{test}."
    )
    if p >= _CLEAR_P:
        return Check("Normal residuals", True, text)
    rows_each = fit["n"] / (fit["n"] - fit["df_residual"])
    if rows_each >= _AMPLE_ROWS * max(1, skewness**2) or (abs(skewness) < 1 and kurtosis < 3):
        return Check("Normal residuals", True, f"{text} With these rows, that hardly moves a test.")
    advice = "Intervals and p may mislead. Look at the Q–Q plot, and consider a transform."
    return Check("Normal residuals", False, f"{text} {advice}")


def _influence(model: Reading) -> Check:
    table, df = model.results["influence"], model.fit["df_residual"]
    most, farthest = table.iloc[0], table.loc[table["studentized"].abs().idxmax()]
    text = (
        f"The largest Cook's distance is {fmt.number(most['cooks_distance'], digits=2)} (line "
        f"{most['line']:.0f}). The largest studentized residual is "
        f"{fmt.number(farthest['studentized'], 0.1)} (line {farthest['line']:.0f}; Bonferroni "
        f"{fmt.p_equals(farthest['p_value'])})."
    )
    if (alone := model.facts["unreplicated"]["count"]) and not model.robust:
        text += f" With leverage 1, {fmt.count(alone, 'row')} cannot be checked."
    sigma_without = np.sqrt(df / (df - 1 + farthest["studentized"] ** 2))
    outlier = farthest["p_value"] < _CLEAR_P and sigma_without < 1 - _MATERIAL_SIGMA_CHANGE
    if outlier or most["cooks_distance"] > 1:
        advice = (
            "One row sways the results. Check it for errors, and report the fit without it too."
        )
        return Check("Influential rows", False, f"{text} {advice}")
    return Check("Influential rows", True, text)


def _collinearity(model: Reading) -> Check | None:
    table = model.results["collinearity"]
    if table.empty:
        return None
    worst = table.loc[table["se_inflation"].idxmax()]
    text = (
        "Overlap between the predictors widens standard errors by a factor of at most "
        f"{fmt.number(worst['se_inflation'], digits=2)}"
    )
    high = table["predictor"][table["se_inflation"] ** 2 > _HIGH_VIF]
    if high.empty:
        return Check("Collinearity", True, f"{text}.")
    advice = (
        f"{text}, so the separate effects of {model.labels(list(high))} are poorly determined. "
        "Keep one of the predictors that measure the same thing, or read them together."
    )
    return Check("Collinearity", False, advice)
