"""Each group's indirect limits, or the reason for none, with partitioning and verification."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from twinfer.data import Data
from twinfer.kinds.reference_interval.facts import Recording
from twinfer.kinds.reference_interval.routine.criteria import (
    FEWEST_RESULTS,
    LOW_SHARE,
    POOR_FIT,
    REASONS,
    SMALLEST_SHARE,
    TOLERANCE,
)
from twinfer.kinds.reference_interval.routine.histogram import Histogram
from twinfer.kinds.reference_interval.routine.inference import Posterior, infer
from twinfer.kinds.reference_interval.settings import EVERYONE, Existing, Settings
from twinfer.kinds.reference_interval.tally import members
from twinfer.results import Results, as_facts
from twinfer.stats.order_statistics import recording_step
from twinfer.stats.seeds import named_stream

_FEWEST_BINS, _FEWEST_HEALTHY_BINS = 6, 4
_MOST_UNDETECTED = 0.75
_WORST_FIT = 10
# In SDs of the healthy, the widest 90% intervals of their median and of a limit that are an answer.
_WIDEST_MEDIAN, _WIDEST_LIMIT = 2.5, 5


@dataclass(frozen=True)
class _Healthy:
    """A group's healthy part, where it could be told from the rest."""

    posterior: Posterior
    limits: np.ndarray
    """(draw, limit), with NaN for a limit below the detection limit."""


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    values, censored = data.frame[settings.outcome].to_numpy(), data.below_limit[settings.outcome]
    found: dict[str, _Healthy | None] = {}
    groups, limits, bins = [], [], []
    people = members(data, settings)
    for name, rows in people.items():
        histogram = Histogram.of(values[rows], censored[rows])
        rng = np.random.default_rng(named_stream(seed, name))
        reason, posterior = _fit(histogram, settings, rng)
        floor = histogram.detection_limit
        recorded = {
            "group": name,
            "n": len(rows),
            "below_detection": int(censored[rows].sum()),
            "detection_limit": floor if np.isfinite(floor) else np.nan,
            "minimum": values[rows].min(),
        }
        leading = {"method": "indirect" * (not reason), "interval": "credible" * (not reason)}
        groups.append(recorded | _summary(posterior, settings) | leading | {"reason": reason})
        draws, found[name] = np.full((1, len(settings.shares)), np.nan), None
        if posterior:
            draws = posterior.values(_scores(settings))
            found[name] = _Healthy(posterior, np.where(np.median(draws, 0) < floor, np.nan, draws))
            bins.append(pd.DataFrame({"group": name} | posterior.bins))
        for side, span in zip(settings.shares, _spans(draws, settings.confidence).T, strict=True):
            keys = {"group": name, "method": "indirect", "limit": side, "interval": "credible"}
            limits.append(
                keys | _cells(span, floor, reason) | {"n": len(rows), "leads": not reason}
            )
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
    recording = Recording(recording_step(np.unique(values)), values.min() >= 0, pooled=False)
    return Results(tables, as_facts(recording), excluded=excluded)


def _scores(settings: Settings) -> np.ndarray:
    return special.ndtri(list(settings.shares.values()))


def _spans(draws: np.ndarray, level: float) -> np.ndarray:
    """The median and the ends of the central interval, along the first axis."""
    return np.quantile(draws, [0.5, (1 - level) / 2, (1 + level) / 2], axis=0)


def _cells(span: np.ndarray, floor: float, reason: str) -> dict[str, Any]:
    estimate, lower, upper = np.where(span < floor, np.nan, span)
    note = (
        "A limit or bound below the detection limit is not determined." if span[1] < floor else ""
    )
    note = f"No limits, because {REASONS[reason]}." if reason else note
    return {"estimate": estimate, "lower": lower, "upper": upper, "note": note}


def _fit(
    histogram: Histogram, settings: Settings, rng: np.random.Generator
) -> tuple[str, Posterior | None]:
    """The posterior, or else a key of `REASONS`."""
    counts, detecting = histogram.counts, np.isfinite(histogram.detection_limit)
    if counts.sum() < FEWEST_RESULTS:
        return "too_few", None
    if detecting and counts[0] > _MOST_UNDETECTED * counts.sum():
        return "undetected", None
    if len(counts) < _FEWEST_BINS:
        return "coarse", None
    posterior = infer(histogram, settings.limits, rng)
    spans = _spans(posterior.values(np.r_[0, _scores(settings)]), 0.9)
    median, *widths = np.ptp(posterior.scores(spans), axis=0)
    share = np.median(posterior.share)
    faults = {
        "coarse": (np.abs(posterior.scores(histogram.edges)) < 3).sum() < _FEWEST_HEALTHY_BINS,
        "misfit": not posterior.dispersion < (POOR_FIT if share < LOW_SHARE else _WORST_FIT),
        "ambiguous": not (median < _WIDEST_MEDIAN and max(widths) < _WIDEST_LIMIT),
        "few_healthy": share < SMALLEST_SHARE,
    }
    reason = next((name for name, found in faults.items() if found), "")
    return reason, None if reason else posterior


def _summary(posterior: Posterior | None, settings: Settings) -> dict[str, float]:
    names = ["healthy_share", "healthy_share_lower", "healthy_share_upper", "median", "power"]
    names += ["dispersion", "widest"]
    if not posterior:
        return dict.fromkeys(names, np.nan)
    spans = _spans(posterior.values(np.r_[0, _scores(settings)]), settings.confidence)
    widest = np.ptp(posterior.scores(spans[:, 1:]), axis=0).max()
    share = _spans(posterior.share, settings.confidence)
    cells = [*share, spans[0, 0], posterior.power, posterior.dispersion, widest]
    return dict(zip(names, cells, strict=True))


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
    for first, second in pairs:
        gap, verdict = np.empty(0), ""
        if (a := levels[first]) and (b := levels[second]):
            gaps = [
                own.posterior.scores(b.limits) - own.posterior.scores(a.limits) for own in (a, b)
            ]
            gap, verdict = _compare(
                np.mean(gaps, axis=0), 1 - (1 - settings.confidence) / len(pairs)
            )
        advice = {"same": "combine", "apart": "separate", "": "uncertain"}[verdict]
        pair = {"first": first, "second": second}
        rows.append(pair | _differences(list(settings.shares), gap) | {"advice": advice})
    return pd.DataFrame(rows)
