"""Everything that is found for one group of reference values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from twinfer.kinds.reference_interval import choice, methods
from twinfer.kinds.reference_interval.methods import Limits
from twinfer.kinds.reference_interval.outliers import OUTER, Screen, dixon_reed
from twinfer.kinds.reference_interval.resample import Replicates, resample
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.kinds.reference_interval.tally import Tally
from twinfer.resampling.intervals import Bounds, Distribution
from twinfer.stats.order_statistics import recording_step

Row = dict[str, Any]

_BY_FORMULA = {
    "nonparametric": ["rank"],
    "parametric": ["normal", "exact"],
    "box_cox": ["profile"],
    "robust": [],
}
_MOST_FAILED = 0.1


@dataclass(frozen=True)
class Group:
    used: np.ndarray
    """The values behind the limits, in rising order."""
    flagged: np.ndarray
    """Which of the values given are beyond the fences."""
    gross: np.ndarray
    """Which are beyond the outer fences."""
    dixon_reed: np.ndarray
    fences: np.ndarray
    shape: choice.Shape
    leading: choice.Choice
    limits: list[Row]


def establish(ordered: np.ndarray, settings: Settings, seed: np.random.SeedSequence) -> Group:
    """`ordered` holds −∞ for each value below the detection limit."""
    removing = settings.outliers == "remove"
    # Degenerate resamples and limits beyond a scale's end become NaN or ∞, and get a note.
    with np.errstate(all="ignore"):
        screen = Screen(Tally.of(ordered))
        fences = screen.fences()
        flagged = screen.outside(ordered, fences)
        used = ordered[~flagged] if removing else ordered
        found = methods.estimate(used, settings)
        limits = {name: own for name, own in found.items() if isinstance(own, Limits)}
        replicates = resample(ordered, limits, screen if removing else None, settings, seed)
        shape = choice.shape_of(used, limits)
        leading = choice.choose(used, limits, shape, removing=removing)
        step, rows = recording_step(ordered), []
        for name, own in found.items():
            rows += _rows(name, own, replicates.get(name), step, settings)
        far = screen.outside(ordered, screen.fences(OUTER))
    apart = np.zeros(len(ordered), dtype=bool)
    if len(measured := np.flatnonzero(np.isfinite(ordered))) > 2:
        apart[measured[[0, -1]]] = dixon_reed(ordered[measured])
    return Group(used, flagged, far, apart, fences, shape, leading, rows)


def _rows(
    method: str, own: Limits | str, drawn: Replicates | None, step: float, settings: Settings
) -> list[Row]:
    rows = []
    for index, limit in enumerate(settings.shares):
        if isinstance(own, str) or drawn is None:
            estimate = np.nan
            bounds = dict.fromkeys(
                [*_BY_FORMULA[method], "percentile", "bca"], Bounds(note=str(own))
            )
        else:
            estimate = own.estimates[index]
            bounds = {name: Bounds(note=note) for name, note in own.notes.items()}
            bounds |= {name: Bounds(*ends[index]) for name, ends in own.bounds.items()}
            spread = Distribution(estimate, drawn.values[index], settings.confidence)
            if len(spread.ordered) < (1 - _MOST_FAILED) * settings.resamples:
                failed = Bounds(note="Too many resamples have too few different values.")
                bounds |= {"percentile": failed, "bca": failed}
            else:
                bca = spread.bca(drawn.accelerations[index], step)
                bounds |= {"percentile": spread.percentile(), "bca": bca}
        rows += [
            {"method": method, "limit": limit, "interval": name} | _cells(method, estimate, ends)
            for name, ends in bounds.items()
        ]
    return rows


def _cells(method: str, estimate: float, bounds: Bounds) -> Row:
    """Leave empty what lies off the measuring scale or the transformed one, and say so."""
    cells = np.array([estimate, bounds.lower, bounds.upper])
    off_scale, note = np.isinf(cells), bounds.note
    if method == "box_cox" and estimate in (0, np.inf):
        off_scale[:], note = True, "The limit lies beyond the end of the transformed scale."
    elif off_scale.any() and method == "box_cox":
        note = "These values set no upper bound."
    elif off_scale.any():
        note = "A limit or bound that rests on a value below the detection limit is not determined."
    estimate, lower, upper = np.where(off_scale, np.nan, cells)
    return {"estimate": estimate, "lower": lower, "upper": upper, "note": note}
