"""The section of a linear model with random terms or repeated visits."""

import math
from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.linear_model.checks import CLEAR_P, normality
from twinfer.kinds.linear_model.facts import MixedResiduals
from twinfer.kinds.linear_model.phrases import Linear
from twinfer.present.model.mixed import mixed_section
from twinfer.present.section import Check, Section

_MATERIAL_SPREAD = 1.5
_FEWEST_DF = 10
_SATTERTHWAITE = (
    "Kuznetsova A, Brockhoff PB, Christensen RHB (2017). lmerTest package: tests in linear mixed "
    "effects models. Journal of Statistical Software 82(13), 1–26."
)


def write_mixed(model: Linear) -> Section:
    rows = model.results["rows"].set_index("step")["rows"]
    return mixed_section(
        model,
        methods=[
            "Every complete observation was used, which assumes that the others were missing at "
            "random, given the predictors and the outcomes that were observed."
            * bool(rows["missing"] or model.settings.repeated),
            "Effects on the log scale are given as ratios of geometric means." * bool(model.base),
        ],
        conventions=[
            "Linear mixed models were fitted by restricted maximum likelihood, with "
            "Satterthwaite's degrees of freedom (Kuznetsova and others 2017). Their differences "
            "in means hold both for one subject and for the population."
        ],
        checks=_checks(model),
        references=[_SATTERTHWAITE],
    )


def _checks(model: Linear) -> Iterator[Check]:
    if model.fit["df_residual"] < _FEWEST_DF:
        yield Check("Residuals", None, "There are too few to check any assumption.")
        return
    found = model.results.fact(MixedResiduals)
    text = (
        "Residuals in the top third of the fitted values are "
        f"{fmt.number(found.spread_ratio, digits=2)} times as large as in the bottom third "
        f"({fmt.p_equals(found.spread_p)})."
    )
    even = found.spread_p >= CLEAR_P or abs(math.log(found.spread_ratio)) < math.log(
        _MATERIAL_SPREAD
    )
    advice = " The model takes them to be equal. If the outcome is above 0, consider its log."
    yield Check("Equal variances", even, text + advice * (not even))
    yield normality(model, found)
    text = (
        f"The largest standardised residual is {fmt.number(found.largest, 0.1)} (line "
        f"{found.line}; Bonferroni {fmt.p_equals(found.largest_p)})."
    )
    # One row must hold a tenth of the squared residuals to move a standard error by a twentieth.
    far = found.largest_p < CLEAR_P and found.largest**2 > 0.1 * model.fit["df_residual"]
    advice = " Check that row for errors, and report the fit without it too."
    yield Check("Outlying rows", not far, text + advice * bool(far))
