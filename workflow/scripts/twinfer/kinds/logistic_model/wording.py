"""A logistic model's section of the report."""

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.logistic_model.phrases import Logistic
from twinfer.kinds.logistic_model.risk_wording import risks_part
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.present.model.checks import events_check
from twinfer.present.model.mixed import mixed_section
from twinfer.present.model.section import model_section
from twinfer.present.references import DELONG, STATSMODELS
from twinfer.present.section import Check, Section, Table
from twinfer.present.sentences import quote
from twinfer.present.tables import table
from twinfer.present.terms import group_label
from twinfer.present.view import View


def write(view: View[Settings]) -> Section:
    model = Logistic(view)
    rarer = min(model.fit["events"], model.fit["n"] - model.fit["events"])
    events = events_check(model, rarer, "observations of the rarer outcome")
    if view.settings.random:
        averaged = "Risks were averaged over the random intercept."
        return mixed_section(
            model,
            further=[_whom(model) * bool(model.predictors)],
            methods=[averaged * ("risks" in view.results.tables)],
            paragraphs=[model.in_all],
            checks=[events],
            part=risks_part(model),
        )
    unclustered = not view.settings.cluster
    return model_section(
        model,
        conventions=[
            "Logistic models were fitted in statsmodels (Seabold and Perktold 2010).",
            "The area under the ROC curve has DeLong's interval, on the logit scale." * unclustered,
        ],
        paragraphs=[] if view.settings.asks_about_focus else [_performance(model)],
        tables=[_fit(model)],
        checks=[events, _calibration(model)],
        references=[STATSMODELS, DELONG * unclustered],
        part=risks_part(model),
    )


def _whom(model: Logistic) -> str:
    group = group_label(model.settings.random[0].name, model.view)
    risks = "Risks are averages over the population. " * (model.leading is not model)
    return (
        f"{risks}Odds ratios are subject-specific: they hold for a given {group}, and lie further "
        "from 1 than those for the population's average."
    )


def _performance(model: Logistic) -> str:
    brier = fmt.number(model.fit["brier"], digits=2)
    return model.in_all + model.ranks * (
        f" In these data the area under the ROC curve (AUC) was {quote(model.area)} and the Brier "
        f"score {brier}; both are likely to be worse in new data."
    )


def _fit(model: Logistic) -> Table:
    fit = model.fit
    cells = {
        "Deviance": fmt.number(fit["deviance"], 1),
        "Null deviance": fmt.number(fit["null_deviance"], 1),
        "AIC": fmt.number(fit["aic"], 1),
        "Nagelkerke's R²": fmt.number(fit["nagelkerke_r_squared"], 0.1),
        "Brier score": fmt.number(fit["brier"]),
        "AUC": quote(model.area),
    }
    note = "The AUC has no interval if it is 1, if all predictions tie, or with one event."
    notes = [note] if np.isnan(model.area.lower) and not model.settings.cluster else []
    return table("fit", "Fit", {"Measure": cells, "Value": cells.values()}, notes, folded=True)


def _calibration(model: Logistic) -> Check | None:
    if model.separation:
        return Check("Calibration", None, "It cannot be tested under separation.")
    fit, groups = model.fit, model.results["calibration"]
    if np.isnan(p := fit["calibration_p"]):
        return None
    expected = groups["n"] * groups["predicted"]
    gaps, rarer = (groups["events"] - expected).abs(), np.minimum(expected, groups["n"] - expected)
    if rarer.sum() < 10:
        return Check("Calibration", None, "There are too few of the rarer outcome to test it.")
    text = (
        f"Observed against expected events in {len(groups)} groups of fitted probability: "
        f"χ²({fit['calibration_df']:.0f}) = {fmt.number(fit['calibration_statistic'])}, "
        f"{fmt.p_equals(p)}."
    )
    # In a large sample the test detects gaps too small to matter.
    material = (gaps >= 5) & (gaps > 0.2 * rarer)
    if p >= 0.05 or not material.any():
        return Check("Calibration", True, text + " All the gaps are small." * bool(p < 0.05))
    worst = groups.loc[gaps[material].idxmax()]
    found = (
        f" Where the model expects {fmt.percent(worst['predicted'], 1)} to have the event, "
        f"{fmt.percent(worst['estimate'], 1)} do. Consider an interaction, or a curve."
    )
    return Check("Calibration", False, text + found)
