"""A size that is typed in the data's unit or as a percentage: `0.3`, `7.5%`."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from twinfer.errors import UserError
from twinfer.formatting import exact, with_unit


@dataclass(frozen=True)
class Size:
    value: float
    percent: bool

    def __str__(self) -> str:
        return f"{self.value!r}{'%' * self.percent}"

    def at(self, level: float) -> float:
        """In the data's unit, at this concentration."""
        return self.value * abs(level) / 100 if self.percent else self.value

    def words(self, unit: str) -> str:
        return with_unit(exact(self.value), "%" if self.percent else unit)


def _read(typed: Any) -> Size:
    text = str(typed).strip()
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise UserError(
            f'"{text}" is not a size. Give a number above 0 in the unit of the results, such as '
            "`0.3`, or a percentage, such as `7.5%`."
        )
    return Size(value, text.endswith("%"))


Amount = Annotated[
    Size,
    PlainValidator(_read),
    PlainSerializer(str, return_type=str),
    WithJsonSchema({"type": ["number", "string"], "examples": [0.3, "7.5%"]}),
]
