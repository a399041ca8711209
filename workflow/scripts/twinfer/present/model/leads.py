"""A model's leading estimates, for an analysis of many outcomes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from twinfer import formatting as fmt
from twinfer.present.lead import Lead
from twinfer.present.levels import named
from twinfer.present.margins import Verdict
from twinfer.present.model.view import ModelView
from twinfer.regression.facts import Effect

_MOST_GROUPS = 3


def model_leads(model: ModelView) -> Iterator[Lead]:
    """The effects of the first predictor, or of the one in focus."""
    view, column = model.view, next(iter(model.predictors), "")
    effects, (groups, summary) = model.leading.shown(column), _groups(model, column)
    lead, others = model.leading, model.labels(model.adjusted_for(column), most=8)
    margins = partial(view.results.rows, "margins")
    for effect in effects:
        found, contrast = lead.estimates(effect), effect.name.removeprefix(f"{column}: ")
        saved = view.estimates("estimates", model.measure, effect=effect.name, model="adjusted")
        logged = bool(model.base) and found[0].measure == model.measure
        yield Lead(
            replace(found[0], term=model.row_label(effect)[1], method=""),
            contrast,
            saved[0] if logged else None,
            model.base if logged else None,
            _about(model, effect) if len(effects) == 1 else f"by {view.label(column)}",
            groups if not effect.within else {},
            summary,
            sd=float(model.fit.get("sigma", "nan")),
            note=f"Within an outcome, p and intervals are {model.adjustment}-adjusted."
            * effect.simultaneous,
            remark=f"Estimates are adjusted for {others}." * bool(others),
            posteriors=[each for each in found if each.prior],
            verdicts=[
                Verdict(claim, lead.effect_scale(lead.simultaneous(row)), "", "")
                for claim in model.settings.claims
                for row in margins(contrast=contrast, test=claim.test).to_dict("records")
            ],
        )


def _about(model: ModelView, effect: Effect) -> str:
    levels = [named(model.view, effect.column, level) for level in effect.levels or ()]
    return f"between {fmt.listing(levels)}" if levels else f"by {model.view.label(effect.column)}"


def _groups(model: ModelView, factor: str) -> tuple[dict[str, str], str]:
    rows = model.results.rows("means", factor=factor).to_dict("records")
    if not 0 < len(rows) <= _MOST_GROUPS:
        return {}, ""
    what = model.tallied(rows[0])
    # Beside an outcome's name and unit, a bare count would pass for its value.
    cells = {
        named(model.view, factor, row["level"]): "n\xa0=\xa0" * (what == "n") + model.tally(row)
        for row in [*rows[1:], rows[0]]
    }
    return cells, "the number analysed" if what == "n" else f"the observed {what}"
