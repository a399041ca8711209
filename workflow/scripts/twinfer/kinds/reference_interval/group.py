"""Everything that is found for one group of reference values."""

from dataclasses import asdict
from typing import Any

import numpy as np

from twinfer.kinds.reference_interval import choice, methods, outliers, ranks
from twinfer.kinds.reference_interval.methods import Limits
from twinfer.kinds.reference_interval.resample import add_bootstrap_bounds
from twinfer.kinds.reference_interval.settings import Settings
from twinfer.kinds.reference_interval.tally import Tally
from twinfer.resampling.intervals import Bounds

_BY_FORMULA = {"nonparametric": ["rank"], "parametric": ["normal", "exact"], "box_cox": ["profile"]}


class Group:
    # Degenerate resamples and limits beyond a scale's end become NaN or ∞, and get a note.
    @np.errstate(all="ignore")
    def __init__(
        self, ordered: np.ndarray, settings: Settings, seed: np.random.SeedSequence
    ) -> None:
        """`ordered` holds −∞ for each value below the detection limit."""
        removing, screen = settings.outliers == "remove", outliers.Screen(Tally.of(ordered))
        self.fences = screen.fences()
        self.flagged = screen.outside(ordered, self.fences)
        marks = outliers.marks(ordered, screen, self.fences)
        self.marks = {name: mark[self.flagged] for name, mark in marks.items()}
        """Columns of `outliers.csv`."""
        used = self.used = ordered[~self.flagged] if removing else ordered
        found = methods.estimate(used, settings)
        limits = {name: own for name, own in found.items() if isinstance(own, Limits)}
        self.shape = choice.shape_of(used, limits)
        lead = self.leading = choice.choose(used, limits, self.shape, settings)
        add_bootstrap_bounds(limits, ordered, screen if removing else None, settings, seed)
        if lead.interval == "tail":
            limits[lead.method].bounds["tail"] = _tail_bounds(used, limits, lead.method, settings)
        self.limits = [
            {"method": method, "limit": limit, "interval": interval}
            | _cells(method, own.estimates[index], bounds[index])
            | {"n": len(used), "leads": (method, interval) == (lead.method, lead.interval)}
            for method, own in ((name, _or_empty(name, own)) for name, own in found.items())
            for index, limit in enumerate(settings.shares)
            for interval, bounds in own.bounds.items()
        ]
        """Rows of `limits.csv`."""

    def summary(self, floor: float, unit: float) -> dict[str, Any]:
        """Its row of `groups.csv`, in the data's own unit."""
        used, outliers = self.used, int(self.flagged.sum())
        row = {"n": len(used), "outliers": outliers, "below_detection": int(np.isinf(used).sum())}
        names = "minimum", "median", "maximum", "detection_limit", "lower_fence", "upper_fence"
        values = unit * np.array([used[0], np.median(used), used[-1], floor, *self.fences])
        measured = dict(zip(names, np.where(np.isinf(values), np.nan, values), strict=True))
        return row | measured | asdict(self.shape) | asdict(self.leading)


def _tail_bounds(
    used: np.ndarray, limits: dict[str, Limits], method: str, settings: Settings
) -> list[Bounds]:
    """Stretched to hold a model's limit and, after removal, the doubt about the fences."""
    found, by_rank = [], limits.get("nonparametric")
    for index, share in enumerate(settings.shares.values()):
        ends = [*ranks.tail_bounds(used, share, settings), limits[method].estimates[index]]
        if settings.outliers == "remove" and by_rank:
            resampled = by_rank.bounds["percentile"][index]
            ends += [resampled.lower, resampled.upper]
        found.append(Bounds(np.min(ends), np.max(ends)))
    return found


def _or_empty(method: str, own: Limits | str) -> Limits:
    if isinstance(own, Limits):
        return own
    intervals = [*_BY_FORMULA.get(method, []), "percentile", "bca"]
    return Limits(np.full(2, np.nan), {name: [Bounds(note=own)] * 2 for name in intervals})


def _cells(method: str, estimate: float, bounds: Bounds) -> dict[str, Any]:
    """Leave empty what lies off the measuring scale or the transformed one, and say so."""
    cells = np.array([estimate, bounds.lower, bounds.upper])
    off_scale = np.isinf(cells) | ((cells == 0) & (method == "box_cox"))
    note = "A limit or bound that rests on a value below the detection limit is not determined."
    if method == "box_cox":
        note = "A limit or bound beyond the end of the transformed scale does not exist."
        off_scale |= off_scale[0]
    estimate, lower, upper = np.where(off_scale, np.nan, cells)
    note = note if off_scale.any() else bounds.note
    return {"estimate": estimate, "lower": lower, "upper": upper, "note": note}
