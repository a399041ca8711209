"""A formula as a setting."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from twinfer.config.analysis import Use
from twinfer.errors import UserError
from twinfer.formula.terms import parse_formula


def _check(text: str) -> str:
    parse_formula(text)
    return " ".join(text.strip().splitlines())


def _check_fixed(text: str) -> str:
    if parse_formula(text).random:
        raise UserError(
            "Only `linear_model`, `logistic_model` and `count_model` take random terms such as "
            "(1 | id). Remove it. In another model, `cluster` allows for repeated rows."
        )
    return text


def _check_untimed(text: str) -> str:
    formula = parse_formula(text)
    if formula.times:
        raise UserError(f"{formula.response.name} is a time to an event. Use `kind: survival`.")
    if formula.strata:
        raise UserError("Only `kind: survival` has strata(). Write the column as a plain term.")
    return text


# It stays text, so that settings dump as JSON; `parse_formula` is cached.
AnyFormulaText = Annotated[str, AfterValidator(_check), AfterValidator(_check_fixed)]
MixedFormulaText = Annotated[str, AfterValidator(_check), AfterValidator(_check_untimed)]
FormulaText = Annotated[AnyFormulaText, AfterValidator(_check_untimed)]


def formula_uses(
    text: str, response: Literal["number", "factor", "as_read"] = "number"
) -> list[Use]:
    """The columns that a formula reads. Those inside a transform must be numbers."""
    formula = parse_formula(text)
    outcome = formula.response
    uses = {name: Use("formula", name, "number") for name in outcome.columns}
    if bare := formula.status or outcome.column:
        uses[bare] = Use("formula", bare, response)
    variables = [*formula.variables]
    variables += [v for own in formula.random for term in own.terms for v in term.variables]
    computed = {name for v in variables if not v.column for name in v.columns}
    for name in (name for v in variables for name in v.columns):
        uses.setdefault(name, Use("formula", name, "number" if name in computed else "as_read"))
    for name in formula.strata:
        uses.setdefault(name, Use("formula", name, "factor"))
    for name in (name for own in formula.random for name in own.groups):
        uses.setdefault(name, Use("formula", name, "factor", random=True))
    return list(uses.values())
