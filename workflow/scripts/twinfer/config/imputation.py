"""How any model allows for clusters of rows, and for missing values."""

from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag

from twinfer.config.base import Block, Name, OneOrMore

Sets = Annotated[int, Field(ge=5, le=1000)]


class Imputation(Block):
    """Multiple imputation by chained equations."""

    sets: Sets = 50
    """How many completed tables to pool."""
    using: OneOrMore[Name] | None = None
    """Further columns that help to predict the missing values, but are not in the model."""


def form_of(value: Any) -> str:
    """The config's tags for a mapping and for plain values, which messages leave out of keys."""
    return "<range>" if isinstance(value, dict | Block) else "<values>"


Impute = Annotated[
    Annotated[Sets, Tag("<values>")] | Annotated[Imputation, Tag("<range>")],
    Discriminator(form_of),
]
