"""A formula as a setting."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from twinfer.config.analysis import Use
from twinfer.formula.terms import parse_formula


def _check(text: str) -> str:
    parse_formula(text)
    return " ".join(text.strip().splitlines())


# It stays text, so that settings dump as JSON; `parse_formula` is cached.
FormulaText = Annotated[str, AfterValidator(_check)]


def formula_uses(
    text: str, response: Literal["number", "factor", "as_read"] = "number"
) -> list[Use]:
    """The columns that a formula reads. Those inside a transform must be numbers."""
    formula = parse_formula(text)
    outcome = formula.response
    uses = {name: Use("formula", name, "number") for name in outcome.columns}
    if outcome.column:
        uses[outcome.column] = Use("formula", outcome.column, response)
    computed = {name for v in formula.variables if not v.column for name in v.columns}
    for name in formula.predictors:
        uses.setdefault(name, Use("formula", name, "number" if name in computed else "as_read"))
    return list(uses.values())
