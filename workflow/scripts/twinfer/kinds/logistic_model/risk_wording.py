"""Standardised risks, with their differences and ratios, for readers."""

from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import RISK
from twinfer.kinds.logistic_model.phrases import RISK_MEASURES, Logistic, Standardised
from twinfer.present.levels import named
from twinfer.present.model.part import Part
from twinfer.present.sentences import named_quote
from twinfer.present.tables import side_by_side, table

_MOST_QUOTED = 4


def risks_part(model: Logistic) -> Part:
    if "effects" not in model.results.tables:
        return Part()
    view, focus, leads = model.view, model.predictors[0], model.leading is not model
    risks = view.estimates("risks", RISK, "group")
    effects = Standardised(view, "risk_ratio").shown(focus)
    views: list[Logistic] = [*(Standardised(view, name) for name in RISK_MEASURES), model]
    views.sort(key=lambda own: own.measure != model.leading.measure)
    found = [replace(risk, term=f"risk, {risk.term}") for risk in risks] + [
        replace(each, term=f"{own.measure.name}, {model.row_label(effect)[1]}", method="")
        for own in views
        for effect in effects
        for each in own.estimates(effect)
        if each.method != "Crude"
    ]
    first, *columns = side_by_side(found, "Measure").items()
    tallies = [
        model.tally(row) for row in model.results.rows("means", factor=focus).to_dict("records")
    ]
    counts = {"Events/n": tallies + [""] * (len(first[1]) - len(tallies))}
    others = model.labels(model.predictors[1:], most=8)
    caution = (
        f"At one level of {view.label(focus)} all had the same outcome, so risk ratios and "
        "differences with that level have no confidence limits."
    )
    notes = [
        caution * model.all_or_none,
        f"Risks are averaged over the {view.subjects} analysed, given each level in turn with "
        f"their own {others}." * bool(others),
        f"Confidence limits and p are {model.adjustment}-adjusted." * (len(risks) > 2),
        f"Risks have no meaning if the {view.subjects} were sampled by their outcome."
        * (not leads),
    ]
    title = f"Risk of {model.outcome} by {view.label(focus)}"
    shown = table(
        "effects", title, dict([first, *counts.items(), *columns]), notes, folded=not model.focus
    )
    if not model.focus:
        return Part(tables=[shown])
    each = [
        f"{fmt.percent(risk.estimate, 1)} for {named(view, focus, risk.term)}"
        for risk in [*risks[1:], risks[0]]
    ]
    rest = [named_quote(own.estimates(e)[0], p=False) for own in views[1:] for e in effects]
    sentence = f"The standardised risk was {fmt.listing(each)}" if others else ""
    if len(risks) == 2:
        rest = [
            text.replace("odds ratio", "conditional " * bool(others) + "odds ratio")
            for text in rest
        ]
        sentence = f"{sentence or 'The other measures were'}: {'; '.join(rest)}"
    sentences = [f"{sentence}."] * bool(sentence and effects and len(risks) <= _MOST_QUOTED)
    if model.all_or_none:
        sentences = [caution] * leads
    convention = (
        "Risks from a logistic model were standardised over those analysed, and their differences "
        "and ratios have delta-method limits, a ratio's on the log scale."
    )
    unpenalised = "Under separation, risks were Firth's only where maximum likelihood gave none."
    conventions = [convention, unpenalised * bool(model.separation)]
    return Part(sentences * leads, sentences * (not leads), conventions=conventions, tables=[shown])
