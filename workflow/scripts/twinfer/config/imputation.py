"""How any model allows for clusters of rows, and for missing values."""

from typing import Annotated

from pydantic import Field

from twinfer.config.base import BLOCK, BY_FORM, PLAIN, Block, Name, OneOrMore

Sets = Annotated[int, Field(ge=5, le=1000)]


class Imputation(Block):
    """Multiple imputation by chained equations."""

    sets: Sets = 50
    """How many completed tables to pool."""
    using: OneOrMore[Name] | None = None
    """Further columns that help to predict the missing values, but are not in the model."""


Impute = Annotated[Annotated[Sets, PLAIN] | Annotated[Imputation, BLOCK], BY_FORM]
