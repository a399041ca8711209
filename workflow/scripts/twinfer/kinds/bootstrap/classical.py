"""Five bootstrap intervals for one statistic."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.kinds.bootstrap import moments, quantiles
from twinfer.kinds.bootstrap.sample import Replicates, Sample, arrange, groups_are_strata
from twinfer.kinds.bootstrap.settings import WIDEST_STUDENTIZED, Settings
from twinfer.resampling.intervals import Bounds, Distribution
from twinfer.results import Results
from twinfer.stats import normality
from twinfer.stats.order_statistics import recording_step


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    sample = arrange(data.frame, settings)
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
    shared = {"estimate": drawn.estimate, "std_error": spread.std_error, "bias": spread.bias}
    tables = {
        "intervals": pd.DataFrame(
            [{"interval": name, **shared, **asdict(ends)} for name, ends in bounds.items()]
        )
    }
    if settings.group:
        tables["groups"] = pd.DataFrame(
            {
                "level": list(data.frame[settings.group].cat.categories),
                "n": [len(rows) for rows in sample.groups],
                "estimate": drawn.by_group,
            }
        )
    facts = {
        "leading": _leading(bounds, settings),
        "failed": settings.resamples - len(spread.ordered),
        "pooled": drawn.pooled,
        "groups_are_strata": bool(groups_are_strata(data.frame, settings)),
    }
    return Results(
        tables, facts | _describe(sample, drawn, settings), {"replicates": spread.ordered}
    )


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


def _leading(bounds: dict[str, Bounds], settings: Settings) -> str:
    """The interval that covered best in simulation, unless it is missing, empty or unstable."""
    widths = {name: ends.upper - ends.lower for name, ends in bounds.items()}
    if settings.quantile:
        return "percentile" if widths["percentile"] > 0 else "bca"
    return "studentized" if widths["studentized"] < WIDEST_STUDENTIZED * widths["bca"] else "bca"


def _describe(sample: Sample, drawn: Replicates, settings: Settings) -> dict[str, Any]:
    """What the report needs to say whether the intervals can be trusted."""
    unit_of_row = sample.units.by_row(np.arange(len(sample.units)))
    sizes = np.abs(drawn.influence) / (np.abs(drawn.influence).max() or 1)
    facts: dict[str, Any] = {
        "largest_share": float(1 / max(sizes @ sizes, 1)) if sizes.any() else 0.0,
        "largest_line": int(sample.lines[unit_of_row == sizes.argmax()][0]),
        "units": len(sample.units),
        "strata": len(sample.stratum_sizes),
        "fewest_units": min(
            int(np.count_nonzero(np.bincount(unit_of_row[g]))) for g in sample.groups
        ),
        "fewest_rows": min(map(len, sample.groups)),
    }
    if settings.scheme == "parametric":
        strata = np.split(sample.values, np.cumsum(sample.stratum_sizes)[:-1], axis=1)
        columns = [np.sort(column) for stratum in strata for column in stratum if np.ptp(column)]
        misfit = [normality.anderson_darling(normality.unrounded(column)) for column in columns]
        facts["looks_normal"] = bool(np.mean(misfit) < normality.CRITICAL_VALUE)
    return facts
