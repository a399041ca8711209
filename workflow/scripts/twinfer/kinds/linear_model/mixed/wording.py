"""The section of a linear model with random terms or repeated visits."""

from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.kinds.linear_model.checks import normality
from twinfer.kinds.linear_model.facts import CLEAR_P, Course, MixedResiduals
from twinfer.kinds.linear_model.phrases import ON_LOG_SCALE, Linear
from twinfer.present.levels import named
from twinfer.present.model.mixed import mixed_section
from twinfer.present.section import Check, Section, Table
from twinfer.present.tables import measure_label, side_by_side, table

_MATERIAL_SPREAD = 1.5
_MATERIAL_WIDENING = 1.2
_FEWEST_DF = 10
_SATTERTHWAITE = (
    "Kuznetsova A, Brockhoff PB, Christensen RHB (2017). lmerTest package: tests in linear mixed "
    "effects models. Journal of Statistical Software 82(13), 1–26."
)


def write_mixed(model: Linear) -> Section:
    rows = model.results["rows"].set_index("step")["rows"]
    section = mixed_section(
        model,
        further=_margins_by_visit(model),
        methods=[
            "Every complete observation was used, which assumes that the others were missing at "
            "random, given the predictors and the outcomes that were observed."
            * bool((rows["missing"] or model.settings.repeated) and not model.imputed),
            ON_LOG_SCALE * bool(model.base),
        ],
        conventions=[
            "Linear mixed models were fitted by restricted maximum likelihood, with "
            "Satterthwaite's degrees of freedom (Kuznetsova et al. 2017). Their differences "
            "in means hold both for one subject and for the population."
        ],
        checks=_checks(model),
        references=[_SATTERTHWAITE],
    )
    return replace(section, tables=[*_by_visit(model), *section.tables])


def _by_visit(model: Linear) -> Iterator[Table]:
    """The trial's usual table: at each visit, the numbers seen, the means and their difference."""
    if not (model.settings.repeated and model.results.has(Course)):
        return
    shown, means = model.results.fact(Course), model.results["course"].set_index(["group", "value"])
    effects = [e for e in model.shown(shown.by) if list(e.within) == [shown.along]]
    if not (effects and shown.by == model.focus and shown.along in model.design.levels):
        return
    pairs = [means.loc[[(arm, e.within[shown.along]) for arm in e.levels or ()]] for e in effects]
    found = [each for effect in effects for each in model.adjusted(effect)]
    step = None if model.base else min(each.upper - each.lower for each in found) / 4
    fitted = ([fmt.number(mean, step) for mean in model.natural(own["estimate"])] for own in pairs)
    columns = {
        fmt.capital(model.view.label(shown.along)): [str(e.within[shown.along]) for e in effects],
        "Comparison": [" vs ".join(e.levels or ()) for e in effects],
        "Observed": [" vs ".join(map(fmt.count, own["n"])) for own in pairs],
        f"Fitted {measure_label(model.fitted or model.measure)}": map(" vs ".join, fitted),
    }
    differences = side_by_side(found, "Comparison")
    others = model.labels(model.adjusted_for(shown.by), most=8)
    notes = [
        f"Adjusted for {others}." * bool(others),
        f"Confidence limits and p are {model.adjustment}-adjusted within each visit."
        * effects[0].simultaneous,
        "There is no adjustment for the number of visits. CI: confidence interval.",
        "CrI: credible interval." * model.settings.sampled,
    ]
    title = f"{model.outcome} by {model.labels([shown.by, shown.along])}"
    yield table("visits", title, columns | differences | columns, notes, words=2)


def _margins_by_visit(model: Linear) -> Iterator[str]:
    if "margins_within" not in model.results.tables:
        return
    visit, focus, view = model.results.fact(Course).along, model.predictors[0], model.view
    alpha = 1 - model.settings.confidence
    rows = model.results["margins_within"].dropna(subset="p_value")
    for (test, level), own in rows.groupby(["test", "level"], sort=False):
        met = own["p_value"] < (alpha if test == "equivalence" else alpha / 2)
        verdicts = [
            f"{words} at {fmt.listing([named(view, visit, c) for c in own['cell'][at]])}"
            for words, at in (("shown", met), ("not shown", ~met))
            if at.any()
        ]
        reference, *others = model.design.levels[focus]
        to = f" to {named(view, focus, reference)}" * (len(others) > 1)
        yield (
            f"Without adjustment for multiple comparisons, {str(test).replace('_', '-')} of "
            f"{named(view, focus, str(level))}{to} was {', and '.join(verdicts)}."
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
    alike = 1 / _MATERIAL_SPREAD < found.spread_ratio < _MATERIAL_SPREAD
    even = alike or found.spread_p >= CLEAR_P
    advice = " The model takes them to be equal. If the outcome is above 0, consider its log."
    yield Check("Equal variances", even, text + advice * (not even))
    yield normality(model, found)
    if found.widening > _MATERIAL_WIDENING and not model.by_wald:
        text = (
            "The estimates lean on the variances, as when those who leave differ much from those "
            "who stay. Allowing for the variances' own error would widen a standard error by "
            f"{fmt.percent(found.widening - 1)}. Go by the credible intervals, which allow for it."
        )
        yield Check("Standard errors", False, text)
    text = (
        f"The largest standardised residual is {fmt.number(found.largest, 0.1)} (line "
        f"{found.line}; Bonferroni {fmt.p_equals(found.largest_p)})."
    )
    # One row must hold a tenth of the squared residuals to move a standard error by a twentieth.
    far = found.largest_p < CLEAR_P and found.largest**2 > 0.1 * model.fit["df_residual"]
    advice = " Check that row for errors, and report the fit without it too."
    yield Check("Outlying rows", not far, text + advice * bool(far))
