"""Estimates in words. An estimate keeps its sign, so it always lies between its limits."""

import math
from collections.abc import Sequence
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.present.posterior import under


def in_unit(found: Estimate) -> Estimate:
    """As readers see it: a share as a percentage, and a difference of shares in points."""
    if found.measure.scale != "share":
        return found
    unit = "%" if found.measure.null is None else "percentage points"
    return replace(found.times(100), measure=replace(found.measure, scale="linear", unit=unit))


def interval_name(found: Estimate) -> str:
    """`95% CI`, `95% CrI`."""
    return f"{fmt.level_percent(found.level)} {'CI' if found.prior is None else 'CrI'}"


def p_of(found: Estimate) -> str:
    """`p = 0.083`, or nothing if there is no test."""
    known = not math.isnan(found.p_value)
    return fmt.p_equals(found.p_value, log10=found.log10_p_value) if known else ""


def quote(found: Estimate, *, p: bool | str = True, beside: Sequence[Estimate] = ()) -> str:
    """`1.9 ms (95% CI −3.7 to 7.4; p = 0.50)`. As text, `p` qualifies the p: `adjusted`.

    It is rounded like those of its measure that it stands `beside`.
    """
    found = in_unit(found)
    spans, unit = [in_unit(own).span for own in (found, *beside)], found.measure.unit
    value, lower, upper = fmt.alike(spans, **found.measure.rounding)[0]
    parts, sign = [], "%" * (unit == "%")
    if not lower == upper == fmt.ABSENT:
        parts.append(f"{interval_name(found)} {lower}{sign} to {upper}{sign}")
    if p and p_of(found):
        parts.append(p_of(found) if p is True else f"{p} {p_of(found)}")
    text = fmt.with_unit(value, unit)
    return f"{text} ({'; '.join(parts)})" if parts else text


def named_quote(found: Estimate, *, p: bool | str = True) -> str:
    """`odds ratio 0.54 (95% CI 0.35 to 0.83; p = 0.005)`."""
    return f"{found.measure.name} {quote(found, p=p)}"


def comparison(quantity: str, group: str, reference: str, found: Estimate) -> str:
    """`mean pain was lower for A than for B: difference −1.2 (95% CI …)`.

    It claims a direction only if the whole interval shows one. `quantity` ends in its verb.
    """
    if side := {1: "higher", -1: "lower"}.get(found.direction):
        claim = f"{quantity} {side} for {group} than for {reference}"
    elif math.isnan(found.lower) and math.isnan(found.upper):
        claim = f"{quantity} compared for {group} vs {reference}, with no interval"
    else:
        claim = f"{quantity} not clearly higher or lower for {group} than for {reference}"
    return f"{claim}: {named_quote(found, p=True)}"


def posterior_sentence(subject: str, posteriors: Sequence[Estimate]) -> str:
    """`The Bayesian difference was 1.9 ms (95% CrI −3.9 to 7.6) under the default priors.`"""
    answers = [f"{quote(found)} {under(found.prior or '')}" for found in posteriors]
    return f"The Bayesian {subject} was {fmt.listing(answers)}." if answers else ""
