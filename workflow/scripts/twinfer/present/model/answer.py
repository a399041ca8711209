"""A model's answer: the predictor in focus or, where the user names none, each one briefly."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.estimates import RISK_DIFFERENCE, RISK_RATIO
from twinfer.present import posterior as bayes
from twinfer.present.levels import named
from twinfer.present.model.view import ModelView
from twinfer.present.sentences import comparison, named_quote, p_of, posterior_sentence, quote
from twinfer.regression.facts import VOID_P, Effect

_MOST_PREDICTORS = 6
_MOST_LEVELS_COUNTED = 4


def answer(model: ModelView) -> list[str]:
    """Clauses: the first follows "Among so many patients,", and the others are sentences."""
    if not model.predictors:
        found = model.estimates(*model.effects)[0]
        return [f"the {found.measure.name} of {model.outcome} was {quote(found)}"]
    first, *others = [model.focus] if model.focus else model.predictors
    clauses = [
        _counts(model, first) if model.focus else "",
        _adjustment(model) + _clause(model.quoted, first),
        _crude(model, first),
    ]
    others = [column for column in others if model.shown(column) or column in model.design.levels]
    clauses += [_clause(model, column, brief=True) for column in others[: _MOST_PREDICTORS - 1]]
    clauses += [*_remaining(model, others[_MOST_PREDICTORS - 1 :]), *_interactions(model)]
    if model.separation:
        clauses.append(
            "because some outcomes were predicted perfectly (separation), the "
            f"{model.measure.name}s are Firth's penalised estimates"
        )
    return list(filter(None, clauses))


def _counts(model: ModelView, factor: str) -> str:
    rows = model.results.rows("means", factor=factor).to_dict("records")
    if not 0 < len(rows) <= _MOST_LEVELS_COUNTED or not model.observed(rows[0]):
        return ""
    each = [
        f"{model.observed(r)} for {named(model.view, factor, r['level'])}"
        for r in [*rows[1:], rows[0]]
    ]
    return f"{model.counted} {fmt.listing(each)}"


def _adjustment(model: ModelView) -> str:
    columns = model.formula.strata
    strata = [f"stratification by {model.labels(columns)}"] * bool(columns)
    if not any(map(model.adjusted_for, [model.focus] if model.focus else model.predictors)):
        return "".join(f"after {own}, " for own in strata)
    if model.focus:
        others = model.labels(model.adjusted_for(model.focus), most=8)
        return f"after {', and '.join([f'adjustment for {others}', *strata])}, "
    return f"with {' and '.join(['each predictor adjusted for the others', *strata])}, "


def _crude(model: ModelView, column: str) -> str:
    """Where adjustment removes or reverses an association, the reader must know."""
    if len(effects := model.shown(column)) != 1:
        return ""
    adjusted, *others = model.estimates(*effects)
    for crude in (found for found in others if found.method == "Crude"):
        if crude.direction not in (0, adjusted.direction):
            turned = ", in the opposite direction" * bool(adjusted.direction)
            return f"the crude {model.measure.name} was {quote(crude, p=False)}{turned}"
    return ""


def _clause(model: ModelView, column: str, *, brief: bool = False) -> str:
    effects, overall = model.shown(column), _overall(model, column)
    label, measure = model.view.label(column), model.measure.name if brief else model.effect_of
    if not effects:
        return f"these data give no single estimate of the {measure} for {label}{overall}"
    if len(effects) > model.most_quoted:
        if not 0 < len(model.overall(column)) <= model.most_quoted:
            return f"the comparisons of {model.outcome} by {label} are in the table{overall}"
        effects = model.overall(column)
    single = len(effects) == 1 and not brief
    if effects[0].within:
        text = _single(model, *effects) if single else _listed(model, effects, measure)
        return text + overall + _not_estimated(model, effects)
    reference = effects[0].pair and effects[0].pair[1]
    first = [e for e in effects if not e.pair or e.pair[1] == reference]
    text = _single(model, *effects) if single else _listed(model, first, measure)
    pooled = pooled_over(model, column)
    text += f",{pooled}" * bool(pooled) + overall
    if others := [e for e in effects if e not in first]:
        text += f". Between the other levels, {_listed(model, others, model.measure.name)}"
    return text + _not_estimated(model, effects)


def _not_estimated(model: ModelView, effects: list[Effect]) -> str:
    """Neither a level, nor a visit that one arm lacks, may drop out of the answer unremarked."""
    by, *more = effects[0].within or [effects[0].column]
    seen = {x for e in effects for x in ([e.within.get(by)] if e.within else e.levels or ())}
    lacking = [
        model.condition({by: level}) if effects[0].within else f"for {named(model.view, by, level)}"
        for level in model.design.levels.get(by, ())
        if level not in seen and not more
    ]
    return f". There is no estimate {fmt.listing(lacking, 'or', most=6)}" * bool(lacking)


def pooled_over(model: ModelView, column: str) -> str:
    """` averaged over sex`: how one contrast stands for a predictor that interacts."""
    partners = model.design.partners(column)
    standardised = model.measure in (RISK_DIFFERENCE, RISK_RATIO)
    averaged = [name for name in partners if name in model.design.levels or standardised]
    held = [name for name in partners if name not in averaged]
    parts = [f" averaged over {model.labels(averaged)}"] * bool(averaged)
    return " and".join(parts + [f" at the mean {model.labels(held)}"] * bool(held))


def _single(model: ModelView, effect: Effect) -> str:
    """With its direction in words."""
    found, where = model.estimates(effect)[0], f" {model.condition(effect.within)}".rstrip()
    if effect.pair:
        level, reference = (named(model.view, effect.column, own) for own in effect.pair)
        return comparison(model.quantity, level, reference + where, found)
    if effect.ends:
        return _listed(model, [effect], model.effect_of)
    side = {1: "higher", -1: "lower"}.get(found.direction, "not clearly higher or lower")
    return (
        f"{model.quantity} {side} at higher {model.row_label(effect)[0]}{where}: "
        f"{named_quote(found)} {model.row_label(effect)[1].partition(', ')[0]}"
    )


def _listed(model: ModelView, effects: list[Effect], measure: str) -> str:
    p: bool | str = f"{model.adjustment}-adjusted" if effects[0].simultaneous else len(effects) == 1
    groups: dict[str, list[str]] = {}
    for effect in effects:
        text = f"{quote(model.estimates(effect)[0], p=p)} {model.condition(effect.within)}"
        groups.setdefault(model.comparison(effect), []).append(text.strip())
    if not effects[0].within:
        each = [f"{texts[0]} {what}" for what, texts in groups.items()]
        return f"the {measure} was {fmt.listing(each)}"
    parts = [
        f"{fmt.capital(what) + ' it' if at else what} was {fmt.listing(texts)}"
        for at, (what, texts) in enumerate(groups.items())
    ]
    return f"the {measure} {'. '.join(parts)}"


def _overall(model: ModelView, column: str) -> str:
    """The test of a factor of several levels, or of a spline."""
    own = model.formula.reading(column)
    test = model.tests[own[0].name]
    several = len(own) == 1 and len(own[0].variables) == 1 and test.df > 1
    label = model.view.label(column)
    whole = "the whole curve" if own[0].variables[0].spline else f"{label} as a whole"
    return f"; {p_of(test)} for {whole}" * bool(several and p_of(test) and model.formula.intercept)


def _remaining(model: ModelView, columns: list[str]) -> Iterator[str]:
    clear = [c for c in columns if any(model.estimates(e)[0].direction for e in model.shown(c))]
    null = fmt.exact(model.measure.null or 0)
    if clear:
        yield f"an interval also excluded {null} for {model.labels(clear, most=12)}"
    if unclear := [column for column in columns if column not in clear]:
        yield f"no interval excluded {null} for {model.labels(unclear, most=12)}"


def _interactions(model: ModelView) -> Iterator[str]:
    terms = model.formula.reading(model.focus) if model.focus else model.formula.terms
    found = {
        model.term_label(term): model.tests[term.name]
        for term in terms
        if len(term.variables) > 1 and model.formula.is_interaction(term)
    }
    void = [name for name, test in found.items() if model.separation and test.p_value > VOID_P]
    if void:
        yield f"the interaction {fmt.listing(void, most=6)} could not be tested"
    if tests := [
        f"{p_of(t)} for {name}" for name, t in found.items() if p_of(t) and name not in void
    ]:
        yield f"the test{'s' * (len(tests) > 1)} of interaction gave {fmt.listing(tests, most=6)}"


def bayesian(model: ModelView) -> str:
    """The posterior of the first predictor's effects, and whether they agree with the classical."""
    if not model.settings.sampled:
        return ""
    lead = model.quoted
    effects, sentences = lead.shown(next(iter(model.predictors), "")), []
    for effect in effects if len(effects) <= 2 else ():
        posteriors = [found for found in lead.estimates(effect) if found.prior]
        what = (
            f"{model.comparison(effect)} {model.condition(effect.within)}" if effect.column else ""
        )
        sentences.append(
            posterior_sentence(f"{posteriors[0].measure.name} {what}".strip(), posteriors)
        )
        if effect.column:
            above = lead.chance_above(effect, posteriors[0].prior)
            sentences.append(
                f"{'Under the first, the' if posteriors[1:] else 'The'} probability that it is "
                f"{'above' if above > 0.5 else 'below'} {fmt.exact(lead.measure.null or 0)} was "
                f"{fmt.probability(max(above, 1 - above))}."
            )
    if sentences and effects[0].simultaneous:
        sentences.append("Unlike the confidence limits, these are for each comparison alone.")
    table = model.results["firth" if model.separation else "coefficients"]
    words = model.answered
    classical = {row["term"]: row for _, row in table.iterrows() if row["term"] in words}
    agreement = bayes.classical_agreement(model.results, classical, words, 0)
    if any(effect.simultaneous for effect in effects):
        agreement = agreement.replace("The", "Before adjustment for multiplicity, the", 1)
    return " ".join([*sentences, agreement]).strip()
