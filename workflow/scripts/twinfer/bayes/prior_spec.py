"""Priors as users write them, such as `normal(0, 10)`. Standard library only."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from twinfer.errors import UserError, suggestion

PARAMETERS = {
    "flat": (),
    "normal": ("mean", "sd"),
    "student_t": ("df", "mean", "scale"),
    "half_normal": ("scale",),
    "half_cauchy": ("scale",),
    "gamma": ("shape", "rate"),
    "dirichlet": ("concentration",),
}
_CALL = re.compile(r"\s*([\w-]+)\s*(?:\(([^()]*)\))?\s*")
# Squares and ratios of such numbers stay within floating point.
_LARGEST = 1e100


@dataclass(frozen=True)
class Prior:
    """A family and its parameters, in the order of `PARAMETERS`.

    On a parameter that is positive, `normal` and `student_t` are truncated at zero.
    """

    family: str
    parameters: tuple[float, ...] = ()

    def __str__(self) -> str:
        values = (repr(float(value)).removesuffix(".0") for value in self.parameters)
        return f"{self.family}({', '.join(values)})".removesuffix("()")

    @property
    def proper(self) -> bool:
        return self.family != "flat"

    @property
    def concentration(self) -> float:
        """Of a prior on shares: what it adds to each count. A flat one adds 1."""
        return self.parameters[0] if self.proper else 1.0

    @property
    def tail_power(self) -> float:
        """Far out, the density falls as x to the minus this. Infinite for lighter tails."""
        if self.family == "student_t":
            return self.parameters[0] + 1
        return {"flat": 0, "half_cauchy": 2}.get(self.family, math.inf)

    def in_units(self, scale: float, origin: float = 0.0) -> "Prior":
        """The same prior, on (x − origin) / scale. Only a location may have an origin."""
        convert = {
            "mean": lambda value: (value - origin) / scale,
            "sd": lambda value: value / scale,
            "scale": lambda value: value / scale,
            "rate": lambda value: value * scale,
        }
        named = zip(PARAMETERS[self.family], self.parameters, strict=True)
        return Prior(self.family, tuple(convert.get(name, float)(value) for name, value in named))


JEFFREYS = Prior("dirichlet", (0.5,))


def signature(family: str) -> str:
    """`normal(mean, sd)`."""
    return f"{family}({', '.join(PARAMETERS[family])})".removesuffix("()")


def parse_prior(text: str, families: Sequence[str] = tuple(PARAMETERS)) -> Prior:
    """Read a prior of one of these families.

    >>> parse_prior("Normal(0, 1e1)")
    Prior(family='normal', parameters=(0.0, 10.0))
    """
    call = _CALL.fullmatch(text.replace("−", "-"))
    choices = ", ".join(map(signature, families))
    if not call and text.count("(") > text.count(")"):
        raise UserError(
            f'"{text}" has no closing bracket. Inside {{...}} or [...], YAML splits at commas, '
            'so put the prior in quotes: "normal(0, 10)".'
        )
    if not call:
        raise UserError(f'"{text}" is not a prior. Write one of {choices}.')
    family = call[1].lower()
    if family not in PARAMETERS:
        raise UserError(f'There is no prior called "{call[1]}". {suggestion(family, families)}')
    if family not in families:
        raise UserError(
            f"{family} does not cover the values that this parameter can take. "
            f"Write one of {choices}."
        )
    names = PARAMETERS[family]
    typed = call[2].split(",") if call[2] and call[2].strip() else []
    if len(typed) != len(names):
        raise UserError(f'"{text}" has the wrong number of values. Write {signature(family)}.')
    return Prior(family, tuple(_value(*pair, text) for pair in zip(names, typed, strict=True)))


def _value(name: str, typed: str, text: str) -> float:
    try:
        value = float(typed)
    except ValueError:
        raise UserError(f'In "{text}", the {name} must be a plain number.') from None
    lowest = -_LARGEST if name == "mean" else 1 / _LARGEST
    if name != "mean" and value <= 0:
        raise UserError(f'In "{text}", the {name} must be above zero.')
    if not lowest <= value <= _LARGEST:
        raise UserError(f'In "{text}", the {name} must be between {lowest:g} and {_LARGEST:g}.')
    return value
