"""Each group's indirect limits, or the reason for none, with partitioning and verification."""

from itertools import combinations, repeat
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from twinfer.data import Data
from twinfer.kinds.reference_interval.facts import Recording
from twinfer.kinds.reference_interval.routine import criteria
from twinfer.kinds.reference_interval.routine.criteria import LOW_SHARE, POOR_FIT, TOLERANCE
from twinfer.kinds.reference_interval.routine.histogram import Histogram
from twinfer.kinds.reference_interval.routine.inference import infer
from twinfer.kinds.reference_interval.settings import EVERYONE, Existing, Settings
from twinfer.kinds.reference_interval.tally import members
from twinfer.results import Results, as_facts
from twinfer.stats.seeds import named_stream

_FEWEST_BINS, _FEWEST_HEALTHY_BINS = 6, 4
_MOST_UNDETECTED = 0.75
_WORST_FIT = 10
# In SDs of the healthy, the widest 90% intervals of their median and of a limit that are an answer.
_WIDEST_MEDIAN, _WIDEST_LIMIT = 2.5, 5
_SUMMARY = ["healthy_share", "healthy_share_lower", "healthy_share_upper", "median", "power"]
_SUMMARY += ["dispersion", "widest"]


class _Healthy:
    """A group's healthy part."""

    def __init__(self, histogram: Histogram, settings: Settings, rng: np.random.Generator) -> None:
        found = self.posterior = infer(histogram, settings.limits, rng)
        draws = found.values(special.ndtri([0.5, *settings.shares.values()]))
        self.spans = _spans(draws, settings.confidence)[:, 1:]
        self.limits = np.where(self.spans[0] < histogram.detection_limit, np.nan, draws[:, 1:])
        """(draw, limit), with NaN for a limit below the detection limit."""
        shares = _spans(found.share, settings.confidence)
        widest = np.ptp(found.scores(self.spans), axis=0).max()
        self.summary = [*shares, np.median(draws[:, 0]), found.power, found.dispersion, widest]
        median, *widths = np.ptp(found.scores(_spans(draws, 0.9)), axis=0)
        faults = {
            "coarse": (np.abs(found.scores(histogram.edges)) < 3).sum() < _FEWEST_HEALTHY_BINS,
            "misfit": not found.dispersion < (POOR_FIT if shares[0] < LOW_SHARE else _WORST_FIT),
            "ambiguous": not (median < _WIDEST_MEDIAN and max(widths) < _WIDEST_LIMIT),
            "few_healthy": shares[0] < criteria.SMALLEST_SHARE,
        }
        self.fault = next((name for name, present in faults.items() if present), "")
        """Why it cannot be told from the rest, if so: a key of `REASONS`."""


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    values, censored = data.frame[settings.outcome].to_numpy(), data.below_limit[settings.outcome]
    found: dict[str, _Healthy | None] = {}
    groups, limits, bins = [], [], []
    people = members(data, settings)
    for name, rows in people.items():
        histogram = Histogram.of(values[rows], censored[rows])
        rng = np.random.default_rng(named_stream(seed, name))
        reason, found[name] = _fit(histogram, settings, rng)
        healthy, floor = found[name], histogram.detection_limit
        groups.append(
            {"group": name, "n": len(rows), "below_detection": int(censored[rows].sum())}
            | {"detection_limit": floor if np.isfinite(floor) else np.nan}
            | {"minimum": values[rows].min()}
            | dict(zip(_SUMMARY, healthy.summary if healthy else repeat(np.nan), strict=False))
            | {"method": "indirect" * (not reason), "interval": "credible" * (not reason)}
            | {"reason": reason}
        )
        if healthy:
            bins.append(pd.DataFrame({"group": name} | healthy.posterior.bins))
        for at, side in enumerate(settings.shares):
            keys = {"group": name, "method": "indirect", "limit": side, "interval": "credible"}
            cells = _cells(healthy.spans[:, at] if healthy else np.full(3, np.nan), floor, reason)
            limits.append(keys | cells | {"n": len(rows), "leads": not reason})
    columns = ["group", "from", "to", "count", "healthy", "ill"]
    tables = {
        "limits": pd.DataFrame(limits),
        "groups": pd.DataFrame(groups),
        "histogram": pd.concat(bins, ignore_index=True) if bins else pd.DataFrame(columns=columns),
    }
    if settings.verify:
        verdicts = [_verify(found[name], settings.verify, settings) for name in found]
        tables["verification"] = tables["groups"][["group", "n"]].join(pd.DataFrame(verdicts))
    del found[EVERYONE]
    if len(found) > 1:
        tables["partition"] = _partition(found, settings)
    repeats = len(values) - len(people[EVERYONE])
    excluded = {"from someone already counted": repeats} if repeats else {}
    return Results(tables, as_facts(Recording.of(values)), excluded=excluded)


def _spans(draws: np.ndarray, level: float) -> np.ndarray:
    """The median and the ends of the central interval, along the first axis."""
    return np.quantile(draws, [0.5, (1 - level) / 2, (1 + level) / 2], axis=0)


def _cells(span: np.ndarray, floor: float, reason: str) -> dict[str, Any]:
    estimate, lower, upper = np.where(span < floor, np.nan, span)
    note = "A limit or bound below the detection limit is not determined." * bool(span[1] < floor)
    note = f"No limits, because {criteria.REASONS[reason]}." if reason else note
    return {"estimate": estimate, "lower": lower, "upper": upper, "note": note}


def _fit(
    histogram: Histogram, settings: Settings, rng: np.random.Generator
) -> tuple[str, _Healthy | None]:
    """The healthy part, or else a key of `REASONS`."""
    counts, detecting = histogram.counts, np.isfinite(histogram.detection_limit)
    if counts.sum() < criteria.FEWEST_RESULTS:
        return "too_few", None
    if detecting and counts[0] > _MOST_UNDETECTED * counts.sum():
        return "undetected", None
    if len(counts) < _FEWEST_BINS:
        return "coarse", None
    healthy = _Healthy(histogram, settings, rng)
    return healthy.fault, None if healthy.fault else healthy


def _compare(gaps: np.ndarray, level: float) -> tuple[np.ndarray, str]:
    """From draws of gaps between limits, in SDs: their medians, and `same`, `apart` or neither."""
    gap, low, high = _spans(gaps, level)
    if ((np.abs(gap) > TOLERANCE) & (low * high > 0)).any():
        return gap, "apart"
    close = (np.abs(gap) <= TOLERANCE) & (np.maximum(-low, high) < 2 * TOLERANCE)
    return gap, "same" if len(gap) and close.all() else ""


def _differences(sides: list[str], gaps: np.ndarray) -> dict[str, float]:
    known = dict(zip(sides, gaps, strict=False))
    return {f"{side}_difference": known.get(side, np.nan) for side in ("lower", "upper")}


def _verify(healthy: _Healthy | None, existing: Existing, settings: Settings) -> dict[str, Any]:
    """Ill people are rightly outside, so the limits are compared and no result is counted."""
    if not healthy:
        return _differences([], np.empty(0)) | {"verdict": "undetermined"}
    posterior, sides, gaps = healthy.posterior, [], []
    for side, draws in zip(settings.shares, healthy.limits.T, strict=True):
        given = getattr(existing, side)
        # A lower limit of 0 is a custom, unless results can be negative.
        if given is not None and (side, given, posterior.origin) != ("lower", 0, 0):
            sides.append(side)
            gaps.append(posterior.scores(np.array([given])) - posterior.scores(draws))
    gap, verdict = _compare(np.reshape(gaps, (-1, len(healthy.limits))).T, settings.confidence)
    words = {"same": "verified", "apart": "rejected", "": "undetermined"}
    return _differences(sides, gap) | {"verdict": words[verdict]}


def _partition(levels: dict[str, _Healthy | None], settings: Settings) -> pd.DataFrame:
    rows, pairs = [], list(combinations(levels, 2))
    level = 1 - (1 - settings.confidence) / len(pairs)
    for first, second in pairs:
        gap, verdict = np.empty(0), ""
        if (a := levels[first]) and (b := levels[second]):
            gaps = [on.scores(b.limits) - on.scores(a.limits) for on in (a.posterior, b.posterior)]
            gap, verdict = _compare(np.mean(gaps, axis=0), level)
        advice = {"same": "combine", "apart": "separate", "": "uncertain"}[verdict]
        pair = {"first": first, "second": second}
        rows.append(pair | _differences(list(settings.shares), gap) | {"advice": advice})
    return pd.DataFrame(rows)
