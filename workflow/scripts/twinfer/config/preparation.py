"""The settings of the steps that reshape a dataset."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Discriminator, Field, Tag, model_validator

from twinfer.config.base import Block, Name, OneOrMore
from twinfer.errors import UserError
from twinfer.names import fold


def _form(value: Any) -> str:
    return "dict[]" if isinstance(value, dict) else "list[]"


# A list, or a block that gives each item a name. Unlike any other block's, its order matters.
Named = Annotated[
    Annotated[OneOrMore[Name], Tag("list[]")]
    | Annotated[dict[Name, Name], Field(min_length=1), Tag("dict[]")],
    Discriminator(_form),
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
