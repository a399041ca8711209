"""How far one group's missing outcomes must lie from their imputations to change the conclusion.

References
----------
Cro and others (2020), Stat. Med. 39, 2815-2842.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from twinfer.config.model import ModelSettings
from twinfer.data import Data
from twinfer.formula.design import evaluate
from twinfer.regression.facts import Effect, Shift, Tipping
from twinfer.regression.fitted import Fitted
from twinfer.regression.missing.pooling import Imputed, Pooled
from twinfer.results import Results, as_facts

_MOST_EFFECTS = 3
_STEPS = 5
_ROUND_STEPS = np.array([1, 2, 2.5, 5, 10])
# No shift is tried beyond this many SDs, or this ratio.
_FARTHEST = 10
_COLUMNS = ["estimate", "std_error", "lower", "upper"]

Measured = Callable[[Fitted, list[Effect]], pd.DataFrame]
"""Effects of the focus with the limits that the answer quotes, on the scale of any margin."""


class _Shifter:
    """Moves the imputed outcomes of some rows, in every set."""

    def __init__(
        self, fit: Pooled, family: Imputed, column: str, rows: pd.Series, ratios: bool
    ) -> None:
        self.fit, self.family, self.column, self.rows = fit, family, column, rows.to_numpy()
        values, self.levels = fit.basis.frame[self.column], list[str]()
        self.scale: Shift = "ratio" if ratios else "difference"
        if values.dtype == float:
            self.farthest = math.log(_FARTHEST) if ratios else _FARTHEST * values.std()
        else:
            self.levels = list(values.cat.categories)
            self.scale = "share" if len(self.levels) == 2 else "levels"
            self.farthest = len(self.levels) - 1

    def _shifted(self, data: Data, shift: float, at: int) -> Data:
        """Whole numbers are rounded up or down by chance, which is the same for every shift."""
        frame, response = data.frame.copy(deep=False), self.fit.basis.design.formula.response
        column, chance = frame[self.column].values, np.random.default_rng(at).random(len(frame))
        if isinstance(column, pd.Categorical):
            codes = np.floor(column.codes + shift * self.rows + chance).clip(0, self.farthest)
            frame[self.column] = pd.Categorical.from_codes(codes.astype(int), dtype=column.dtype)
        elif self.scale == "ratio":
            moved = column * np.exp(shift * self.rows)
            frame[self.column] = np.floor(moved + chance) if response.column else moved
        else:
            frame[self.column] = moved = column + shift * self.rows
            # A transform may have no value beyond the range observed.
            lost = ~np.isfinite(evaluate(response, frame))
            frame[self.column] = np.where(lost, moved.clip(column.min(), column.max()), moved)
        return replace(data, frame=frame)

    def refit(self, shift: float, sets: int | None = None) -> Pooled:
        family, confidence = self.family, self.fit.confidence
        each = zip(family.whole.completed(), family.bases(self.fit.basis), strict=True)
        return Pooled(
            family.family_of(self._shifted(data, shift, at)).fit(basis, confidence, brief=True)
            for at, (data, basis) in enumerate(islice(each, sets))
        )


def tipping_points(
    fit: Pooled,
    family: Imputed,
    settings: ModelSettings,
    effects: list[Effect],
    measured: Measured,
    *,
    ratios: bool,
) -> Results:
    """The outcomes shifted are those of the level compared or, if it lacks none, its reference."""
    frame = family.whole.frame
    outcome = [c for c in fit.basis.design.formula.response.columns if c in family.whole.donors]
    curves, points = [], []
    references = [effect.levels and effect.levels[1] for effect in effects]
    wanted = [at for at, own in enumerate(references) if outcome and own == references[0]]
    for at in wanted[:_MOST_EFFECTS]:
        effect = effects[at]
        gaps, focus = frame[outcome[0]].isna(), frame[effect.column]
        groups = {level: focus == level for level in effect.levels or ()}
        for group, rows in (groups or {"": focus > focus.median()}).items():
            shifter = _Shifter(fit, family, outcome[0], gaps & rows, ratios)

            def estimate(own: Fitted, at: int = at) -> pd.Series:
                return measured(own, effects)[_COLUMNS].iloc[at]

            if shifter.rows.any() and (found := _search(shifter, estimate, settings)):
                curves.append(found[0].assign(effect=effect.name)[["effect", *found[0]]])
                keys = {"effect": effect.name, "group": group, "n": int(shifter.rows.sum())}
                points.append(keys | found[1])
                break
    if not points:
        return Results()
    tables = {
        "tipping": pd.concat(curves, ignore_index=True),
        "tipping_points": pd.DataFrame(points),
    }
    return Results(tables, as_facts(Tipping(shifter.scale, outcome[0], shifter.levels)))


def _search(
    shifter: _Shifter, estimate: Callable[[Fitted], pd.Series], settings: ModelSettings
) -> tuple[pd.DataFrame, dict[str, object]] | None:
    """The conclusion is whether the interval clears the margin, if there is one, or no effect."""
    curve, farthest = {0.0: (start := estimate(shifter.fit))}, shifter.farthest
    bound, side = 0.0, math.copysign(1, start["estimate"])
    for test, low, high in settings.claims:
        if test == "non_inferiority":
            bound, side = (low, 1) if math.isinf(high) else (high, -1)

    def room(shift: float) -> float:
        return side * (curve[shift]["lower" if side > 0 else "upper"] - bound)

    probe = farthest / (2 if shifter.levels else 10)
    high, low = (estimate(shifter.refit(way * probe, 2))["estimate"] for way in (1, -1))
    slope, clear = side * (high - low) / (2 * probe), room(0) > 0
    if not abs(slope * farthest) > 1e-6 * start["std_error"]:
        return None
    way = math.copysign(1, -slope if clear else slope)
    reach = 1.25 * max(abs(room(0)), start["std_error"] / 2) / abs(slope)
    step, last, point = _round_step(min(reach, farthest) / _STEPS), 0.0, math.nan
    while abs(last) < farthest and (math.isnan(point) or len(curve) <= _STEPS):
        size = abs(last) + step * 2 ** max(0, len(curve) - _STEPS - 1)
        earlier, last = last, way * min(float(f"{size:.12g}"), farthest)
        curve[last] = estimate(shifter.refit(last))
        if math.isnan(point) and (room(last) > 0) != clear:
            point = earlier + (last - earlier) * room(earlier) / (room(earlier) - room(last))
    shown = np.exp if shifter.scale == "ratio" else np.asarray
    table = pd.DataFrame(curve.values(), pd.Index(shown([*curve]), name="shift")).reset_index()
    ends = {"shift": float(shown(point)), "farthest": float(shown(last))}
    return table, {"bound": bound, "clear": clear, **ends}


def _round_step(least: float) -> float:
    steps = 10.0 ** math.floor(math.log10(least)) * _ROUND_STEPS
    return float(steps[steps >= 0.999 * least][0])
