"""The rows to keep, as a condition or as a block of columns."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from twinfer.config.base import BLOCK, BY_FORM, PLAIN, Block, Name, OneOrMore
from twinfer.errors import UserError
from twinfer.formula.expression import parse_expression
from twinfer.formula.syntax import Node


class Range(Block):
    """Bounds on a column of numbers."""

    min: float | None = None
    """The smallest value kept."""
    max: float | None = None
    """The largest value kept."""

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.min is None and self.max is None:
            raise UserError("Give `min`, `max` or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise UserError(f"min ({self.min:g}) is above max ({self.max:g}). Swap them.")
        return self


def _readable(text: str) -> str:
    parse_expression(text)
    return text


Expression = Annotated[Name, AfterValidator(_readable)]
_Kept = Annotated[Annotated[Range, BLOCK] | Annotated[OneOrMore[Name], PLAIN], BY_FORM]
Where = Annotated[Annotated[Expression, PLAIN] | Annotated[dict[str, _Kept], BLOCK], BY_FORM]


def where_columns(where: Where) -> tuple[str, ...]:
    return parse_expression(where).columns if isinstance(where, str) else tuple(where)


def where_tree(*wheres: Where) -> Node | None:
    """One condition that says what all of these say together, for putting into words."""
    parts: list[Node] = []
    for where in wheres:
        if isinstance(where, str):
            tree = parse_expression(where)
            parts += tree.operands if "&" in tree.operators else [tree]
        else:
            parts += [part for name, kept in where.items() for part in _parts(name, kept)]
    if len(parts) < 2:
        return parts[0] if parts else None
    return Node("chain", "", tuple(parts), ("&",) * (len(parts) - 1))


def _parts(name: str, kept: Range | list[str]) -> list[Node]:
    if isinstance(kept, Range):
        ends = {">=": kept.min, "<=": kept.max}
        sides = {sign: Node("number", repr(end)) for sign, end in ends.items() if end is not None}
    else:
        sides = {"%in%": Node("call", "c", tuple(Node("text", each) for each in kept))}
    return [
        Node("chain", "", (Node("column", name), side), (sign,)) for sign, side in sides.items()
    ]
