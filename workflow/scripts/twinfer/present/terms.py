"""What each coefficient of a regression compares, in words."""

import math
import re
from typing import Any

from twinfer.formatting import capital, listing, number, p_equals, p_value, with_unit
from twinfer.formula.design import Coefficient, Design
from twinfer.formula.terms import Term, Variable
from twinfer.names import fold
from twinfer.present.levels import named
from twinfer.present.view import View

_LOG_STEPS = {"log": "2.72-fold increase in", "log2": "doubling of", "log10": "tenfold increase in"}
_PLURAL_UNIT = re.compile(r"(year|month|week|day|hour|minute|second|point|unit)s")
_ADJECTIVE = re.compile(
    r"(?i)\d+(st|nd|rd|th)|low|medium|high|small|large|early|late|mild|moderate|severe|normal"
    r"|never|former|current|positive|negative"
)
_NUMERAL = re.compile(r"[IV]{2,4}")


def level_name(view: View, factor: str, level: str) -> str:
    """`Gentoo`, but `high dose`, `stage II` and `class 3`."""
    if fold(level) in ("male", "female"):
        return f"{fold(level)}s"
    if _ADJECTIVE.fullmatch(level):
        return f"{level} {view.label(factor)}"
    return (
        f"{view.label(factor)} {level}" if _NUMERAL.fullmatch(level) else named(view, factor, level)
    )


def event_name(response: Variable, event: str, view: View) -> str:
    """`survival` for a labelled column of 0/1 or no/yes, and otherwise `status = died`."""
    label = variable_label(response, view)
    evident = label != response.name and fold(event) in ("1", "yes", "true")
    return label if evident else f"{label} = {event}"


def reference_levels(design: Design, view: View) -> str:
    """`The reference levels were female for sex and 1 for class.`"""
    firsts = [f"{levels[0]} for {view.label(name)}" for name, levels in design.levels.items()]
    start = "The reference level was" if len(firsts) == 1 else "The reference levels were"
    return f"{start} {listing(firsts)}."


def variable_label(variable: Variable, view: View) -> str:
    """`body mass`, `log(body mass)`."""
    if variable.transform:
        return f"{variable.transform}({view.label(variable.columns[0])})"
    return view.label(variable.column) if variable.column else variable.name


def term_label(term: Term, view: View) -> str:
    """`species × sex`."""
    return " × ".join(variable_label(variable, view) for variable in term.variables)


def coefficient_label(
    coefficient: Coefficient, design: Design, view: View, width: float = math.inf
) -> str:
    """`sex: male vs female`, `age × stage: II`. The reference is left out to fit a `width`."""
    term = coefficient.term
    if term is None:
        return coefficient.name
    parts = []
    for variable in term.variables:
        label, factor = variable_label(variable, view), variable.column
        if factor in coefficient.levels:
            level = coefficient.levels[factor]
            against = f" vs {design.levels[factor][0]}"
            fits = len(term.variables) == 1 and len(f"{label}: {level}{against}") <= width
            label += f": {level}{against * (fits and factor in design.contrasted[term])}"
        parts.append(label)
    return " × ".join(parts)


def step_size(coefficient: Coefficient, design: Design, view: View) -> float:
    """What puts a coefficient per a round step of its covariates. It needs the fact `steps`."""
    covariates = design.covariates(coefficient.term) if coefficient.term else []
    return math.prod(view.results.facts["steps"][variable.name] for variable in covariates)


def stepped_label(
    coefficient: Coefficient, design: Design, view: View, width: float = math.inf
) -> str:
    """The label of a coefficient that is multiplied by its `step_size`: `age, per 10 years`."""
    label = coefficient_label(coefficient, design, view, width)
    covariates = design.covariates(coefficient.term) if coefficient.term else []
    unit = view.unit(covariates[0].column or "") if len(covariates) == 1 else ""
    if (step := step_size(coefficient, design, view)) != 1:
        return f"{label}, per {with_unit(number(step, digits=1), unit or 'units')}"
    if plural := _PLURAL_UNIT.fullmatch(unit):
        return f"{label}, per {plural[1]}"
    return f"{label}, per {with_unit('1', unit)}" if unit else label


def step_of(variable: Variable, view: View, step: float = 1) -> str:
    """`per 10-year increase in age`, `per 1 mm increase in length`, `per doubling of dose`."""
    if variable.transform in _LOG_STEPS:
        return f"per {_LOG_STEPS[variable.transform]} {view.label(variable.columns[0])}"
    size, unit = number(step, digits=1), view.unit(variable.column or "") or "units"
    plural = _PLURAL_UNIT.fullmatch(unit)
    amount = f"{size}-{plural[1]}" if plural else with_unit(size, unit)
    return f"per {amount} increase in {variable_label(variable, view)}"


def versus(view: View, factor: str, level: str, reference: str, word: str = "vs") -> str:
    """`for class 3 vs class 1`, or with the word "than for", `for Gentoo than for Adelie`."""
    return f"for {level_name(view, factor, level)} {word} {level_name(view, factor, reference)}"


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


def p_cell(row: Any) -> str:
    """A row's p for a table, by its exponent if it is too small for a float."""
    return p_value(row["p_value"], log10=row["log10_p_value"])


def p_text(row: Any) -> str:
    """The same for a sentence."""
    return p_equals(row["p_value"], log10=row["log10_p_value"])
