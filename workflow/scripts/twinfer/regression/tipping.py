"""How far one group's missing outcomes must lie from their imputations to change the conclusion.

References
----------
Cro and others (2020), Stat. Med. 39, 2815-2842.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from twinfer.config.model import ModelSettings
from twinfer.data import Data
from twinfer.formula.design import evaluate
from twinfer.regression.facts import Effect, Shift, Structure, Tipping
from twinfer.regression.pooling import Imputed, Pooled
from twinfer.results import Results, as_facts

_MOST_EFFECTS = 3
_STEPS = 5
_ROUND_STEPS = np.array([1, 2, 2.5, 5, 10])
# No shift is tried beyond this many SDs, or this ratio.
_FARTHEST = 10


@dataclass(frozen=True)
class _Shifter:
    """Moves the imputed outcomes of some rows, in every set."""

    fit: Pooled
    family: Imputed
    column: str
    rows: np.ndarray
    ratios: bool

    @cached_property
    def _values(self) -> pd.Series:
        return self.fit.basis.frame[self.column]

    @property
    def scale(self) -> Shift:
        if self._values.dtype != float:
            return "share" if self._values.nunique() == 2 else "levels"
        return "ratio" if self.ratios else "difference"

    @property
    def farthest(self) -> float:
        if self._values.dtype != float:
            return self._values.nunique() - 1
        return math.log(_FARTHEST) if self.ratios else _FARTHEST * self._values.std()

    def _shifted(self, data: Data, shift: float, at: int) -> Data:
        """Whole numbers are rounded up or down by chance, which is the same for every shift."""
        column, chance = data.frame[self.column], np.random.default_rng(at).random(len(self.rows))
        response = self.fit.basis.design.formula.response
        if column.dtype != float:
            codes = np.floor(column.array.codes + shift + chance).clip(0, self.farthest)
            moved = pd.Categorical.from_codes(codes.astype(int), dtype=column.dtype)
        elif not self.ratios:
            moved = column.to_numpy() + shift
            # A transform may have no value beyond the range observed.
            lost = ~np.isfinite(evaluate(response, data.frame.assign(**{self.column: moved})))
            moved = np.where(lost, moved.clip(column.min(), column.max()), moved)
        else:
            moved = column.to_numpy() * math.exp(shift)
            moved = np.floor(moved + chance) if response.column else moved
        return replace(
            data, frame=data.frame.assign(**{self.column: column.mask(self.rows, moved)})
        )

    def estimate(self, row: np.ndarray, shift: float, sets: int | None = None) -> pd.DataFrame:
        family, count = self.family, range(sets or self.fit.sets)
        each = zip(count, family.whole.completed(), family.bases(self.fit.basis), strict=False)
        fits = (
            family.family_of(self._shifted(data, shift, at)).fit(
                basis, self.fit.confidence, brief=True
            )
            for at, data, basis in each
        )
        return Pooled(fits).estimates(row[None])


def tipping_points(
    fit: Pooled, family: Imputed, settings: ModelSettings, results: Results, *, ratios: bool
) -> Results:
    """For the focus's effects. Where it interacts with another predictor, at that one's last."""
    structure, frame = results.fact(Structure), family.whole.frame
    outcome = [c for c in fit.basis.design.formula.response.columns if c in family.whole.donors]
    own = [effect for effect in structure.effects if effect.column == structure.focus != ""]
    if not (own and outcome):
        return Results()
    gaps, focus = frame[outcome[0]].isna().to_numpy(), frame[structure.focus]
    curves, found = [], []
    for effect in [effect for effect in own if effect.within == own[-1].within][:_MOST_EFFECTS]:
        groups = (
            {"": focus > focus.median()}
            if not effect.levels
            else {g: focus == g for g in effect.levels}
        )
        for group, rows in groups.items():
            if (rows := gaps & rows.to_numpy()).any():
                shifter = _Shifter(fit, family, outcome[0], rows, ratios)
                if searched := _search(shifter, effect, group, settings, results):
                    curves.append(searched[0])
                    found.append(searched[1])
                    break
    if not found:
        return Results()
    outcomes = frame[outcome[0]]
    levels = [] if outcomes.dtype == float else list(outcomes.cat.categories)
    tables = {
        "tipping": pd.concat(curves, ignore_index=True),
        "tipping_points": pd.DataFrame(found),
    }
    return Results(tables, as_facts(Tipping(shifter.scale, outcome[0], levels)))


def _search(
    shifter: _Shifter, effect: Effect, group: str, settings: ModelSettings, results: Results
) -> tuple[pd.DataFrame, dict[str, object]] | None:
    """The conclusion is that the interval clears a margin of non-inferiority, or else no effect."""
    row = results.arrays["effects"][results.fact(Structure).effects.index(effect)]
    start, lead = (
        shifter.fit.estimates(row[None]),
        results.row("estimates", effect=effect.name, model="adjusted"),
    )
    bound, side = 0.0, math.copysign(1, lead["estimate"])
    for test, low, high in settings.model_claims:
        if test == "non_inferiority":
            bound, side = (low, 1) if math.isinf(high) else (high, -1)
    # Limits that allow for several comparisons stay as much wider as they are in the answer.
    widening = (lead["upper"] - lead["estimate"]) / (start["upper"][0] - start["estimate"][0])

    def widened(table: pd.DataFrame, shift: float) -> dict[str, float]:
        estimate, error, upper = table.loc[0, ["estimate", "std_error", "upper"]]
        reach = widening * (upper - estimate)
        limits = {"lower": estimate - reach, "upper": estimate + reach}
        return {"shift": shift, "estimate": estimate, "std_error": error, **limits}

    def room(found: dict[str, float]) -> float:
        return side * (found["lower" if side > 0 else "upper"] - bound)

    probe = shifter.farthest / (2 if shifter.scale in ("share", "levels") else 10)
    high, low = (shifter.estimate(row, way * probe, 2)["estimate"][0] for way in (1, -1))
    curve, slope = [widened(start, 0.0)], side * (high - low) / (2 * probe)
    if not abs(slope * shifter.farthest) > 1e-6 * curve[0]["std_error"] or math.isnan(widening):
        return None
    holds = room(curve[0]) > 0
    way = math.copysign(1, -slope if holds else slope)
    step = (
        min(
            max(abs(room(curve[0])), curve[0]["std_error"] / 2) * 1.25 / abs(slope),
            shifter.farthest,
        )
        / _STEPS
    )
    power = 10 ** math.floor(math.log10(step))
    step, size, point = power * _ROUND_STEPS[power * _ROUND_STEPS >= step * 0.999][0], 0.0, math.nan
    while size < shifter.farthest and (math.isnan(point) or len(curve) <= _STEPS):
        size = min(size + step * 2 ** max(0, len(curve) - _STEPS - 1), shifter.farthest)
        curve.append(widened(shifter.estimate(row, way * size), round(way * size, 12)))
        before, after = map(room, curve[-2:])
        if math.isnan(point) and (after > 0) != holds:
            earlier = curve[-2]["shift"]
            point = earlier + (way * size - earlier) * before / (before - after)
    table = pd.DataFrame(curve)
    ends = {"shift": point, "farthest": way * size}
    if shifter.scale == "ratio":
        table["shift"], ends = np.exp(table["shift"]), {k: math.exp(v) for k, v in ends.items()}
    table.insert(0, "effect", effect.name)
    keys = {"effect": effect.name, "group": group, "n": int(shifter.rows.sum())}
    return table, keys | {"bound": bound, "clear": holds} | ends
