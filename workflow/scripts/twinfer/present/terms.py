"""What each coefficient of a regression compares, in words."""

from twinfer.formatting import PLURAL_UNIT, capital, listing, number, with_unit
from twinfer.formula.design import Coefficient, Design
from twinfer.formula.terms import INTERCEPT, Formula, Term, Variable
from twinfer.names import fold
from twinfer.present.levels import event_words, named
from twinfer.present.view import View
from twinfer.regression.families.mixed.grouping import RESIDUAL

_LOG_STEPS = {"log": "2.72-fold increase in", "log2": "doubling of", "log10": "tenfold increase in"}
_TRANSFORMS = {"log": "log", "log2": "log₂", "log10": "log₁₀", "sqrt": "square root of"}
_POWERS = {"2": "squared", "3": "cubed"}


def event_name(response: Variable, event: str, view: View) -> str:
    """`survival` for a column of 0/1 or no/yes, and otherwise `status “died”`."""
    return event_words(variable_label(response, view), event)


def variable_label(variable: Variable, view: View) -> str:
    """`body mass`, `log body mass`, `age squared`, `log(dose + 1)`."""
    variable = variable.inner
    label, node = view.label(variable.columns[0]), variable.node
    if variable.column or variable.transform:
        return f"{_TRANSFORMS.get(variable.transform or '', '')} {label}".strip()
    node = node.operands[0] if node.text == "I" else node
    is_power = node.operators == ("^",) and node.operands[0].kind == "column"
    if is_power and node.operands[1].text in _POWERS:
        return f"{label} {_POWERS[node.operands[1].text]}"
    text = str(node.respelt({name: view.label(name) for name in node.columns}))
    return text.replace("`", "").replace(" * ", " × ").replace(" - ", " − ")


def term_label(term: Term, view: View, formula: Formula | None = None) -> str:
    """`species × sex`. With its `formula`, a product with no lower term is `dose within sex`."""
    labels = [variable_label(variable, view) for variable in term.variables]
    if formula and len(labels) > 1 and not formula.is_interaction(term):
        alone = {other.variables for other in formula.terms}
        outer = [text for v, text in zip(term.variables, labels, strict=True) if (v,) in alone]
        inner = " × ".join(text for text in labels if text not in outer)
        if outer and inner:
            return f"{inner} within {listing(outer)}"
    return " × ".join(labels)


def group_label(group: str, view: View) -> str:
    """`patient within site`, for a random term's `site:patient`."""
    whole = fold(group) in view.labels
    return " within ".join(map(view.label, [group] if whole else reversed(group.split(":"))))


def spread_label(group: str, effect: str, view: View, other: str = "") -> str:
    """For a row of `variances` or, with `other`, of `correlations`."""
    first, second = ("intercept" if e == INTERCEPT else view.label(e) for e in (effect, other))
    if group == RESIDUAL:
        visit = f" at {view.label(view.settings.repeated.visit)} {effect}" if effect else ""
        return f"residual SD{visit}"
    between = f"between levels of {group_label(group, view)}"
    if other:
        return f"correlation of the effects {first} and {second} {between}"
    return f"SD {between}" if effect == INTERCEPT else f"SD of the effect of {first} {between}"


def coefficient_label(coefficient: Coefficient, design: Design, view: View) -> str:
    """`sex: male vs female`, `age × stage: II`."""
    term = coefficient.term
    if term is None:
        return coefficient.name
    parts = []
    for variable in term.variables:
        label, factor = variable_label(variable, view), variable.column
        if factor in coefficient.levels:
            level = coefficient.levels[factor]
            against = f" vs {design.levels[factor][0]}"
            alone = len(term.variables) == 1
            label += f": {level}{against * (alone and factor in design.contrasted[term])}"
        if variable.spline:
            label += f": spline term {coefficient.levels[variable.name]}"
        parts.append(label)
    return " × ".join(parts)


def step_of(variable: Variable, view: View, step: float = 1) -> str:
    """`per 10-year increase in age`, `per 1 mm increase in length`, `per doubling of dose`."""
    if variable.transform in _LOG_STEPS:
        return f"per {_LOG_STEPS[variable.transform]} {view.label(variable.columns[0])}"
    size, unit = number(step, digits=1), view.unit(variable.column or "") or "units"
    plural = PLURAL_UNIT.fullmatch(unit)
    amount = f"{size}-{plural[1]}" if plural else with_unit(size, unit)
    return f"per {amount} increase in {variable_label(variable, view)}"


def short_step(variable: Variable, view: View, step: float) -> str:
    """`per 10 years`, `per year`, `per doubling`."""
    if variable.transform in _LOG_STEPS:
        return f"per {_LOG_STEPS[variable.transform].rpartition(' ')[0]}"
    unit = view.unit(variable.column or "") or "units"
    if step == 1 and (plural := PLURAL_UNIT.fullmatch(unit)):
        return f"per {plural[1]}"
    return f"per {with_unit(number(step, digits=1), unit)}"


def versus(view: View, factor: str, level: str, reference: str) -> str:
    return f"for {named(view, factor, level)} vs {named(view, factor, reference)}"


def coefficient_meanings(design: Design, view: View, quantity: str) -> dict[str, str]:
    """A phrase for each coefficient, by name.

    `quantity` is what the model predicts, such as "mean Score" or "log odds of death".
    """
    phrases = {c.name: _meaning(c, design, view, quantity) for c in design.coefficients}
    return {name: capital(phrase) for name, phrase in phrases.items()}


def _meaning(coefficient: Coefficient, design: Design, view: View, quantity: str) -> str:
    term = coefficient.term or Term(())
    contrasted = design.contrasted.get(term, set())
    covariates = design.covariates(term)
    if splines := [variable_label(variable, view) for variable in covariates if variable.spline]:
        return f"part of the curve for {listing(splines)}, with no meaning alone"
    if others := [other.name for variable in covariates for other in design.sharing(variable)]:
        return f"to be read together with {listing(others, most=3)}, which changes with it"
    steps = [step_of(variable, view) for variable in covariates]
    conditions = []
    for factor, level in coefficient.levels.items():
        if factor in contrasted:
            steps.append(versus(view, factor, level, design.levels[factor][0]))
        else:
            conditions.append(f"{view.label(factor)} is {level}")
    conditions += _held_at_baseline(term, design, view, is_level=not steps)
    when = f" when {listing(conditions, most=5)}" if conditions else ""
    if not steps:
        return f"{quantity}{when}"
    first = f"{'change' if covariates else 'difference'} in {quantity} {steps[0]}"
    if len(steps) == 1:
        return f"{first}{when and ','}{when}"
    further = ", and that in turn ".join(steps[1:])
    return f"how the {first} differs {further}{when and ','}{when}"


def _held_at_baseline(term: Term, design: Design, view: View, *, is_level: bool) -> list[str]:
    """A difference depends on what it interacts with, and a level on everything else."""
    held: dict[str, str] = {}
    for other in design.formula.terms if is_level else design.formula.containing(term):
        for variable in other.variables:
            if variable in term.members:
                continue
            label = variable_label(variable, view)
            if variable.column not in design.levels:
                held[label] = "0"
            elif variable.column in design.contrasted[other]:
                held[label] = design.levels[variable.column][0]
    return [f"{label} is {value}" for label, value in held.items()]
