"""Five bootstrap intervals for one statistic, and the one that the report gives."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.kinds.bootstrap import moments, quantiles
from twinfer.kinds.bootstrap.facts import Resampling
from twinfer.kinds.bootstrap.leading import leading
from twinfer.kinds.bootstrap.sample import Replicates, Sample, arrange, groups_are_strata
from twinfer.kinds.bootstrap.settings import ISOLATED, Settings
from twinfer.resampling.intervals import Bounds, Distribution
from twinfer.results import Results, as_facts
from twinfer.stats.extremes import isolated
from twinfer.stats.order_statistics import recording_step


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    sample = arrange(data.frame, settings)
    drawn, spread, bounds = resample(sample, settings, seed)
    lead, bounds[lead] = leading(sample, drawn, bounds, settings)
    shared = {"estimate": drawn.estimate, "std_error": spread.std_error, "bias": spread.bias}
    intervals = pd.DataFrame(
        {"interval": name, **shared, **asdict(ends), "leads": name == lead}
        for name, ends in bounds.items()
    )
    scale = 1.0 if settings.unitless else sample.scale
    intervals[[*shared, "lower", "upper"]] *= scale
    tables = {"intervals": intervals}
    if settings.group:
        levels = data.frame[settings.group].cat.categories
        rows = zip(levels, map(len, sample.groups), scale * np.array(drawn.by_group), strict=True)
        tables["groups"] = pd.DataFrame(rows, columns=["level", "n", "estimate"])
    facts = Resampling(
        units=len(sample.units),
        fewest_units=min(map(sample.units_in, sample.groups)),
        groups_are_strata=bool(groups_are_strata(data.frame, settings)),
        approximated=drawn.approximated,
        failed=settings.resamples - len(spread.ordered),
        isolated_lines=[] if settings.quantile else _isolated_lines(sample),
        looks_normal=sample.looks_normal if settings.scheme == "parametric" else None,
    )
    return Results(tables, as_facts(facts), {"replicates": scale * spread.ordered})


def resample(
    sample: Sample, settings: Settings, seed: np.random.SeedSequence
) -> tuple[Replicates, Distribution, dict[str, Bounds]]:
    if settings.quantile:
        drawn = quantiles.resample(sample, settings, settings.quantile, seed)
        step = recording_step(np.sort(sample.values[0]))
    else:
        drawn, step = moments.resample(sample, settings, seed), 0.0
    spread = Distribution(drawn.estimate, drawn.estimates, settings.confidence)
    if not step and spread.std_error <= 1e-14 * abs(drawn.estimate):
        raise UserError(
            f"The {settings.statistic} is the same in every resample, so it has no interval. "
            "Check that the columns vary within strata, and that none is computed from another.",
            "outcome",
        )
    bounds = {
        "normal": spread.normal(),
        "basic": spread.basic(),
        "percentile": spread.percentile(),
        "bca": spread.bca(drawn.acceleration, step),
        "studentized": _studentized(drawn, settings),
    }
    return drawn, spread, bounds


def _studentized(drawn: Replicates, settings: Settings) -> Bounds:
    """The bootstrap-t, on a scale that keeps an SD above 0 and a correlation within ±1."""
    estimates, errors = np.r_[drawn.estimate, drawn.estimates], np.r_[drawn.error, drawn.errors]
    restore: Any = np.asarray
    with np.errstate(all="ignore"):
        if not settings.group and settings.statistic in ("sd", "cv"):
            estimates, errors, restore = np.log(estimates), errors / estimates, np.exp
        elif not settings.group and settings.statistic == "correlation":
            estimates = estimates.clip(-1, 1)
            estimates, errors, restore = np.arctanh(estimates), errors / (1 - estimates**2), np.tanh
        shifts = estimates[1:] - estimates[0]
        pivots = np.where(np.isinf(shifts), shifts, shifts / errors[1:])
        pivots[shifts == 0] = 0
        t = Distribution(0.0, pivots, settings.confidence).percentile()
        ends = estimates[0] - errors[0] * np.array([t.upper, t.lower])
        if np.isfinite(ends).all() and ends[0] < ends[1] and np.isfinite(restore(ends)).all():
            return Bounds(*restore(ends))
    return Bounds(note="Too many resamples have no spread, so their standard error is 0.")


def _isolated_lines(sample: Sample) -> list[int]:
    far = np.zeros(len(sample.units), dtype=bool)
    for rows in sample.groups:
        for values in sample.values.take(rows, axis=1):
            far |= isolated(sample.by_unit(np.abs(values - np.median(values)), rows), ISOLATED)
    rows = np.flatnonzero(far[sample.unit_of_row])
    return sorted(sample.lines[rows[np.unique(sample.unit_of_row[rows], return_index=True)[1]]])
