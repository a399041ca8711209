"""What every block of the config has in common."""

import ast
import inspect
import itertools
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from twinfer.errors import UserError

T = TypeVar("T")


class Block(BaseModel):
    """A block of settings. A field's docstring is its entry in the schema and the reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @classmethod
    def meanings(cls) -> dict[str, str]:
        """Each field's docstring. Left to pydantic, reading them would slow every start."""
        blocks = reversed(cls.__mro__[: cls.__mro__.index(Block)])
        return {name: text for block in blocks for name, text in _docstrings(block).items()}

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        """Pydantic would build a generic base as it is subscripted, though none is validated."""
        return None if getattr(cls, "__parameters__", ()) else super().model_rebuild(**options)

    @model_validator(mode="before")
    @classmethod
    def _read_empty_blocks(cls, raw: Any) -> Any:
        """A heading such as `columns:` may have nothing under it but comments."""
        if not isinstance(raw, dict):
            return {} if raw == "" else raw
        blocks = {key for key, field in cls.model_fields.items() if field.default == {}}
        return {key: value for key, value in raw.items() if key not in blocks or value != ""}


@cache
def _docstrings(block: Any) -> dict[str, str]:
    found = {}
    if not block.__pydantic_generic_metadata__["origin"]:
        [definition] = ast.parse(inspect.getsource(block)).body
        for pair in itertools.pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split())
    return found


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _different(levels: list[str]) -> list[str]:
    if levels[0] == levels[1]:
        raise UserError("Both levels are the same. Name two different groups.")
    return levels


Name = Annotated[str, Field(min_length=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
Confidence = Annotated[float, Field(ge=0.5, le=0.9999)]
TwoLevels = Annotated[list[Name], Field(min_length=2, max_length=2), AfterValidator(_different)]
# `features: age` means `features: [age]`.
OneOrMore = Annotated[list[T], Field(min_length=1), BeforeValidator(_as_list)]

# For a setting that is plain values or a block, so that only the form given is judged.
PLAIN, BLOCK = Tag("<plain>"), Tag("<block>")
BY_FORM = Discriminator(lambda given: (BLOCK if isinstance(given, dict | Block) else PLAIN).tag)
