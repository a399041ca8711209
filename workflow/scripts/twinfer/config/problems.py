"""Mistakes in a study, each with the place where it can be mended."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from twinfer.config.base import BLOCK, PLAIN, Block
from twinfer.config.guesses import key_advice
from twinfer.errors import UserError

CONFIG_PATH = "config/config.yaml"

_EXPECTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "`name: value` pairs, indented below it or in braces",
    "model_type": "`name: value` pairs, indented below it or in braces",
    "finite_number": "a finite number",
    "float_parsing": "a number, with a point as its decimal mark and no unit",
    "float_type": "one number",
    "int_parsing": "a whole number, with no separators",
    "int_type": "one whole number",
    "list_type": "a list in brackets",
    "tuple_type": "a list in brackets",
    "string_type": "one piece of text (quote it if it holds brackets or a colon)",
    "string_too_short": "some text",
}


@dataclass(frozen=True)
class Problem:
    key: str
    message: str

    @classmethod
    def within(cls, parent: str, error: UserError) -> "Problem":
        return cls(join_keys(parent, error.key), str(error))

    def describe(self, source: str = CONFIG_PATH) -> str:
        place = ": ".join(filter(None, [source, self.key]))
        return f"{place}\n{textwrap.indent(self.message, '  ')}"


class ConfigError(UserError):
    """Every mistake that stops a run before it starts."""

    def __init__(self, problems: Iterable[Problem], source: str = CONFIG_PATH) -> None:
        self.problems = list(problems)
        super().__init__("\n\n".join(problem.describe(source) for problem in self.problems))


def join_keys(*keys: object) -> str:
    return ".".join(str(key) for key in keys if key != "")


def explain(error: ValidationError, model: type[Block], parent: str = "") -> list[Problem]:
    """Pydantic's findings in the user's terms."""
    return list(dict.fromkeys(_explain_one(detail, model, parent) for detail in error.errors()))


def _explain_one(detail: ErrorDetails, model: type[Block], parent: str) -> Problem:
    path = [part for part in detail["loc"] if isinstance(part, str) and not _is_internal(part)]
    key, found = join_keys(parent, *path), detail["input"]
    cause = detail.get("ctx", {}).get("error")
    if isinstance(cause, UserError):
        return Problem.within(key, cause)
    if detail["type"] == "extra_forbidden":
        if path[-1].count(")") > path[-1].count("("):
            advice = 'Inside braces a comma ends a value, so quote it: {mean: "normal(0, 10)"}.'
        else:
            advice = key_advice(path[-1], _block_at(model, path[:-1]).meanings())
        return Problem(key, f'There is no setting "{path[-1]}". {advice}')
    if detail["type"] == "missing":
        meaning = _block_at(model, path[:-1]).meanings().get(path[-1], "")
        return Problem(key, f"This setting is needed. {meaning}".strip())
    if found is None or (isinstance(found, str) and not found):
        return Problem(key, "This setting has no value. Give it one, or remove it.")
    if expected := _EXPECTED.get(detail["type"]):
        return Problem(key, f"Found {_shown(found)}, but it should be {expected}.")
    rule = detail["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    return Problem(key, f"Found {_shown(found)}. {rule.replace(' after validation', '')}.")


def _is_internal(part: str) -> bool:
    """Whether a step in pydantic's path names a member of a union, and not a key."""
    members = ("str", "int", "float", "bool", "[key]", PLAIN.tag, BLOCK.tag)
    wrappers = ("function-", "list[", "tuple[", "literal[", "dict[", "constrained-")
    return part in members or part.startswith(wrappers)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "`name: value` pairs"
    text = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else f'"{value}"'
    return textwrap.shorten(text, 80, placeholder=" …")


def _blocks_in(annotation: Any) -> Iterator[type[Block]]:
    if isinstance(annotation, type) and issubclass(annotation, Block):
        yield annotation
    for argument in get_args(annotation):
        yield from _blocks_in(argument)


def _block_at(model: type[Block], path: list[str]) -> type[Block]:
    for part in path:
        if part in model.model_fields:
            model = next(_blocks_in(model.model_fields[part].annotation), model)
    return model
