"""Where unequal variances spoil the classical limits, the answer gives HC3's beside them."""

import math
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.kinds.linear_model.phrases import Linear
from twinfer.present.model.part import Part
from twinfer.present.sentences import quote
from twinfer.present.tables import side_by_side, table

HC3 = (
    "MacKinnon JG, White H (1985). Some heteroskedasticity-consistent covariance matrix estimators "
    "with improved finite sample properties. Journal of Econometrics 29, 305–325."
)
_MOST_QUOTED = 3


def unequal_part(model: Linear) -> Part:
    saved = model.view.estimates("estimates", model.measure, "effect", "HC3", model="hc3")
    robust = {each.term: model.effect_scale(each) for each in saved if not math.isnan(each.lower)}
    if not (effects := [effect for effect in model.effects if effect.name in robust]):
        return Part()
    usual = [replace(model.estimates(effect)[0], method="Classical") for effect in effects]
    beside = [replace(robust[e.name], term=own.term) for e, own in zip(effects, usual, strict=True)]
    first, adjusted = model.focus or model.predictors[0], f"{model.adjustment}-adjusted"
    each = [
        f"{quote(robust[e.name], p=adjusted * e.simultaneous or True)} {model.comparison(e)} "
        f"{model.condition(e.within)}".strip()
        for e in effects
        if e.column == first
    ]
    found = f"the {model.measure.name} was {fmt.listing(each)}"
    found = found if 0 < len(each) <= _MOST_QUOTED else "the limits are in a further table"
    title = "Estimates with and without allowance for unequal variances"
    note = f"Limits and p for the contrasts of {model.view.label(first)} are {adjusted}."
    notes = [note] * any(effect.simultaneous for effect in effects)
    return Part(
        [f"The variance was unequal, so those limits may mislead. Allowing for that, {found}."],
        methods=[
            "As the variance was unequal, limits were also found from robust standard errors "
            "(HC3; MacKinnon and White 1985)."
        ],
        tables=[table("hc3", title, side_by_side(usual + beside, "Comparison"), notes)],
        references=[HC3],
    )
