"""Claims of non-inferiority and equivalence, which any kind can make about its leading estimate."""

import math
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from twinfer.config.base import Block, OneOrMore
from twinfer.errors import UserError


class Claim(NamedTuple):
    """That the true value lies between two bounds, which for a ratio are logarithms."""

    test: Literal["non_inferiority", "equivalence"]
    low: float
    high: float


class MarginSettings(Block):
    """A kind's `Settings` inherit these, and say whether its estimates are ratios."""

    margin: float | None = None
    """How much worse than the reference a group may be, and be non-inferior. It needs `better`."""
    better: Literal["higher", "lower"] | None = None
    """Which direction of the outcome is good."""
    equivalence: Annotated[OneOrMore[float], Field(max_length=2)] | None = None
    """Differences that count as equivalent: `2` for −2 to 2, or `[low, high]`."""

    @property
    def on_ratio_scale(self) -> bool:
        raise NotImplementedError

    @property
    def claims(self) -> list[Claim]:
        analysed = math.log if self.on_ratio_scale else float
        claims = []
        if self.margin is not None:
            size = abs(analysed(self.margin))
            bounds = (-size, math.inf) if self.better == "higher" else (-math.inf, size)
            claims.append(Claim("non_inferiority", *bounds))
        if self.equivalence:
            low, high = (abs(analysed(self.equivalence[end])) for end in (0, -1))
            claims.append(Claim("equivalence", -low, high))
        return claims

    @property
    def needs_stated_reference(self) -> bool:
        """Whether a verdict would change if the groups changed places."""
        return any(not math.isclose(-low, high) for _, low, high in self.claims)

    def require_shares(self) -> None:
        """For an outcome that is an event, where a margin that is no ratio is between risks."""
        for claim in () if self.on_ratio_scale else self.claims:
            if (size := max(abs(end) for end in claim[1:] if math.isfinite(end))) >= 1:
                raise UserError(
                    f"Found {size:g}, but a difference of risks is less than 1. For {size:g} "
                    f"percentage points, give {size / 100:g}. For a ratio, set "
                    "`measure: risk_ratio`.",
                    "margin" if claim.test == "non_inferiority" else "equivalence",
                )

    @model_validator(mode="after")
    def _check_claims(self) -> Self:
        ratio = self.on_ratio_scale
        size = "a ratio above 1, such as 1.25" if ratio else "a size above 0, such as 2"
        null = 1 if ratio else 0
        if self.margin is not None:
            if self.better is None:
                message = "A margin needs a direction. Add `better: higher` or `better: lower`."
                raise UserError(message, "better")
            if self.margin <= 0 or self.margin == null:
                message = f"Found {self.margin:g}. Give {size}; `better` sets its direction."
                raise UserError(message, "margin")
        for key, given in (("margin", [self.margin]), ("equivalence", self.equivalence or [])):
            if ratio and len(given) == 1 and given[0] and not 0.5 <= given[0] < 20:
                message = f"Found {given[0]:g}, but on the log scale this is a ratio, not a share."
                raise UserError(f"{message} To allow 25% more or 20% less, give 1.25.", key)
        match self.equivalence:
            case [bound] if bound <= 0 or bound == null:
                raise UserError(f"Found {bound:g}. Give {size}, or [low, high].", "equivalence")
            case [low, high] if not low < null < high or (ratio and low <= 0):
                example = "[0.8, 1.25]" if ratio else "[-1, 2]"
                message = f"The bounds must lie on either side of {null}, such as {example}."
                raise UserError(message, "equivalence")
        return self
