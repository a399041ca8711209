"""Standardised risks, with their differences and ratios, for readers."""

import re
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import RISK
from twinfer.kinds.logistic_model.phrases import RISK_MEASURES, Logistic, Standardised
from twinfer.present.levels import named
from twinfer.present.model.part import Part
from twinfer.present.sentences import named_quote
from twinfer.present.tables import side_by_side, table

_MOST_QUOTED = 4
_CONVENTION = (
    "Risks from a logistic model were standardised over those analysed, and their differences and "
    "ratios have delta-method limits, a ratio's on the log scale."
)
_UNPENALISED = "Under separation, risks were Firth's only where maximum likelihood gave none."


def risks_part(model: Logistic) -> Part:
    """Risks have no meaning in a case–control study, so they are quoted only if asked for."""
    leads, by_outcome = model.leading is not model, re.search(r"(?i)\bcases?\b", model.outcome)
    if "effects" not in model.results.tables or (by_outcome and not leads):
        return Part()
    view, focus = model.view, model.predictors[0]
    risks = view.estimates("risks", RISK, "group")
    views: list[Logistic] = [*(Standardised(view, name) for name in RISK_MEASURES), model]
    effects, others = views[0].shown(focus), model.labels(model.predictors[1:], most=8)
    views.sort(key=lambda own: own.measure != model.leading.measure)
    found = [replace(risk, term=f"risk, {risk.term}") for risk in risks] + [
        replace(each, term=f"{own.measure.name}, {model.row_label(effect)[1]}")
        for own in views
        for effect in effects
        for each in own.adjusted(effect)
    ]
    columns = side_by_side(found, "Measure")
    tallies = [*map(model.tally, model.results.rows("means", factor=focus).to_dict("records"))]
    tallies += [""] * (len(columns["Measure"]) - len(tallies))
    caution = model.all_or_none * (
        f"At one level of {view.label(focus)} all had the same outcome, so risk ratios and "
        "differences with that level have no confidence limits."
    )
    notes = [
        caution,
        f"Risks are averaged over the {view.subjects} analysed, given each level in turn with "
        f"their own {others}." * bool(others),
        f"Confidence limits and p are {model.adjustment}-adjusted." * (len(risks) > 2),
        f"Risks have no meaning if the {view.subjects} were sampled by outcome." * (not leads),
    ]
    title = f"Risk of {model.outcome} by {view.label(focus)}"
    columns = {"Measure": [], "Events/n": tallies} | columns
    shown = table("effects", title, columns, notes, folded=not model.focus)
    conventions = [_CONVENTION, _UNPENALISED * bool(model.separation)] * bool(model.focus)
    if caution or not leads:
        return Part([caution * leads], conventions=conventions, tables=[shown])
    known = effects and model.results["risks"]["estimate"].notna().all()
    each = [f"{fmt.percent(r.estimate, 1)} for {named(view, focus, r.term)}" for r in risks]
    text = f"The standardised risk was {fmt.listing([*each[1:], each[0]])}" * bool(others)
    if len(risks) == 2:
        found = [own.estimates(effect)[0] for own in views[1:] for effect in effects]
        rest = "; ".join(named_quote(own, p=False) for own in found)
        rest = rest.replace("odds ratio", "conditional odds ratio") if others else rest
        text = f"{text or 'The other measures were'}: {rest}"
    text = f"{text}." * bool(text and known and len(risks) <= _MOST_QUOTED)
    return Part([text], conventions=conventions, tables=[shown])
