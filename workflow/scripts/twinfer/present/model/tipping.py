"""The tipping point in words."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from twinfer import formatting as fmt
from twinfer.present.levels import named
from twinfer.present.model.view import ModelView
from twinfer.regression.facts import Tipping


def compared(model: ModelView, row: Mapping[Any, Any]) -> str:
    """`for A vs B in month 6`, for a row of `tipping_points`."""
    effect = next(effect for effect in model.structure.effects if effect.name == row["effect"])
    return f"{model.comparison(effect)} {model.condition(effect.within)}".strip()


def shifted_group(model: ModelView, row: Mapping[Any, Any]) -> str:
    assert model.focus
    if row["group"]:
        return f"for {named(model.view, model.focus, row['group'])}"
    return f"where {model.view.label(model.focus)} is above its median"


def _shifted(model: ModelView, row: Mapping[Any, Any], shift: float) -> str:
    """`the 12 missing values of pain for A were 2 points higher than imputed`."""
    found, whose = model.results.fact(Tipping), shifted_group(model, row)
    values = (
        f"the {fmt.count(row['n'], 'missing value')} of {model.view.label(found.column)} {whose}"
    )
    were, size = "was" if row["n"] == 1 else "were", fmt.number(abs(shift), digits=2)
    if found.scale == "share":
        before, after = found.levels if shift > 0 else found.levels[::-1]
        share = "all" if abs(shift) == 1 else fmt.percent(abs(shift))
        return f", among {values}, {share} of those imputed as “{before}” were “{after}”"
    if found.scale == "levels" and abs(shift) == len(found.levels) - 1:
        return f" {values} {were} at the {'highest' if shift > 0 else 'lowest'} level"
    if found.scale == "ratio":
        return f" {values} {were} {fmt.number(shift)} times as high as imputed"
    size = (
        f"{size} levels"
        if found.scale == "levels"
        else fmt.with_unit(size, model.view.unit(found.column))
    )
    return f" {values} {were} {size} {'higher' if shift > 0 else 'lower'} than imputed"


def tipping_sentences(model: ModelView) -> Iterator[str]:
    for row in model.results.records("tipping_points") if model.results.has(Tipping) else ():
        several, null = len(model.shown(model.focus or "")) > 1, fmt.exact(model.measure.null or 0)
        interval = "The interval" + f" {compared(model, row)}" * several
        clears, fails = f"exclude {null}", f"include {null}"
        if row["bound"]:
            clears, fails = "show non-inferiority", "fail to show non-inferiority"
        now, then = (clears, fails) if row["clear"] else (fails, clears)
        if math.isnan(row["shift"]):
            yield f"{interval} would still {now} if{_shifted(model, row, row['farthest'])}."
        else:
            shifted = _shifted(model, row, row["shift"])
            yield f"{interval} would {then} if{shifted} (the tipping point)."
