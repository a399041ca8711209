"""Data and amounts of work that an analysis of stability refuses."""

from twinfer.config.resampling import FEWEST_RESAMPLES
from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formula.terms import parse_formula
from twinfer.kinds.stability.model import Model, build_model
from twinfer.kinds.stability.procedure import full_fit
from twinfer.kinds.stability.settings import Settings
from twinfer.resampling.engine import Units

# About an hour's arithmetic, and about a gigabyte of coefficients.
_MOST_WORK = 3e13
_MOST_COEFFICIENTS_KEPT = 3e7


def check(data: Data, settings: Settings) -> None:
    Units.of(data.frame, settings.strata, settings.cluster)
    name = parse_formula(settings.formula).response.column
    words = settings.family == "gaussian" and name and data.frame[name].dtype != float
    if words and data.frame[name].nunique() == 2:
        raise UserError(f'The outcome "{name}" has two values. Add `family: binomial`.', "formula")
    model = build_model(data, settings)
    _require_bearable_work(model, settings)
    if settings.family == "gaussian" and not full_fit(model, settings).usable[0]:
        raise UserError(
            f'The terms predict "{model.design.formula.response.name}" exactly, '
            "so no term can be tested. Check that none of them is computed from it.",
            "formula",
        )


def _require_bearable_work(model: Model, settings: Settings) -> None:
    width, rows = model.columns.shape
    steps = 1
    if settings.family == "binomial":
        steps = (len(model.contains) + 2) * (2 if settings.selection == "significance" else 5)
    work = steps * (rows * (100 + width**2) + 20 * width**3)
    most = int(min(_MOST_WORK / work, _MOST_COEFFICIENTS_KEPT / width))
    if settings.resamples > most:
        fewer = f"set `resamples` to {most} or fewer, " if most >= FEWEST_RESAMPLES else ""
        raise UserError(
            f"{settings.resamples:,} resamples of {rows:,} rows and {width - 1} coefficients would "
            f"take hours, or too much memory. To make it smaller, {fewer}remove terms, or keep "
            "fewer rows with `where`.",
            "resamples",
        )
