"""A count model's section of the report."""

from twinfer import formatting as fmt
from twinfer.kinds.count_model.phrases import Counts
from twinfer.kinds.count_model.settings import Settings
from twinfer.present.model.checks import events_check
from twinfer.present.model.mixed import mixed_section
from twinfer.present.model.section import model_section
from twinfer.present.section import Check, Section
from twinfer.present.view import View

_CLEAR_P = 0.01
_FEWEST_DF = 8
# A variance this many times the model's moves a standard error by a tenth.
_MATERIAL_RATIO = 1.2
_MATERIAL_ZEROS = 0.02


def write(view: View[Settings]) -> Section:
    model, exposure = Counts(view), view.settings.exposure
    offset = f"The logarithm of {view.label(exposure)} was the offset." if exposure else ""
    total = f"{model.in_all} {_spread(model)}".strip()
    events = events_check(model, model.fit["events"], "events")
    if view.settings.random:
        whom = "A rate ratio holds both for one subject and for the population's average."
        return mixed_section(
            model,
            further=[whom * bool(model.predictors)],
            methods=[offset],
            paragraphs=[total],
            checks=[_dispersion_within(model) if model.poisson else None, events],
        )
    return model_section(
        model,
        methods=[
            offset,
            "The dispersion was estimated by maximum likelihood, and held there for the classical "
            "limits and tests." * (not model.poisson),
        ],
        conventions=["Count models were fitted in statsmodels (Seabold and Perktold 2010)."],
        paragraphs=[total],
        # The jackknife's limits do not rest on the distribution.
        checks=[events] if view.settings.cluster else [_dispersion(model), _zeros(model), events],
    )


def _spread(model: Counts) -> str:
    if model.poisson:
        return ""
    if not model.fit["dispersion"]:
        return "The counts varied no more than Poisson's, so the fit is that of a Poisson model."
    alpha = fmt.number(model.fit["dispersion"], digits=2)
    return f"A count of mean μ had the variance μ + {alpha} μ²."


def _dispersion(model: Counts) -> Check:
    ratio, p = model.fit["variance_ratio"], model.fit["variance_p"]
    if model.fit["df_residual"] < _FEWEST_DF:
        return Check("Dispersion", None, "There are too few counts to judge their variance.")
    text = f"The counts' variance is {fmt.number(ratio, digits=2)} times the model's."
    # Pearson's statistic is far more variable than χ² for a negative binomial, so more is asked.
    limit = _MATERIAL_RATIO if not model.fit["dispersion"] else _MATERIAL_RATIO**3
    if p >= _CLEAR_P or 1 / limit < ratio < limit:
        return Check("Dispersion", True, text)
    advice = "Intervals are too wide. If the counts are scores, use `kind: ordinal_model`."
    if ratio > 1:
        remedy = "Remove `family: poisson`." if model.poisson else "Look for a few extreme counts."
        advice = f"Intervals are too narrow, and p too small. {remedy}"
    return Check("Dispersion", False, f"{text} {advice}")


def _dispersion_within(model: Counts) -> Check:
    p = model.fit["variance_p"]
    text = f"The test for more variation within groups than Poisson's gave {fmt.p_equals(p)}."
    advice = " Intervals may be too narrow, and p too small. Remove `family: poisson`."
    return Check("Dispersion", p >= _CLEAR_P, text + advice * bool(p < _CLEAR_P))


def _zeros(model: Counts) -> Check | None:
    fit = model.fit
    if max(fit["zeros"], fit["zeros_expected"]) < 1:
        return None
    excess = fit["zeros"] - fit["zeros_expected"]
    text = (
        f"The count is 0 in {fmt.count(fit['zeros'])} of {fmt.count(fit['n'])}, where the model "
        f"expects {fmt.number(fit['zeros_expected'], digits=2)}."
    )
    if fit["zeros_p"] >= _CLEAR_P or abs(excess) < max(3, _MATERIAL_ZEROS * fit["n"]):
        return Check("Zeros", True, text)
    advice = (
        "Some may never be at risk. Analyse whether there was any event with `logistic_model` too."
        if excess > 0
        else "If those with no event were never recorded, the rates are too high."
    )
    return Check("Zeros", False, f"{text} {advice}")
