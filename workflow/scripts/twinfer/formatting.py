"""The one place where numbers become text for readers."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import ROUND_HALF_UP, Context, Decimal

ABSENT = "–"
_PLAIN_WORD = re.compile(r"(a |[a-z][a-zà-ÿ]+\b)")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
PLURAL_UNIT = re.compile(r"(year|month|week|day|hour|minute|second|(?:percentage )?point|unit)s")
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SMALLEST_P = ContextVar("smallest_p", default=0.001)
_HALF_UP = Context(prec=700, rounding=ROUND_HALF_UP)


def _rounded(value: float, decimals: int) -> float:
    """Halves go away from zero, as they do by hand: 12.5 is 13, and 2.675 is 2.68."""
    typed = Decimal(f"{value:.15g}")
    return float(typed.quantize(Decimal(1).scaleb(-decimals), context=_HALF_UP)) + 0.0


def _power_of_ten(mantissa: str, exponent: int) -> str:
    return f"{mantissa} × 10{str(exponent).translate(RAISED)}"


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def number(value: float, precision: float | None = None, *, digits: int = 3) -> str:
    """Round to the second significant digit of `precision`, such as a standard error.

    Without a usable precision, keep `digits` significant digits, and every digit before the point.
    """
    if value is None or math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if precision and math.isfinite(precision):
        decimals = 1 - _magnitude(precision)
        if value:
            decimals = min(decimals, 14 - _magnitude(value))
    else:
        decimals = digits - 1 - _magnitude(float(f"{value:.{digits}g}")) if value else 0
    rounded = _rounded(value, max(decimals, 0))
    if rounded and not (1e-4 if decimals > 6 else 0) <= abs(rounded) < 1e15:
        places = max(_magnitude(rounded) + decimals, 0)
        mantissa, exponent = f"{rounded:.{places}e}".split("e")
        return _power_of_ten(mantissa, int(exponent)).replace("-", "−")
    if not rounded and decimals > 6:
        return "0"
    return f"{rounded:,.{max(decimals, 0)}f}".replace("-", "−")


def exact(value: float, digits: int = 12) -> str:
    """A value that the user typed or measured, with no digit added, nor lost up to `digits`."""
    return f"{float(f'{value:.{digits}g}'):,.12g}".replace("-", "−")


def count(value: float, noun: str = "", plural: str = "") -> str:
    """`1 row`, `2,467 rows`."""
    word = noun if value == 1 or not noun else plural or f"{noun}s"
    return f"{round(value):,} {word}".rstrip()


def ordinal(value: float) -> str:
    """`2.5th`, `72nd`, `11th`."""
    text = exact(value)
    plain = "." in text or text.endswith(("11", "12", "13"))
    return text + ("th" if plain else {"1": "st", "2": "nd", "3": "rd"}.get(text[-1], "th"))


def with_unit(text: str, unit: str) -> str:
    if text in ("1", "−1") and (plural := PLURAL_UNIT.fullmatch(unit)):
        unit = plural[1]
    return f"{text}{'' if unit[:1] in ('', '%') else ' '}{unit}"


def heading(label: str, unit: str) -> str:
    """`weight (kg)`, for an axis or a column."""
    return f"{label} ({unit})" if unit else label


def _precision(lower: float, upper: float, signed: bool = True) -> float | None:
    """Half the width of an interval, or less where a limit just beside zero must keep its sign."""
    if not (math.isfinite(lower) and math.isfinite(upper)):
        return None
    half_width, nearest = abs(upper - lower) / 2, min(abs(lower), abs(upper)) * signed
    return max(min(half_width, 10 * nearest), half_width / 100) if nearest else half_width


def point(
    value: float, lower: float, upper: float, *, ratio: bool = False, signed: bool = True
) -> str:
    """An estimate or a limit, rounded to suit its interval. It is `signed` if 0 means no effect.

    A ratio's interval may span many powers of ten, so there each number keeps digits of its own.
    """
    if ratio and value == 0:
        return "0"
    if not (ratio and value > 0):
        return number(value, _precision(lower, upper, signed))
    logs = (math.log(end) if end > 0 else math.nan for end in (lower, upper))
    relative = min(0.1, _precision(next(logs), next(logs), signed) or 0.1)
    return number(value, min(relative, value) if value < 10 else relative * value)


def interval(lower: float, upper: float, *, ratio: bool = False, signed: bool = True) -> str:
    """`−3.7 to 7.4`."""
    if math.isnan(lower) and math.isnan(upper):
        return ABSENT
    ends = (point(end, lower, upper, ratio=ratio, signed=signed) for end in (lower, upper))
    return " to ".join(ends)


def estimate(
    value: float,
    lower: float,
    upper: float,
    *,
    unit: str = "",
    level: float | None = None,
    kind: str = "CI",
    ratio: bool = False,
    signed: bool = True,
) -> str:
    """`1.9 ms (95% CI −3.7 to 7.4)`, or without a level `1.9 (−3.7 to 7.4)`."""
    text = with_unit(point(value, lower, upper, ratio=ratio, signed=signed), unit)
    if math.isnan(lower) and math.isnan(upper):
        return text
    lead = f"{level_percent(level)} {kind} " if level else ""
    return f"{text} ({lead}{interval(lower, upper, ratio=ratio, signed=signed)})"


def alike(
    rows: Sequence[tuple[float, float, float]], *, ratio: bool = False, signed: bool = True
) -> list[list[str]]:
    """Each estimate and its two limits, rounded alike where their precisions are close."""
    precisions = [p for _, lower, upper in rows if (p := _precision(lower, upper, signed))]
    if ratio or not precisions or max(precisions) > 10 * min(precisions):
        return [[point(x, *row[1:], ratio=ratio, signed=signed) for x in row] for row in rows]
    return [[number(value, min(precisions)) for value in row] for row in rows]


def estimates(
    rows: Sequence[tuple[float, float, float]], *, ratio: bool = False, signed: bool = True
) -> list[str]:
    """A column of estimates with their limits."""
    return [
        value if lower == upper == ABSENT else f"{value} ({lower} to {upper})"
        for value, lower, upper in alike(rows, ratio=ratio, signed=signed)
    ]


def level_percent(level: float) -> str:
    """`95%`, `97.5%`."""
    return f"{100 * level:.6g}%"


def percent(share: float, decimals: int = 0) -> str:
    """A share as a percentage that reads 0 or 100 only when it is."""
    if not math.isfinite(share):
        return number(share)
    step = 10.0**-decimals
    if 0 < 100 * share < step / 2:
        return f"<{step:.{decimals}f}%"
    if share < 1 and _rounded(100 * share, decimals) == 100:
        return f">{100 - step:.{decimals}f}%"
    return f"{_rounded(100 * share, decimals):,.{decimals}f}%".replace("-", "−")


def probability(value: float) -> str:
    """A probability estimated from draws, which cannot show that it is 0 or 1."""
    if value < 0.001:
        return "<0.1%"
    if value > 0.999:
        return ">99.9%"
    return percent(value, 0 if 0.1 <= value <= 0.9 else 1)


@contextmanager
def smallest_p(smallest: float) -> Iterator[None]:
    """Within this, a p below `smallest` reads `<` that. With 0, every p is given in full."""
    token = _SMALLEST_P.set(smallest)
    try:
        yield
    finally:
        _SMALLEST_P.reset(token)


def p_value(p: float, *, log10: float | None = None, floor: float = 1e-300) -> str:
    """`0.083`, `0.005`, `<0.001`. `floor` is the least p that the method resolves.

    Pass `log10` where it is known, for a p too small for a float.
    """
    if p is None or math.isnan(p):
        return ABSENT
    smallest = _SMALLEST_P.get()
    if not smallest and log10 is not None and -math.inf < log10 < -300:
        exponent = math.floor(log10 + 0.002)
        return _power_of_ten(f"{10 ** (log10 - exponent):.1f}", exponent)
    if p < (floor := max(smallest, floor)):
        return f"<{number(floor, digits=1)}"
    if p > 0.995:
        return ">0.99"
    digits = 1 if min(p, smallest) >= 0.001 and p < 0.0095 else 2
    # A further digit where rounding would land on a customary threshold.
    return number(p, digits=digits + bool(p != float(f"{p:.{digits}g}") in (0.05, 0.025, 0.01)))


def p_equals(p: float, *, log10: float | None = None, floor: float = 1e-300) -> str:
    """`p = 0.083`, `p < 0.001`."""
    text = p_value(p, log10=log10, floor=floor)
    return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


def listing(items: Sequence[str], conjunction: str = "and", most: int | None = None) -> str:
    """`a, b and c`. Methods name everything; elsewhere `most` cuts a long list short."""
    shown = list(items)
    if most and len(items) > most + 1:
        shown[most:] = [f"{len(items) - most:,} others"]
    return f" {conjunction} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def capital(text: str) -> str:
    """Text that starts a sentence. A name such as `pH`, `x` or `dose_mg` keeps its spelling."""
    return text[0].upper() + text[1:] if _PLAIN_WORD.match(text) else text


def without_controls(text: str) -> str:
    """Without the characters that would make an SVG or Word file unreadable."""
    return _NOT_IN_XML.sub("", text)
