"""The settings of the steps that reshape a dataset."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from twinfer.config.base import BLOCK, BY_FORM, PLAIN, Block, Name, OneOrMore
from twinfer.errors import UserError
from twinfer.formula.expression import parse_expression
from twinfer.names import fold

MAX_DERIVED = 2000

# A list, or a block that gives each item a name. Unlike any other block's, its order matters.
Named = Annotated[
    Annotated[OneOrMore[Name], PLAIN] | Annotated[dict[Name, Name], Field(min_length=1), BLOCK],
    BY_FORM,
]


class Keyworded(Block):
    """A block with a key that Python reserves, whose field is then spelt `from_` or the like."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.removesuffix("_"), serialize_by_alias=True
    )

    @classmethod
    def meanings(cls) -> dict[str, str]:
        return {name.removesuffix("_"): text for name, text in super().meanings().items()}


class Join(Keyworded):
    """Another dataset's columns, matched to each row of this one."""

    with_: Name
    """The name of the other dataset."""
    by: Named
    """The columns whose values must match, or `name here: name there` for each."""


class Stack(Keyworded):
    """Columns that hold one measurement, for several groups or visits."""

    columns: Named
    """The columns in order, or `column: level` for each."""
    as_: Name
    """The name of the new factor, which says from which column a value came."""
    value: Name
    """The name of the new column of values."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if fold(self.as_) == fold(self.value):
            raise UserError(f'`as` is "{self.as_}" too. Give the two different names.', "value")
        return self


class Average(Block):
    """One row for each set of replicates."""

    by: OneOrMore[Name]
    """The columns whose values are the same for replicates."""


def derivation_order(derive: Mapping[str, str]) -> list[str]:
    """Each derived column after those that it uses, and otherwise by name."""
    if len(derive) > MAX_DERIVED:
        raise UserError(
            f"It has {len(derive):,} columns, and the most is {MAX_DERIVED:,}.", "derive"
        )
    names: dict[str, str] = {}
    for name in sorted(derive):
        if names.setdefault(fold(name), name) != name:
            raise UserError(f'"{names[fold(name)]}" is derived too. Rename one.', f"derive.{name}")
    uses = {
        name: [names[x] for x in map(fold, parse_expression(derive[name]).columns) if x in names]
        for name in names.values()
    }
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        first, *rest = error.args[1][::-1]
        steps = ", which uses ".join(f'"{name}"' for name in rest[:8])
        raise UserError(
            f'"{first}" uses {steps}. A column cannot be calculated from itself; to replace one of '
            "the file's, give the new one another name.",
            f"derive.{first}",
        ) from None
